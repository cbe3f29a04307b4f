"""A scorer's own folder in the cache: its workers' logs, and the files of the calls under way."""

import shutil
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from metric_tools.storage.store import digest
from multiref_compass.locations import cache_root
from multiref_compass.workers.spare_replies import SPARE_FOLDER

_MEDIA, _MARK = "media", ".in-use"


class Scratch:
    def __init__(self, result_cache: Path) -> None:
        # Containers and a cluster's nodes can reach the cache, but maybe not the system's /tmp.
        parent = cache_root() / "scorers"
        parent.mkdir(parents=True, exist_ok=True)
        _remove_media_of_the_dead(parent)
        self._prefix = f"{digest(str(result_cache.resolve()))[:12]}-"
        self.folder = Path(tempfile.mkdtemp(prefix=self._prefix, dir=parent))
        self.media = self.folder / _MEDIA  # what containers mount
        self.keeps_logs = False
        self._alive = FileLock(self.folder / _lock_name(), thread_local=False)
        with suppress(OSError, NotImplementedError):  # a disk that has no locks
            self._alive.acquire()
        self.renew()

    @property
    def was_deleted(self) -> bool:
        """Even if a request's body has made `media` again, which no container has mounted."""
        return not (self.media.is_dir() and (self.folder / _MARK).exists())

    def renew(self) -> None:
        self.media.mkdir(parents=True, exist_ok=True)
        (self.folder / _MARK).touch()

    def with_spare_replies(self) -> list[Path]:
        """The folders of this scorer, and of others on the same result cache."""
        spares = self.folder.parent.glob(f"{self._prefix}*/{SPARE_FOLDER}")
        return [spare.parent for spare in spares]

    def remove(self) -> None:
        is_needed = self.keeps_logs or (self.folder / SPARE_FOLDER).exists()
        shutil.rmtree(self.media, ignore_errors=True)
        self._alive.release()
        if not is_needed:
            shutil.rmtree(self.folder, ignore_errors=True)


def _lock_name() -> str:
    """With the host's name, since a network file system may not share locks between hosts."""
    return f"{digest(socket.gethostname())[:12]}.lock"


def _remove_media_of_the_dead(parent: Path) -> None:
    """A scorer that was killed could not delete the clips that it held."""
    for lock in parent.glob(f"*/{_lock_name()}"):
        if (media := lock.with_name(_MEDIA)).is_dir():  # made only once the lock was held
            with suppress(Timeout, OSError, NotImplementedError), FileLock(lock, timeout=0):
                shutil.rmtree(media)
