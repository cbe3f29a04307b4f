"""How large the caches are, and the pruning of what can be made again.

A file is deleted only if it has a name that we give, in a place where we put it. No link is
followed beneath a part's folder.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from metric_tools.storage.store import FORMAT
from multiref_compass import locations
from multiref_compass.planning.cache import reply_folder

_HASH = "[0-9a-f]{64}"
_STORE = (FORMAT, "[0-9a-f]{2}", _HASH)


@dataclass(frozen=True)
class Part:
    name: str
    folder: Path
    layout: tuple[str, ...]  # a pattern for the names at each depth; the last are files
    is_paid: bool = False


class Entry(NamedTuple):
    is_paid: bool  # entries sort in the order in which they go
    used: float  # when it was last written or, if the disk records that, read
    size: int
    path: str


class Size(NamedTuple):
    files: int
    bytes: int

    @classmethod
    def of(cls, sizes: Iterable[int]) -> "Size":
        listed = list(sizes)
        return cls(len(listed), sum(listed))


def service_cache() -> Path:
    return locations.cache_root() / "served"


def parts_of_a_service(result_cache: Path) -> list[Part]:
    """Those that grow with each clip that it scores."""
    return [part for part in _of_results(result_cache) if not part.is_paid] + _of_files()


def all_parts(result_cache: Path | None) -> list[Part]:
    """Of one result cache; or of the whole cache folder."""
    if result_cache:
        return _of_results(result_cache)
    root = locations.cache_root()
    copies = Part("playable copies", root / "playable", (rf"{_HASH}\.mp4",))
    return [*_of_results(root / "results"), *_of_results(service_cache()), *_of_files(), copies]


def installed() -> dict[str, Path]:
    """What is shown and never pruned, since a run may be using it."""
    root = locations.cache_root()
    folders = {"environments": root / "environments", "Apptainer images": root / "images"}
    return {"weights": locations.model_cache(), **folders, "scorers' logs": root / "scorers"}


def size_of(part: Part) -> Size:
    return Size.of(entry.size for entry in _entries(part))


def size_of_folder(folder: Path) -> Size:
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(f"{parent}/{name}")
                sizes[status.st_ino] = _on_disk(status)  # environments share files by hard links
    return Size.of(sizes.values())


def prune(parts: Sequence[Part], limit: int, *, dry: bool = False) -> tuple[Size, Size]:
    """Deletes the least recently used until these parts fit, and paid ones last of all.

    Returns what went, and what is left. A file that cannot be deleted is left.
    """
    entries = sorted(entry for part in parts for entry in _entries(part))
    left, freed = sum(entry.size for entry in entries), []
    for entry in entries:
        if left <= limit:
            break
        if dry or _delete(Path(entry.path)):
            left -= entry.size
            freed.append(entry.size)
    return Size.of(freed), Size(len(entries) - len(freed), left)


def _of_results(cache: Path) -> list[Part]:
    return [
        Part("results", cache / "tasks", _STORE),
        Part("joined clips", cache / "clips", (_HASH, r".+\.mov")),
        Part("checksums of joined clips", cache / "checksums", _STORE),
        Part("judge replies", reply_folder(cache), _STORE, is_paid=True),
    ]


def _of_files() -> list[Part]:
    root = locations.cache_root()
    return [
        Part("hashes of files", root / "digests", _STORE),
        Part("lengths of clips", root / "lengths", _STORE),
    ]


def _entries(part: Part) -> Iterator[Entry]:
    for file in _matching(str(part.folder), part.layout):
        with suppress(OSError):  # another process may be pruning too
            status = file.stat(follow_symlinks=False)
            used = max(status.st_atime, status.st_mtime)
            yield Entry(part.is_paid, used, _on_disk(status), file.path)


def _matching(folder: str, layout: Sequence[str]) -> Iterator[os.DirEntry[str]]:
    is_ours = re.compile(layout[0]).fullmatch
    with suppress(OSError), os.scandir(folder) as listing:
        for found in (found for found in listing if is_ours(found.name)):
            if len(layout) == 1 and found.is_file(follow_symlinks=False):
                yield found
            elif len(layout) > 1 and found.is_dir(follow_symlinks=False):
                yield from _matching(found.path, layout[1:])


def _on_disk(status: os.stat_result) -> int:
    """A result has some hundred bytes, and takes a whole block."""
    return max(status.st_size, 512 * status.st_blocks)


def _delete(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except OSError:
        return False
    if re.fullmatch(_HASH, path.parent.name):  # a joined clip has a folder to itself
        with suppress(OSError):
            path.parent.rmdir()
    return True
