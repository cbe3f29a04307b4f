"""Keeps what is made of a file under the hash of the bytes that it was made of."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

from metric_tools.media.container import bad_media, require_file
from metric_tools.storage.memo import memoised
from metric_tools.storage.store import file_digest

Value = TypeVar("Value")


def memoised_by_content(limit: int, make: Callable[..., Value]) -> Callable[..., Value]:
    """`make` takes a path first. Nothing is kept of a file that changes while it is read."""

    @memoised(limit, key=lambda path, state, *more: (file_digest(path), *more))
    def kept(path: str, state: Hashable, *more: Hashable) -> Value:
        value = make(path, *more)
        if file_state(path) != state:
            raise bad_media(path, "it changed while it was being read; run again")
        return value

    return lambda path, *more: kept(path, file_state(path), *more)


def file_state(path: str) -> Hashable:
    require_file(path)
    status = Path(path).stat()
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
