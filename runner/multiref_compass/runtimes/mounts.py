"""Plans the read-only mounts that let a container see the media."""

from collections.abc import Iterable
from pathlib import Path

HOST = "/host"  # the host's paths appear under this, so that none can hide the image's own files
MAX_MOUNTS = 32


def plan_mounts(folders: Iterable[Path]) -> list[Path]:
    """The deepest folders, at most MAX_MOUNTS of them, that hold all the given ones."""
    wanted = {folder.parts for folder in folders}
    for depth in range(max(map(len, wanted), default=1), 0, -1):
        cut = {parts[:depth] for parts in wanted}
        outermost = [p for p in cut if not any(p[:n] in cut for n in range(1, len(p)))]
        if len(outermost) <= MAX_MOUNTS:
            break
    return sorted(Path(*parts) for parts in outermost)
