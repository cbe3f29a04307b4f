"""Keeps what is costly to prepare, so that the requests that share it prepare it once."""

import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

Function = TypeVar("Function", bound=Callable[..., Any])


class Turns:
    """One lock a key, for as long as a thread wants it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
        self._guard = threading.Lock()

    def at(self, key: Hashable) -> AbstractContextManager[object]:
        with self._guard:
            return self._locks.setdefault(key, threading.Semaphore())


def memoised(
    limit: int, weigh: Callable[[Any], int] = lambda _: 1, key: Callable[..., Hashable] = hashkey
) -> Callable[[Function], Function]:
    """Keeps the most recently used values, up to a total weight. Equal calls wait for the first.

    A value that outweighs the limit is kept too, alone.
    """
    values: LRUCache[Hashable, Any] = LRUCache(limit, lambda value: min(weigh(value), limit))
    return cast(Any, cached(values, key, condition=threading.Condition()))
