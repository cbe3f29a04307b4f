"""A file that is written anew while it is being read, so that a large one is never there twice.

New pages cost more than the copying, most of all in a virtual machine.
"""

import io
import os
from pathlib import Path
from typing import Any


class Rewritten(io.BufferedWriter):
    """`take` gives the old bytes from `start` on, even those that `write` has since replaced."""

    def __init__(self, path: Path, start: int) -> None:
        super().__init__(io.FileIO(path, "r+"))
        self.written = 0  # the length of the new content; old bytes may still follow it
        self._saved, self._unread = bytearray(), start

    def take(self, size: int) -> bytes:
        taken = bytes(self._saved[:size])
        del self._saved[:size]
        return taken + self._old(size - len(taken))

    def write(self, data: Any) -> int:
        self.written = max(self.written, self.tell() + len(data))
        self._saved += self._old(max(0, self.written - self._unread))
        return super().write(data)

    def _old(self, size: int) -> bytes:
        self._unread += size
        return os.pread(self.fileno(), size, self._unread - size)
