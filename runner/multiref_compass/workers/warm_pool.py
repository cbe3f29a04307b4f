"""A pool that serves many jobs, also at once, and keeps its models loaded between them."""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.console import say, warn
from multiref_compass.planning.cache import Result
from multiref_compass.planning.planner import Task
from multiref_compass.workers.breaker import Breaker
from multiref_compass.workers.capacity import Capacity, Place
from multiref_compass.workers.pool import Pool
from multiref_compass.workers.supervisor import Supervisor
from multiref_compass.workers.task_queue import QueuedTask, TaskQueue

BACKLOG_SECONDS = 2  # a worker that stays repays its start, so a lasting backlog is worth one
STARVING_SECONDS = 10  # for which a queue may get no turn at the cores
BREAKER_SECONDS = 60  # then a judge that was given up on is tried again, even with no lull
COUNT_SECONDS = 2  # between counts of a cluster's nodes, while there is work


@dataclass(eq=False)
class WarmPool(Pool):
    """An idle worker holds its memory but no cores: workers take turns at those."""

    capacity_now: Callable[[], Capacity] | None = None  # with it, the pool follows a cluster

    def __post_init__(self) -> None:
        super().__post_init__()
        self._at_once, self._has_warned = self.capacity, False
        if self.capacity.node_cores is None:  # a cluster reserves the cores of an idle worker too
            unlimited = replace(self.capacity, cores=sys.maxsize, workers_a_gpu=sys.maxsize)
            self.capacity = replace(unlimited, node_cores=self._at_once.cores)
        self._chosen: dict[ReadyBackend, TaskQueue] = {}  # each job has back ends of its own
        self._queue_of = self._chosen_queue
        self._breaker_since = self._counted_at = 0.0

    @property
    def has_work(self) -> bool:
        return self._open > 0

    def is_starving(self) -> bool:
        """Whether some queue gets no turn, since the others are never empty."""
        served = {s.queue for s in self._supervisors if s.held or _is_starting(s)}
        waiting = (q for q in self._queues.values() if len(q) and q.need.threads)
        return any(q not in served and _since(q.served_at) > STARVING_SECONDS for q in waiting)

    def renew(self, backends: Collection[ReadyBackend]) -> None:
        """Before a job, with the back ends that have work in it. What failed gets a new chance.

        A queue that is spent is set aside, under itself as its key, for the jobs that began on it.
        """
        if not self._open or _since(self._breaker_since) > BREAKER_SECONDS:
            self._breaker, self._breaker_since = Breaker(), time.monotonic()
        # A worker that holds other code or weights would put its results under the new keys.
        spent = {q for b in backends if _loaded((q := self._find_queue(b)).backend) != _loaded(b)}
        spent.update(q for key, q in self._queues.items() if q.stopped or key is q)
        for supervisor in list(self._supervisors):
            if supervisor.idle_seconds and (supervisor.start_failure or supervisor.queue in spent):
                self._remove(supervisor)
        self._queues = {key: queue for key, queue in self._queues.items() if queue not in spent}
        self._queues |= {q: q for q in spent if len(q) or self._supervisors_of(q)}
        self._chosen.update({backend: self._find_queue(backend) for backend in backends})

    def release(self, backends: Collection[ReadyBackend], unanswered: Collection[Task]) -> None:
        """After a job. Of its unanswered tasks, those that no worker holds are dropped."""
        for backend in backends:
            del self._chosen[backend]
        for queue in self._queues.values() if unanswered else ():
            for queued in queue.withdraw(unanswered):
                self.budget.bill(queued.task, queued.usage)
                self._open -= 1

    def _chosen_queue(self, backend: ReadyBackend) -> TaskQueue:
        if (queue := self._chosen[backend]) not in self._queues.values():
            self._queues[queue] = queue
        return queue

    def _tend(self, supervisor: Supervisor) -> Iterator[tuple[QueuedTask, Result]]:
        """An idle worker is left alone. If it has died, that shows once it has work again."""
        if _is_starting(supervisor):
            supervisor.queue.waiting_since = time.monotonic()
        if not supervisor.idle_seconds:
            yield from super()._tend(supervisor)

    def _feed(self, supervisor: Supervisor) -> None:
        working = [s.place for s in self._supervisors if s.held or _is_starting(s)]
        if supervisor.held or self._at_once.place(supervisor.place.need, working):
            super()._feed(supervisor)

    def _add_workers(self) -> None:
        is_due = self._at_once.node_cores and _since(self._counted_at) > COUNT_SECONDS
        if is_due and self.capacity_now:
            self._counted_at = time.monotonic()
            if (capacity := self.capacity_now()) != self.capacity:
                self._resize(capacity)
        super()._add_workers()

    def _resize(self, capacity: Capacity) -> None:
        """After a loss all are placed anew, or one might wait for ever for what idle ones hold."""
        if capacity.cores < self.capacity.cores or len(capacity.gpus) < len(self.capacity.gpus):
            say("the cluster has lost a node, so its workers start again")
            for supervisor in [s for s in self._supervisors if not s.queue.backend.is_remote_judge]:
                self._remove(supervisor)
                for queued in supervisor.held.values():
                    supervisor.queue.push(queued)
        self.capacity = self._at_once = capacity
        for queue in (queue for queue in self._queues.values() if queue.need.threads):
            queue.most_workers = capacity.cores

    def _is_behind(self, queue: TaskQueue, workers: int) -> bool:
        return super()._is_behind(queue, workers) or _since(queue.waiting_since) > BACKLOG_SECONDS

    def _find_place(self, queue: TaskQueue) -> Place | None:
        working = [s.place for s in self._supervisors if not s.idle_seconds]
        if not self._at_once.place(queue.need, working):
            return None
        loaded = self._loaded_queues()
        if queue in loaded:  # one more worker is not worth unloading another model
            return self.capacity.place(queue.need, [s.place for s in self._supervisors])
        place = super()._find_place(queue)
        if (dropped := loaded - self._loaded_queues()) and not self._has_warned:
            self._has_warned = True
            warn(
                f"there is no room to keep {dropped.pop().program.name} loaded, so each call will "
                "load models again; choose fewer metrics, or allow more memory or workers"
            )
        return place

    def _loaded_queues(self) -> set[TaskQueue]:
        return {supervisor.queue for supervisor in self._supervisors}


def _since(moment: float) -> float:
    return time.monotonic() - moment


def _is_starting(supervisor: Supervisor) -> bool:
    return supervisor.description is None and supervisor.start_failure is None


def _loaded(backend: ReadyBackend) -> object:
    info = backend.info()
    return info.code_sha256, info.weights
