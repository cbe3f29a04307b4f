"""A pool that serves one job after another, and keeps its models loaded between them."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.console import warn
from multiref_compass.planning.cache import Result
from multiref_compass.workers.breaker import Breaker
from multiref_compass.workers.capacity import Need, Place
from multiref_compass.workers.pool import Pool
from multiref_compass.workers.supervisor import Supervisor
from multiref_compass.workers.task_queue import QueuedTask, TaskQueue


class WarmPool(Pool):
    """An idle worker holds its memory but no cores: workers take turns at those."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._at_once, self._has_warned = self.capacity, False
        if self.capacity.node_cores is None:  # a cluster reserves the cores of an idle worker too
            unlimited = replace(self.capacity, cores=sys.maxsize, workers_a_gpu=sys.maxsize)
            self.capacity = replace(unlimited, node_cores=self._at_once.cores)

    def renew(self, backends: Iterable[ReadyBackend]) -> None:
        """Before a job, with the back ends that have work in it. What failed gets a new chance."""
        self._breaker = Breaker()
        self._queue_of = cache(self._find_queue)
        for supervisor in [s for s in self._supervisors if s.start_failure]:
            self._remove(supervisor)
        # A worker that holds other code or weights would put its results under the new keys.
        spent = {q for b in backends if _loaded((q := self._find_queue(b)).backend) != _loaded(b)}
        spent.update(queue for queue in self._queues.values() if queue.stopped)
        for supervisor in [s for s in self._supervisors if s.queue in spent]:
            self._remove(supervisor)
        self._queues = {key: queue for key, queue in self._queues.items() if queue not in spent}

    def _tend(self, supervisor: Supervisor) -> Iterator[tuple[QueuedTask, Result]]:
        """An idle worker is left alone. If it has died, that shows once it has work again."""
        if not supervisor.idle_seconds:
            yield from super()._tend(supervisor)

    def _feed(self, supervisor: Supervisor) -> None:
        working = [s.place for s in self._supervisors if s.held or _is_starting(s)]
        if supervisor.held or self._at_once.place(supervisor.place.need, working):
            super()._feed(supervisor)

    def _find_place(self, need: Need) -> Place | None:
        working = [s.place for s in self._supervisors if not s.idle_seconds]
        if not self._at_once.place(need, working):
            return None
        loaded = self._loaded_queues()
        place = super()._find_place(need)
        if (dropped := loaded - self._loaded_queues()) and not self._has_warned:
            self._has_warned = True
            warn(
                f"there is no room to keep {dropped.pop().program.name} loaded, so each call will "
                "load models again; choose fewer metrics, or allow more memory or workers"
            )
        return place

    def _loaded_queues(self) -> set[TaskQueue]:
        return {supervisor.queue for supervisor in self._supervisors}


def _is_starting(supervisor: Supervisor) -> bool:
    return supervisor.description is None and supervisor.start_failure is None


def _loaded(backend: ReadyBackend) -> object:
    info = backend.info()
    return info.code_sha256, info.weights
