"""Files that we make once and use again, such as joined clips. A damaged one is made anew."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from metric_tools.storage.store import Store, digest, file_digest, replacing
from multiref_compass.files.digests import FileDigests


class MadeFiles:
    """Keeps each one's checksum in `cache`, by its own name and its folder's."""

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
