"""Keeps the paid replies that the result cache had no room for, until it has."""

import os
import shutil
import tempfile
from contextlib import suppress
from typing import IO

from metric_tools.storage.store import Store
from multiref_compass.console import warn
from multiref_compass.planning.cache import reply_folder
from multiref_compass.settings import Settings

SPARE_FOLDER = ".multiref-replies"  # in the output folder
RESERVED_BYTES = 4 * 2**20  # enough for 256 calls in flight


class SpareReplies:
    def __init__(self, settings: Settings) -> None:
        self._folder, self._cache = (
            settings.output / SPARE_FOLDER,
            reply_folder(settings.result_cache),
        )
        self._reserve: IO[bytes] | None = None
        self._has_warned = False

    def reserve(self) -> None:
        """Sets room aside, since the output folder is often on the cache's disk."""
        if self._reserve is None:
            with suppress(OSError):
                self._reserve = tempfile.TemporaryFile(buffering=0, dir=self._folder.parent)  # noqa: SIM115
                self._reserve.write(os.urandom(RESERVED_BYTES))  # zeros might take no room

    def release(self) -> None:
        if self._reserve:
            self._reserve.close()
            self._reserve = None

    def keep(self, key: str, reply: str, cause: str) -> None:
        self.release()
        try:
            Store(self._folder).put(key, reply.encode())
            fate = f"so they wait in {self._folder} for the next run"
        except OSError as error:
            fate = f"and neither can {self._folder} ({error.strerror})"
        if not self._has_warned:
            self._has_warned = True
            with suppress(OSError):  # stderr may be on that disk too
                warn(f"{cause}, {fate}")

    def restore(self) -> None:
        """Moves them into the cache, if it can take them now."""
        spare, cache = Store(self._folder), Store(self._cache)
        with suppress(OSError):
            for key in spare:
                if reply := spare.get(key):
                    cache.put(key, reply)
            shutil.rmtree(self._folder)
