"""Keeps what is costly to prepare, so that the requests that share it prepare it once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")


class Turns:
    """One lock a key, for as long as a thread wants it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
        self._guard = threading.Lock()

    def at(self, key: Hashable) -> AbstractContextManager[object]:
        with self._guard:
            return self._locks.setdefault(key, threading.Semaphore())


class Memo(Generic[Value]):
    """The most recently used values, up to a total weight.

    Unlike with functools.lru_cache, threads that want the same key wait for the first of them.
    """

    def __init__(
        self,
        limit: int,
        weigh: Callable[[Value], int] = lambda _: 1,
        discard: Callable[[Value], None] = lambda _: None,
    ) -> None:
        self._limit, self._weigh, self._discard = limit, weigh, discard
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._weight = 0
        self._guard = threading.Lock()
        self._turns = Turns()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        evicted = []
        with self._turns.at(key):
            with self._guard:
                if key in self._values:
                    self._values.move_to_end(key)
                    return self._values[key]
            value = make()
            with self._guard:
                self._values[key] = value
                self._weight += self._weigh(value)
                while self._weight > self._limit and len(self._values) > 1:
                    evicted.append(self._values.popitem(last=False)[1])
                    self._weight -= self._weigh(evicted[-1])
        for old in evicted:
            self._discard(old)
        return value

    def forget(self, key: Hashable) -> None:
        with self._guard:
            if key in self._values:
                self._weight -= self._weigh(self._values.pop(key))
