"""A folder of values by key, shared by the runner's result cache and the judges' reply cache.

An entry appears whole or not at all, through a rename, so concurrent runs on a network file
system need no lock. Its first line is a checksum: a damaged entry reads as absent.
"""

import errno
import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

FORMAT = "v1"
READ_AHEAD = 64  # entries, each of which takes a file descriptor
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is complete."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = str(folder / FORMAT)

    def __iter__(self) -> Iterator[str]:
        return (path.name for path in Path(self._folder).glob("[0-9a-f][0-9a-f]/[0-9a-f]*"))

    def get(self, key: str) -> bytes | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Sequence[str]) -> list[bytes | None]:
        """The disk is asked for several entries at once, which is much faster when it is cold."""
        values = []
        for start in range(0, len(keys), READ_AHEAD):
            opened = [(key, _open(self._path(key))) for key in keys[start : start + READ_AHEAD]]
            for key, descriptor in opened:
                checksum, _, value = _read_and_close(descriptor).partition(b"\n")
                values.append(value if checksum and checksum == _checksum(key, value) else None)
        return values

    def put(self, key: str, value: bytes) -> None:
        with replacing(Path(self._path(key))) as file:
            file.write(_checksum(key, value) + b"\n" + value)

    def require_writable(self) -> None:
        """Raises the OSError that `put` would, for any key."""
        probe = Path(self._folder, f".{uuid.uuid4().hex}.probe")
        write_text(probe, "A full disk refuses only a file that holds something.")
        probe.unlink()
        for part in Path(self._folder).glob("[0-9a-f][0-9a-f]"):  # another user may have made it
            if not (part.is_dir() and os.access(part, os.W_OK | os.X_OK)):
                code = errno.EACCES if part.is_dir() else errno.ENOTDIR
                raise OSError(code, os.strerror(code), str(part))

    def _path(self, key: str) -> str:
        return f"{self._folder}/{key[:2]}/{key}"


def _open(path: str) -> int | None:
    """A file object would make twice the system calls, which are most of a cached task's time."""
    descriptor = None
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        if hasattr(os, "posix_fadvise"):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_WILLNEED)
    return descriptor


def _read_and_close(descriptor: int | None) -> bytes:
    content = b""
    if descriptor is not None:
        with suppress(OSError):  # what was read then fails its checksum
            while chunk := os.read(descriptor, 2**16):
                content += chunk
        os.close(descriptor)
    return content


def _checksum(key: str, value: bytes) -> bytes:
    return hashlib.sha256(key.encode() + value).hexdigest().encode()
