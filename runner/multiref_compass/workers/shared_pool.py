"""Lets the jobs of many threads use one warm pool at once, first come first served.

A thread of its own turns the pool, and hands each result to the job that asked for it.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from metric_tools.contract import Response, Usage
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.errors import InputError
from multiref_compass.planning.cache import Result
from multiref_compass.planning.planner import Task
from multiref_compass.workers.warm_pool import WarmPool

CLOSED = "this scorer is closed; make a new one"


class SharedPool:
    def __init__(self, new_pool: Callable[[], WarmPool]) -> None:
        self.lock = threading.Condition()  # guards the pool, and the budget that it charges
        self.owners: dict[Task, Share] = {}  # of the unanswered tasks
        self._new_pool = new_pool
        self._pool: WarmPool | None = None
        self._shares: set[Share] = set()
        self._tasks = 0  # of all jobs so far
        self._is_halted = self._is_closed = False  # a halted pool ends with its last job

    @contextmanager
    def share(self, stages: Mapping[ReadyBackend, str], tasks: int) -> Iterator["Share"]:
        """For a job of so many tasks. `stages` has each back end that has work in it, with the
        folder in which that one finds copies of the files, or nothing."""
        share = None
        try:
            with self.lock:
                while self._is_halted or (self._pool and self._pool.is_starving()):
                    self.lock.wait(0.1)
                if self._is_closed:
                    raise InputError(CLOSED)
                if self._pool is None:
                    self._pool = self._new_pool()
                    threading.Thread(target=self._turn, args=(self._pool,), daemon=True).start()
                self._pool.renew(stages)
                share = Share(self, self._pool, stages, self._tasks)
                self._shares.add(share)
                self._tasks += tasks
            yield share
        finally:
            if share:
                self._leave(share)

    def halt_for(self, share: "Share") -> bool:
        """Gives the pool over to a job that is ending early, unless other jobs need it."""
        with self.lock:
            is_alone = self._shares == {share} and self._pool is share.pool
            self._is_halted |= is_alone
            return is_alone

    def stop_workers(self, *, for_good: bool = False) -> None:
        """The jobs that are under way raise. Unless it is for good, the next starts new workers."""
        with self.lock:
            pool, self._pool, self._is_halted = self._pool, None, False
            self._is_closed |= for_good
            self.owners.clear()
            while self._shares:
                cause = CLOSED if for_good else "the workers were stopped; call again"
                self._shares.pop().inbox.put(InputError(cause))
            if pool:
                pool.__exit__()

    def _leave(self, share: "Share") -> None:
        """Tasks of its own that a worker holds are finished, and their results are dropped."""
        with self.lock:
            if share not in self._shares:
                return
            self._shares.remove(share)
            left = {task for task, owner in self.owners.items() if owner is share}
            for task in left:
                del self.owners[task]
            share.pool.release(share.stages, left)
            if self._is_halted and not self._shares:
                self.stop_workers()

    def _turn(self, pool: WarmPool) -> None:
        while self._pool is pool:
            pool.wait()
            with self.lock:
                if self._pool is pool and pool.has_work and not self._is_halted:
                    self._deliver(pool)

    def _deliver(self, pool: WarmPool) -> None:
        try:
            for task, result in pool.turn():
                if owner := self.owners.pop(task, None):
                    owner.inbox.put((task, result))
        except Exception as error:  # such as a full disk; no job may be left waiting
            self._is_halted = True
            for share in self._shares:
                share.inbox.put(error)
            if not self._shares:
                self.stop_workers()


class Share:
    """One job's use of the pool, with the methods of `Workers`."""

    def __init__(
        self, shared: SharedPool, pool: WarmPool, stages: Mapping[ReadyBackend, str], earlier: int
    ) -> None:
        self.pool, self.remarks, self.budget = pool, pool.remarks, pool.budget
        self.inbox: SimpleQueue[tuple[Task, Result] | Exception] = SimpleQueue()
        self._shared, self.stages, self._earlier = shared, stages, earlier
        self._open = 0
        self._has_the_pool = False

    def submit(self, task: Task, inputs: dict[str, Any], model_version: str = "") -> None:
        with self._shared.lock:
            self._shared.owners[task] = self
            self.pool.submit(task, inputs, model_version, self._earlier, self.stages[task.backend])
            self._open += 1

    def stop(self, backend: ReadyBackend, response: Response) -> None:
        with self._shared.lock:
            self.pool.stop(backend, response)

    def results(self, tick: Callable[[], None]) -> Iterator[tuple[Task, Result]]:
        while self._open:
            with suppress(Empty):
                if isinstance(arrival := self.inbox.get(timeout=0.5), Exception):
                    raise arrival
                self._open -= 1
                yield arrival
            tick()

    def drain(self) -> int:
        self._has_the_pool = self._shared.halt_for(self)
        return self.pool.drain() if self._has_the_pool else 0

    def last_results(self, seconds: float) -> Iterator[tuple[Task, Result]]:
        while not self.inbox.empty():
            if not isinstance(arrival := self.inbox.get(), Exception):
                yield arrival
        for task, result in self.pool.last_results(seconds) if self._has_the_pool else ():
            if self._shared.owners.pop(task, None):
                yield task, result

    def abandoned(self) -> tuple[list[Usage], int]:
        return self.pool.abandoned() if self._has_the_pool else ([], 0)
