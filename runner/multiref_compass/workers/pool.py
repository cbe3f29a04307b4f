"""Starts, feeds and replaces workers, and hands back each task's result as it arrives."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, Self

from metric_tools.contract import STOP_CODES, Code, Response, Usage
from metric_tools.storage.store import digest
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import say, warn
from multiref_compass.cost.budget import Budget
from multiref_compass.planning.cache import Result, reply_folder
from multiref_compass.planning.planner import Task
from multiref_compass.runs.contents import log_stem
from multiref_compass.runtimes import Launch, Runtime
from multiref_compass.settings import Settings
from multiref_compass.workers.breaker import Breaker
from multiref_compass.workers.capacity import Capacity, Need, Place
from multiref_compass.workers.spare_replies import SpareReplies
from multiref_compass.workers.supervisor import Remarks, Supervisor
from multiref_compass.workers.task_queue import QueuedTask, TaskQueue
from multiref_compass.workers.worker import WorkerLost

TASKS_WORTH_A_WORKER = 8  # fewer do not repay loading the model once more
JUDGE_ATTEMPTS = 12  # the most that the judge tool makes to deliver one call
IDLE_SECONDS = 120  # then a worker gives its memory and its GPU back
MAX_FAILED_STARTS = 3  # in a row, of a kind of worker that has started before
MEMORY_PER_WEIGHT_GB = 1.5  # for a model that is larger than the one a tool declared its needs for


class Workers(Protocol):
    """What an execution needs of a `Pool`. Its share of a pool that others use has it too."""

    remarks: Remarks
    budget: Budget

    def submit(self, task: Task, inputs: dict[str, Any], model_version: str = "") -> None: ...

    def stop(self, backend: ReadyBackend, response: Response) -> None: ...

    def results(self, tick: Callable[[], None]) -> Iterator[tuple[Task, Result]]: ...

    def drain(self) -> int: ...

    def last_results(self, seconds: float) -> Iterator[tuple[Task, Result]]: ...

    def abandoned(self) -> tuple[list[Usage], int]: ...


@dataclass(eq=False)
class Pool:
    runtime_for: Callable[[ReadyBackend], Runtime]
    capacity: Capacity
    settings: Settings
    folders: Sequence[Path]
    budget: Budget

    def __post_init__(self) -> None:
        self.logs: list[Path] = []  # one for each worker that was started
        self.remarks = Remarks()
        self._spare = SpareReplies(self.settings)
        self._breaker = Breaker()
        self._queues: dict[object, TaskQueue] = {}
        self._queue_of: Callable[[ReadyBackend], TaskQueue] = cache(self._find_queue)
        self._supervisors: list[Supervisor] = []
        self._open = 0
        self._wake = threading.Event()
        self._numbers = itertools.count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for supervisor in self._supervisors:
            supervisor.close()
        self._spare.release()
        self.budget.lose_all()

    def submit(
        self,
        task: Task,
        inputs: dict[str, Any],
        model_version: str = "",
        earlier: int = 0,
        stage: str = "",
    ) -> None:
        self._queue_of(task.backend).add(task, inputs, model_version, earlier, stage)
        self._open += 1
        self._wake.set()

    def stop(self, backend: ReadyBackend, response: Response) -> None:
        """A back end, and those that share its workers.

        Calls in flight finish and are kept; all others get this response.
        """
        self._stop(self._queue_of(backend), response)

    def results(self, tick: Callable[[], None]) -> Iterator[tuple[Task, Result]]:
        """Ends when every task is answered. The caller may submit more meanwhile.

        `tick` is called at least twice a second.
        """
        while self._open:
            self.wait()
            yield from self.turn()
            tick()

    def wait(self) -> None:
        """Until there may be something for `turn` to do."""
        self._wake.wait(0.5)
        self._wake.clear()

    def turn(self) -> Iterator[tuple[Task, Result]]:
        """Gives the results that have arrived, and then feeds and starts workers."""
        for queued, result in self._answers():
            self._open -= 1
            yield queued.task, result
        self.budget.grant()
        for supervisor in sorted(self._supervisors, key=lambda s: len(s.held)):
            if not supervisor.queue.stopped:
                self._feed(supervisor)
        self._add_workers()

    def drain(self) -> int:
        """Tells the workers whose calls are paid for to make no more. Returns what they hold."""
        for supervisor in self._supervisors:
            supervisor.drain()
        return sum(len(supervisor.held) for supervisor in self._supervisors if supervisor.drains)

    def last_results(self, seconds: float) -> Iterator[tuple[Task, Result]]:
        """After `drain`: what has arrived, and what those workers answer in this time."""
        deadline, working = time.monotonic() + seconds, list(self._supervisors)
        while working:
            for supervisor in list(working):
                try:
                    for queued, result in supervisor.collect(self._timeout(supervisor.queue)):
                        yield queued.task, self._billed(queued, result)
                except WorkerLost:
                    working.remove(supervisor)
            working = [s for s in working if s.drains and s.held and time.monotonic() < deadline]
            if working:
                self._wake.wait(0.1)
                self._wake.clear()

    def abandoned(self) -> tuple[list[Usage], int]:
        """What the unanswered tasks took, and how many of them have a call in flight."""
        held = [queued for supervisor in self._supervisors for queued in supervisor.held.values()]
        paying = [q for q in held if q.usage or self.budget.is_in_flight(q.task)]
        deferred = (queued for s in self._supervisors for queued in s.deferred.values())
        unanswered = itertools.chain(held, deferred, *self._queues.values())
        bills = (self.budget.bill(queued.task, queued.usage) for queued in unanswered)
        return list(filter(None, bills)), len(paying)

    def _billed(self, queued: QueuedTask, result: Result) -> Result:
        response = result.response
        if (usage := self.budget.bill(queued.task, response.usage)) is not response.usage:
            result.response = response.model_copy(update={"usage": usage})
        return result

    def _refusal(self, queued: QueuedTask) -> Response | None:
        """The answer to a task that is not to be sent, though its queue goes on."""
        if not (queued.task.backend.is_remote_judge and queued.is_new):
            return None
        stopped = self._breaker.stopped(queued.task.backend)
        # A run with a limit of 0 is for the cached replies, and gets no permit.
        return stopped if self.budget.limit == 0 else stopped or self.budget.refusal()

    def _feed(self, supervisor: Supervisor) -> None:
        if not self._breaker.doubted(supervisor.queue):
            supervisor.feed(lambda queued: not self._refusal(queued))
            if len(supervisor.queue) and self._refusal(supervisor.queue.peek()):
                self._wake.set()  # it is answered at once, and others may wait behind it
        elif supervisor.description and not supervisor.held:
            supervisor.send(self._breaker.take_probe(supervisor.queue))

    def _answers(self) -> Iterator[tuple[QueuedTask, Result]]:
        for supervisor in list(self._supervisors):
            yield from self._tend(supervisor)
        for queue in list(self._queues.values()):
            for supervisor in self._supervisors_of(queue) if queue.stopped else ():
                while supervisor.deferred:
                    queue.push(supervisor.deferred.popitem()[1])
            while len(queue) and (response := queue.stopped or self._refusal(queue.peek())):
                queued = queue.pop()
                yield queued, self._billed(queued, Result(response=response))

    def _tend(self, supervisor: Supervisor) -> Iterator[tuple[QueuedTask, Result]]:
        queue = supervisor.queue
        if supervisor.start_failure:
            self._remove(supervisor)
            if working := [other for other in self._supervisors_of(queue) if other.description]:
                queue.most_workers = len(working)
                say(f"{supervisor.start_failure.reason}; going on with the workers that started")
                return
            queue.failed_starts += 1
            if not queue.has_started or queue.failed_starts >= MAX_FAILED_STARTS:
                self._stop(queue, supervisor.start_failure)
            return
        if supervisor.idle_seconds > IDLE_SECONDS and supervisor.place.need.threads:
            self._remove(supervisor)
            return
        queue.has_started |= supervisor.description is not None
        try:
            for queued, result in supervisor.collect(self._timeout(queue)):
                queue.failed_starts = 0
                self._heed(queue, queued, self._billed(queued, result).response)
                yield queued, result
        except WorkerLost as lost:
            self._remove(supervisor)
            say(f"a worker of {queue.program.name} {lost}; its log is {supervisor.log}")
            unanswered = [*supervisor.held.values(), *supervisor.deferred.values()]
            if calls := sum(self.budget.lost(queued.task) for queued in unanswered):
                warn(f"calls lost with it: {calls}; they may be billed, so they are counted")
            for queued in supervisor.deferred.values():  # the next worker finds their jobs
                queue.push(queued)
            if not (supervisor.held or supervisor.has_answered):  # it would do the same again
                queue.failed_starts += 1
                if queue.failed_starts >= MAX_FAILED_STARTS:
                    reason = f"{queue.program.name} keeps failing: it {lost}; see {supervisor.log}"
                    self._stop(queue, Response.unscored(Code.CANNOT_START, reason))
            for queued in supervisor.held.values():
                if queued.suspect:
                    reason = f"the worker {lost} when given this row alone; see logs/"
                    crashed = Response.unscored(Code.WORKER_CRASHED, reason)
                    yield queued, self._billed(queued, Result(response=crashed))
                else:
                    queued.suspect = True
                    queue.push(queued)

    def _heed(self, queue: TaskQueue, queued: QueuedTask, response: Response) -> None:
        """Stops what one response shows to be of no more use."""
        if queue.backend.is_remote_judge:
            self._breaker.note(queued, response)
            if queued.model_is_spent:
                self._breaker.stop(queued.task.backend, response)
            if queued.model_is_spent or response.code == Code.COST_LIMIT:
                return
        if response.code in STOP_CODES and not queued.refusal:
            self._stop(queue, response.model_copy(update={"usage": None}))

    def _stop(self, queue: TaskQueue, response: Response) -> None:
        if queue.stopped is None:
            queue.stopped = response
            say(f"error: {response.reason}")

    def _add_workers(self) -> None:
        """Queues that have no worker come first, and may take the place of an idle one."""
        waiting = [queue for queue in self._queues.values() if len(queue) and not queue.stopped]
        waiting.sort(key=lambda queue: (len(self._supervisors_of(queue)), queue.peek()))
        for queue in waiting:
            workers = len(self._supervisors_of(queue))
            # The first worker builds the image, and shows that it starts.
            has_room = queue.has_started and workers < queue.most_workers
            is_wanted = not workers or (has_room and self._is_behind(queue, workers))
            if is_wanted and (place := self._find_place(queue)):
                self._start_worker(queue, place)
                self._wake.set()

    def _is_behind(self, queue: TaskQueue, workers: int) -> bool:
        return len(queue) > TASKS_WORTH_A_WORKER * workers

    def _find_place(self, queue: TaskQueue) -> Place | None:
        idle = [s for s in self._supervisors if s.place.need.threads and s.idle_seconds]
        idle.sort(key=lambda s: s is self._supervisors_of(s.queue)[0])  # a model's last goes last
        for count in range(len(idle) + 1):
            staying = [s.place for s in self._supervisors if s not in idle[:count]]
            if place := self.capacity.place(queue.need, staying):
                for supervisor in idle[:count]:
                    self._remove(supervisor)
                return place
        return None

    def _start_worker(self, queue: TaskQueue, place: Place) -> None:
        settings = self.settings
        names = (f"{log_stem(queue.program.name)}-{number}.log" for number in self._numbers)
        log = next(p for name in names if not (p := settings.output / "logs" / name).exists())
        log.parent.mkdir(parents=True, exist_ok=True)
        if queue.backend.is_remote_judge:
            self._spare.reserve()
        launch = Launch(
            queue.program,
            log,
            settings.model_cache.resolve(),
            tuple(self.folders),
            reply_cache=reply_folder(settings.result_cache) if queue.backend.judge else None,
            threads=queue.need.threads or None,
            gpus=(place.gpu.uuid,) if place.gpu else (),
        )
        runtime = self.runtime_for(queue.backend)
        supervisor = Supervisor(
            queue, place, runtime, launch, self._wake.set, self.remarks, self.budget, self._spare
        )
        self._supervisors.append(supervisor)
        self.logs.append(log)
        supervisor.start(self._timeout(queue))

    def _remove(self, supervisor: Supervisor) -> None:
        supervisor.close()
        self._supervisors.remove(supervisor)

    def _supervisors_of(self, queue: TaskQueue) -> list[Supervisor]:
        return [supervisor for supervisor in self._supervisors if supervisor.queue is queue]

    def _timeout(self, queue: TaskQueue) -> float:
        """A remote judge's own limits, with its retries and pauses, must be able to pass first."""
        options, seconds = queue.backend.options, self.settings.timeout
        if queue.backend.is_remote_judge:
            seconds += JUDGE_ATTEMPTS * options.get("timeout", 300) * options.get("repeats", 1)
        return float(seconds)

    def _find_queue(self, backend: ReadyBackend) -> TaskQueue:
        """Back ends that load the same models into the same program share workers."""
        assert backend.program is not None
        device = backend.options.get("device", "auto")
        key = (backend.program, digest(backend.options.get("models")), device)
        if key not in self._queues:
            spec, loaded = backend.program.spec, MEMORY_PER_WEIGHT_GB * backend.weights_gb
            uses_gpu = spec.gpu_memory_gb and device != "cpu"
            # Always the same number of threads, since it moves the last digits of a score.
            threads = min(spec.threads, self.capacity.node_cores or self.capacity.cores)
            gpu_memory = max(spec.gpu_memory_gb, loaded) if uses_gpu else 0
            most_workers = self.capacity.cores if threads else 1  # one can wait for many
            is_ours = isinstance(backend.program, Tool)
            need = Need(threads, max(spec.memory_gb, loaded), gpu_memory, is_ours)
            at_once = self.settings.calls_in_flight() if backend.is_remote_judge else None
            self._queues[key] = TaskQueue(backend, need, at_once, most_workers)
        return self._queues[key]
