"""One worker's life in the pool: its start, its handshake, and the requests that it holds."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from pydantic import ValidationError

from metric_tools import contract
from metric_tools.contract import STOP_CODES, Code, Description, Notice, Response, Unscored
from multiref_compass.console import say, warn
from multiref_compass.cost.budget import Budget
from multiref_compass.planning.cache import Result
from multiref_compass.runtimes import Launch, Runtime, StartError
from multiref_compass.workers.capacity import Place
from multiref_compass.workers.spare_replies import SpareReplies
from multiref_compass.workers.task_queue import QueuedTask, TaskQueue, request_for
from multiref_compass.workers.worker import Worker, WorkerLost, last_words

MIN_START_SECONDS = 600  # loading a model from a cold network disk is slow

MAX_WARNINGS = 20  # the rest are in the workers' logs


class Supervisor:
    """Starting takes a thread of its own. All else happens in the pool's thread."""

    def __init__(
        self,
        queue: TaskQueue,
        place: Place,
        runtime: Runtime,
        launch: Launch,
        wake: Callable[[], None],
        remarks: "Remarks",
        budget: Budget,
        spare: SpareReplies,
    ) -> None:
        self.queue, self.place, self.log = queue, place, launch.log
        self.held: dict[str, QueuedTask] = {}
        self.deferred: dict[str, QueuedTask] = {}  # until the worker asks for them again
        self.description: Description | None = None  # set once it is ready
        self.start_failure: Response | None = None
        self.has_answered = False
        self._runtime, self._launch, self._wake = runtime, launch, wake
        # A worker that was given a GPU is told to use it, so that it fails if it cannot.
        self._device = {"device": "cuda"} if place.need.gpu_memory_gb and launch.gpus else {}
        self._worker: Worker | None = None
        self._closed = False
        self._remarks, self._budget, self._spare = remarks, budget, spare
        self._last_heard = self._paused_until = time.monotonic()

    def start(self, timeout: float) -> None:
        threading.Thread(target=self._start, args=(timeout,), daemon=True).start()

    @property
    def idle_seconds(self) -> float:
        has_work = self.held or self.deferred or len(self.queue)
        return 0 if has_work else time.monotonic() - self._last_heard

    @property
    def drains(self) -> bool:
        return self.description is not None and self.description.drains

    def feed(self, may_send: Callable[[QueuedTask], bool]) -> None:
        """A task that may have killed a worker goes alone, so that it can cost only its own row."""
        if self.description is None or self._worker is None:
            return
        limit = min(self.description.max_in_flight, self.queue.concurrency or 2**16)
        while len(self.queue) and len(self.held) < limit:
            if self.held and (self.queue.peek().suspect or next(iter(self.held.values())).suspect):
                return
            if not may_send(self.queue.peek()):
                return
            self.send(self.queue.pop())

    def send(self, queued: QueuedTask) -> None:
        assert self._worker is not None
        if not self.held:
            self._last_heard = time.monotonic()
        queued.usage = queued.refusal = None
        self.held[str(queued.order)] = queued
        task, backend = queued.task, queued.task.backend
        visible = partial(self._visible, queued)
        request = request_for(task, queued.inputs, queued.model_version, visible)
        request["id"] = str(queued.order)
        request["options"] |= self._device
        if backend.secrets:
            request["secrets"] = backend.secrets
        if backend.is_remote_judge:
            request |= {"metered": self._budget.limit is not None, "deferrable": True}
        self._worker.send(request)

    def drain(self) -> None:
        if self.drains and self._worker:
            self._worker.send({"task": contract.DRAIN})

    def collect(self, timeout: float) -> Iterator[tuple[QueuedTask, Result]]:
        """What has arrived. Raises WorkerLost, with the unanswered tasks still held."""
        if self.description is None or self._worker is None:
            return
        while response := self._worker.receive(0, self._note):
            queued = self.held.pop(response.id or "", None)
            if queued is None:
                raise self._worker.lost(f"answered a request that it does not hold ({response.id})")
            self._last_heard, self.has_answered = time.monotonic(), True
            response.id = None
            response.reason = response.reason.replace(self._visible(queued, "/"), "/")
            origin = self.description.model_dump(include={"device", "stack"})
            environment = self._worker.channel.environment
            yield queued, Result(response=response, environment=environment, **origin)
        if any(self._budget.is_asking(queued.task) for queued in self.held.values()):
            self._last_heard = time.monotonic()  # it is waiting for us
        if self.held and time.monotonic() - max(self._last_heard, self._paused_until) > timeout:
            raise self._worker.lost(f"gave no answer in {timeout:g} s (see --timeout)")

    def close(self) -> None:
        self._closed = True
        if self._worker:
            self._worker.stop()

    def _visible(self, queued: QueuedTask, path: str) -> str:
        return self._runtime.visible(queued.stage + path)

    def _note(self, notice: Notice) -> None:
        self._remarks.hear(notice)
        if notice.notice == "pause":  # an announced pause is no silence
            self._paused_until = max(self._paused_until, time.monotonic() + notice.seconds)
        id = notice.id or ""
        if (queued := self.held.get(id) or self.deferred.get(id)) is None:
            return
        if notice.notice == "refusal" and notice.code in STOP_CODES:
            queued.refusal = notice.code
        elif queued.task.backend.is_remote_judge:
            self._note_judge(id, queued, notice)
        elif notice.notice == "call" and notice.usage and notice.usage.is_possible():
            queued.usage = notice.usage

    def _note_judge(self, id: str, queued: QueuedTask, notice: Notice) -> None:
        self._last_heard = time.monotonic()
        if notice.notice == "call":
            self._budget.announced(queued.task, notice, partial(self._permit, id))
        elif notice.notice == "charge" and notice.usage:
            self._budget.charged(queued.task, notice.usage, notice.tier)
        elif notice.notice == "unkept" and notice.key:
            self._spare.keep(notice.key, notice.reply, notice.text)
        elif notice.notice == "spent":
            queued.model_is_spent = True
        elif notice.notice == "deferred":
            queued.is_new = queued.suspect = False
            self.deferred[id] = self.held.pop(id)
        elif notice.notice == "ready" and id in self.deferred:
            self.queue.push(self.deferred.pop(id))

    def _permit(self, id: str, refusal: str) -> None:
        assert self._worker is not None
        self._worker.send({"task": contract.PERMIT, "id": id, "refusal": refusal})

    def _start(self, timeout: float) -> None:
        try:
            prepared, keyed = self._runtime.prepare(self.queue.program), self.queue.backend.image_id
            if keyed and prepared != keyed:
                raise StartError("its image changed during the run; run again")
            self._worker = Worker(self._runtime.start(self._launch), self._wake)
            if self._closed:
                self._worker.stop()
            self.description = self._handshake(self._worker, max(timeout, MIN_START_SECONDS))
        except Exception as error:  # whatever it is, the pool must hear that no worker is coming
            known = isinstance(error, StartError | WorkerLost | Unscored)
            cause = str(error) if known else f"{type(error).__name__}: {error}"
            if isinstance(error, WorkerLost):
                cause = f"it {error}{last_words(self.log)}"
            code = getattr(error, "code", None)
            where = f"; its log is {self.log}" if self.log.exists() else ""
            self.start_failure = Response.unscored(
                code if code in STOP_CODES else Code.CANNOT_START,
                f"{self.queue.program.name} cannot start: {cause}{where}",
            )
        self._wake()

    def _handshake(self, worker: Worker, seconds: float) -> Description:
        backend = self.queue.backend
        options = backend.options | self._device
        answer = worker.ask({"id": "0", "task": contract.DESCRIBE, "options": options}, seconds)
        if answer.output is None:
            raise Unscored(answer.code or Code.CANNOT_START, answer.reason)
        try:
            description = Description.model_validate(answer.output)
        except ValidationError as error:
            raise StartError(f"its answer to describe: {contract.explain(error)}") from None
        if description.contract != contract.VERSION:
            raise StartError(f"it speaks contract {description.contract}, not {contract.VERSION}")
        if backend.task not in description.tasks:
            raise StartError(f"it has no task {backend.task}")
        return description


class Remarks:
    """Puts the workers' notices on the terminal, without repeating them."""

    def __init__(self) -> None:
        self._warnings: set[str] = set()
        self._pause, self._paused_until = "", 0.0
        self._awaited = ""

    @property
    def pause(self) -> str:
        """The cause of a pause that is under way, or nothing."""
        return self._pause if time.monotonic() < self._paused_until else self._awaited

    def hear(self, notice: Notice) -> None:
        text = " ".join(notice.text.split())
        if notice.notice == "warning" and text not in self._warnings:
            if len(self._warnings) < MAX_WARNINGS:
                self._warnings.add(text)
                warn(text)
        elif notice.notice == "wait":
            if text and not self._awaited:
                say(f"waiting on {text}; after a stop, the same command collects them")
            self._awaited = text
        elif notice.notice == "pause":
            if not self._paused_until:
                say(f"waiting {notice.seconds:.1f} s, then trying again: {text}")
            self._pause = text
            self._paused_until = max(self._paused_until, time.monotonic() + notice.seconds)
