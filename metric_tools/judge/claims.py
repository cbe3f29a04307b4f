"""Lets one process at a time ask for a reply, among all that share the reply cache.

A claim is a file lock, so it ends with its process, however that ends.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from metric_tools.contract import Notice
from metric_tools.judging.meter import refuse_if_draining
from metric_tools.serving.notices import tell
from metric_tools.storage.store import Store

QUIET_SECONDS = 30  # of waiting, between two notices


class Claims:
    def __init__(self, reply_cache: Path) -> None:
        self._folder, self._replies = reply_cache / "claims", Store(reply_cache)

    @contextmanager
    def held(self, key: str) -> Iterator[None]:
        lock, told = FileLock(self._folder / key), time.monotonic()
        while _is_anothers(lock, 0.2):
            refuse_if_draining()
            if time.monotonic() - told > QUIET_SECONDS:
                told, text = time.monotonic(), "another run is making the same call"
                tell(Notice(notice="pause", seconds=QUIET_SECONDS, text=text))
        try:
            yield
        finally:
            # Removing a lock's file can let two in at once, and then both find the reply.
            if self._replies.get(key):
                with suppress(OSError):
                    (self._folder / key).unlink()
            lock.release()

    def is_held(self, key: str) -> bool:
        lock = FileLock(self._folder / key)
        try:
            return (self._folder / key).exists() and _is_anothers(lock, 0)
        finally:
            lock.release()


def _is_anothers(lock: FileLock, seconds: float) -> bool:
    """Takes it if it can. On a disk that gives no lock, nobody else has one."""
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return True
    except (OSError, NotImplementedError):
        pass
    return False
