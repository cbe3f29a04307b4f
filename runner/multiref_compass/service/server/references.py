"""Keeps the references that were sent, by their SHA-256. The least recently used go first."""

import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

SMALLEST = 2**16  # bytes that any file counts for, so that their number has a bound too


class References:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._sizes: OrderedDict[str, int] = OrderedDict()
        self._total = 0
        self._lock = threading.Lock()

    def keep(self, sha256: str, file: Path) -> None:
        """Takes the file away. The caller has checked its hash."""
        size = max(SMALLEST, file.stat().st_size)
        with self._lock:
            self._folder.mkdir(exist_ok=True)
            file.replace(self._folder / sha256)
            self._total += size - self._sizes.pop(sha256, 0)
            self._sizes[sha256] = size
            while self._total > self._limit and len(self._sizes) > 1:
                oldest, freed = self._sizes.popitem(last=False)
                self._total -= freed
                (self._folder / oldest).unlink(missing_ok=True)

    def open(self, sha256: str) -> BinaryIO | None:
        """It stays readable even if it is dropped meanwhile."""
        with self._lock, suppress(FileNotFoundError):  # the cache may be emptied at any time
            if sha256 in self._sizes:
                self._sizes.move_to_end(sha256)
                return (self._folder / sha256).open("rb")
        return None
