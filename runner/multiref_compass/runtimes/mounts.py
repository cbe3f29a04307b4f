"""Plans the mounts that let a container see the media, the weights and the reply cache."""

import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from multiref_compass.runtimes.interface import Launch, Runtime

HOST = "/host"  # the host's paths appear under this, so that none can hide the image's own files
MAX_MOUNTS = 32


def launch_mounts(launch: Launch) -> list[tuple[Path, bool]]:
    """Each folder to mount, and whether the worker may write to it."""
    readable = plan_mounts(f for f in (*launch.folders, launch.model_cache) if f.is_dir())
    mounts = [(folder, False) for folder in readable]
    if launch.reply_cache:
        with suppress(OSError):  # the judge says so when it cannot keep a reply
            launch.reply_cache.mkdir(parents=True, exist_ok=True)
            mounts.append((launch.reply_cache, True))
    return mounts


def plan_mounts(folders: Iterable[Path]) -> list[Path]:
    """The deepest folders, at most MAX_MOUNTS of them, that hold all the given ones."""
    wanted = {folder.parts for folder in folders}
    for depth in range(max(map(len, wanted), default=1), 0, -1):
        cut = {parts[:depth] for parts in wanted}
        outermost = [p for p in cut if not any(p[:n] in cut for n in range(1, len(p)))]
        if len(outermost) <= MAX_MOUNTS:
            break
    return sorted(Path(*parts) for parts in outermost)


class Stage:
    """Shows a running container files from folders that were not known when it started.

    Mounts are fixed at the start, and follow a folder that is renamed: a container would go on
    reading the old files under the new ones' names. So it gets one folder of ours, and copies.
    """

    def __init__(self, mounted: Path) -> None:
        """No name is used twice, since a network file system remembers what it found there."""
        self.folder = mounted / uuid.uuid4().hex

    def copy(self, paths: Iterable[str]) -> None:
        """A hard link would not do: it alters the change time of the user's file."""
        for path in paths:
            copy = Path(f"{self.folder}{path}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # deleted since it was hashed: an error row
                shutil.copyfile(path, copy)


def needs_stage(runtime: Runtime) -> bool:
    return runtime.visible("/") != "/"
