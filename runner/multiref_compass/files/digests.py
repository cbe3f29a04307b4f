"""SHA-256 of media and weight files, computed once for as long as a file is unchanged."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from metric_tools.storage.store import Store, digest, file_digest, replacing
from multiref_compass.locations import cache_root

# A file written twice within one tick of a coarse clock keeps its times, so a digest is stored
# only once the file is older than this.
SETTLED_SECONDS = 2

Signature = tuple[int, int, int, int]


class FileDigests:
    def __init__(self) -> None:
        self._store = Store(cache_root() / "digests")
        self._known: dict[str, tuple[str | None, Signature | None]] = {}
        self._declared: set[str] = set()

    def of(self, path: str) -> str | None:
        """None if there is no file that can be read."""
        if path not in self._known:
            for new in self._recall([path]):
                self._known[new] = self._compute(new)
        return self._known[path][0]

    def exists(self, path: str) -> bool:
        """A file that cannot be reached or read is not known to be absent."""
        try:
            return self.of(path) is not None or stat.S_ISREG(Path(path).stat().st_mode)
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)

    def load(self, paths: Iterable[str]) -> None:
        """Hash the files that are new, several at a time."""
        new = self._recall([path for path in dict.fromkeys(paths) if path not in self._known])
        with ThreadPoolExecutor(8) as threads:
            hashed = zip(new, threads.map(self._compute, new), strict=True)
            self._known.update(
                tqdm(hashed, "hashing files", len(new), leave=False, disable=None, delay=1)
            )

    def declare(self, path: str, sha256: str) -> None:
        """For what is known by its sources: a folder of frames, or a clip that is made of them."""
        self._known[path] = sha256, None
        self._declared.add(path)

    def has_changed(self, path: str) -> bool:
        """Since it was hashed."""
        return path not in self._declared and signature_of(path) != self._known[path][1]

    def _recall(self, paths: list[str]) -> list[str]:
        """Takes the digests that are stored, and returns the paths that have none."""
        states = [(path, signature_of(path)) for path in paths]
        found = self._store.get_many([digest(state) for state in states])
        for (path, signature), stored in zip(states, found, strict=True):
            if stored:
                self._known[path] = stored.decode(), signature
        return [path for path in paths if path not in self._known]

    def _compute(self, path: str) -> tuple[str | None, Signature | None]:
        signature = signature_of(path)
        if signature is None:
            return None, None
        settled = time.time() - signature[-1] / 1e9 > SETTLED_SECONDS
        try:
            sha256 = file_digest(path)
        except OSError:
            return None, signature
        if settled and signature_of(path) == signature:  # or another file may have been read
            self._store.put(digest([path, signature]), sha256.encode())
        return sha256, signature


def signature_of(path: str) -> Signature | None:
    """The change time catches a copy that keeps the size and restores the modification time."""
    try:
        found = os.stat(path)  # noqa: PTH116 - pathlib doubles the time
    except OSError:
        return None
    is_file = stat.S_ISREG(found.st_mode)
    return (found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns) if is_file else None


class MadeFiles:
    """Files that we make once and use again, such as joined clips. A damaged one is made anew.

    Each one's checksum is kept in `cache`, by its own name and its folder's.
    """

    def __init__(self, cache: Path) -> None:
        self._checksums = Store(cache / "checksums")

    def is_intact(self, path: Path) -> bool:
        checksum = self._checksums.get(_key(path))
        return checksum is not None and checksum.decode() == FileDigests().of(str(path))

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        with replacing(path) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            self._checksums.put(_key(path), file_digest(file.name).encode())


def _key(path: Path) -> str:
    return digest(path.parts[-2:])
