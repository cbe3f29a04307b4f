"""The queue of the tasks that one kind of worker can answer."""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from metric_tools.contract import Code, Response, Usage
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.programs import Program
from multiref_compass.manifest.sample import as_list, names_files
from multiref_compass.planning.planner import Task
from multiref_compass.workers.capacity import Need

MOST_MET = 4096  # clips that a queue remembers; a service's may never be empty


@dataclass(order=True, slots=True)
class QueuedTask:
    # False once it was put off: its reply is paid for, so it goes first, and past a cost limit.
    is_new: bool = field(default=True, kw_only=True)
    place: int  # lower goes first
    order: int  # unique in its pool, so it is the request's id
    task: Task = field(compare=False)
    inputs: dict[str, Any] = field(compare=False)
    model_version: str = field(default="", compare=False)  # of the judge, if one is required
    stage: str = field(default="", compare=False)  # a folder with copies of its files, if any
    suspect: bool = field(default=False, compare=False)  # was in flight when a worker was lost
    # From the worker's notices: what it has taken so far, and what its refusal may mean.
    usage: Usage | None = field(default=None, compare=False)
    refusal: Code | None = field(default=None, compare=False)
    model_is_spent: bool = field(default=False, compare=False)


def request_for(
    task: Task, inputs: dict[str, Any], model_version: str, visible: Callable[[str], str]
) -> dict[str, Any]:
    """Without secrets. `visible` says where the worker sees a file."""
    sample = {}
    for name in task.fields():
        value = task.sample.field(name)
        if names_files(name) and value:
            paths = [visible(path) for path in as_list(value)]
            value = paths[0] if isinstance(value, str) else paths
        sample[name] = value
    options = task.backend.options | ({"model_version": model_version} if model_version else {})
    request = {"id": str(task.order), "task": task.backend.task, "sample": sample}
    return request | {"options": options, "inputs": inputs}


@dataclass(eq=False)
class TaskQueue:
    backend: ReadyBackend  # the first of those that share it
    need: Need
    concurrency: int | None  # of requests to a remote judge, over the whole run
    most_workers: int
    stopped: Response | None = None  # the answer to all that is left
    failed_starts: int = 0
    has_started: bool = False
    waiting: Counter[ReadyBackend] = field(default_factory=Counter)  # tasks, by back end
    waiting_since: float = 0  # when it was last empty, by the monotonic clock
    served_at: float = 0  # that, or when a task last left it
    _tasks: list[QueuedTask] = field(default_factory=list)
    _met: set[tuple[str, bool]] = field(default_factory=set)  # a clip, and whether it is heard

    @property
    def program(self) -> Program:
        assert self.backend.program is not None
        return self.backend.program

    def __len__(self) -> int:
        return len(self._tasks)

    def __iter__(self) -> Iterator[QueuedTask]:
        return iter(self._tasks)

    def add(
        self,
        task: Task,
        inputs: dict[str, Any],
        model_version: str = "",
        earlier: int = 0,
        stage: str = "",
    ) -> None:
        """`earlier` counts the tasks of the jobs that came to this pool before the task's own.

        The first remote call to see a clip, and the first to hear it, go a round early. Then
        they alone hold a slot while it is decoded, and the others find it ready.
        """
        if not self._tasks or (earlier and len(self._met) > MOST_MET):
            self._met.clear()
        place = order = earlier + task.order
        judging = task.backend.metric.judge
        if self.concurrency and judging and "video_path" in task.backend.fields:
            meeting = task.sample.video_path, judging.hears
            place -= 0 if meeting in self._met else self.concurrency
            self._met.add(meeting)
        self.push(QueuedTask(place, order, task, inputs, model_version, stage))

    def push(self, queued: QueuedTask) -> None:
        if not self._tasks:
            self.waiting_since = self.served_at = time.monotonic()
        self.waiting[queued.task.backend] += 1
        heapq.heappush(self._tasks, queued)

    def peek(self) -> QueuedTask:
        return self._tasks[0]

    def pop(self) -> QueuedTask:
        self._count_out(self.peek())
        return heapq.heappop(self._tasks)

    def remove(self, queued: QueuedTask) -> None:
        self._tasks.remove(queued)
        heapq.heapify(self._tasks)
        self._count_out(queued)

    def withdraw(self, tasks: Container[Task]) -> list[QueuedTask]:
        leaving = [queued for queued in self._tasks if queued.task in tasks]
        self._tasks = sorted(queued for queued in self._tasks if queued.task not in tasks)
        for queued in leaving:
            self._count_out(queued)
        return leaving

    def _count_out(self, queued: QueuedTask) -> None:
        self.served_at, backend = time.monotonic(), queued.task.backend
        self.waiting[backend] -= 1
        if not self.waiting[backend]:  # each job has back ends of its own, which must not pile up
            del self.waiting[backend]
