"""Stops a remote judge that fails on every row, and never one that only refuses some.

Neighbouring rows share a prompt, and a rerun starts with the rows that failed before, so failures
in a row prove little. They only raise a doubt, which probes then settle: rows from elsewhere in
the queue, sent one at a time.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, field

from metric_tools.contract import Code, Response
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.console import say
from multiref_compass.workers.task_queue import QueuedTask, TaskQueue

# The failures in a row that raise a doubt, and the failed probes that then stop the judge.
UNPROVEN = (1, 2)
PROVEN = (3, 3)  # once it has answered in this run
IDLE_PROBES = 20  # that made no call; then the doubt is dropped, since probing is slow

Scope = tuple[str, str]  # a judge and one of its tasks; or "" for all of them


@dataclass
class _Streak:
    limits: tuple[int, int] = UNPROVEN
    failures: list[tuple[QueuedTask, Response]] = field(default_factory=list)
    failed_probes: int = 0
    idle_probes: int = 0
    excused: set[str] = field(default_factory=set)  # prompts that failed while others did not
    stopped: Response | None = None

    @property
    def prompts(self) -> set[str]:
        return {_prompt(queued) for queued, _ in self.failures}

    @property
    def in_doubt(self) -> bool:
        return len(self.failures) >= self.limits[0] and not self.stopped

    def clear(self) -> None:
        self.failures, self.failed_probes, self.idle_probes = [], 0, 0


class Breaker:
    def __init__(self) -> None:
        self._streaks: dict[Scope, _Streak] = defaultdict(_Streak)
        self._probe: QueuedTask | None = None

    def stopped(self, backend: ReadyBackend) -> Response | None:
        """The answer to its tasks, if they are not to be sent."""
        return next((s.stopped for s in self._streaks_of(backend) if s.stopped), None)

    def stop(self, backend: ReadyBackend, response: Response) -> None:
        """Its model, for all tasks, with no probe."""
        streak = self._streaks[backend.judge, ""]
        if streak.stopped is None:
            streak.stopped = response.model_copy(update={"usage": None})
            say(f"error: {response.reason}")

    def doubted(self, queue: TaskQueue) -> set[ReadyBackend]:
        return {
            backend
            for backend, count in queue.waiting.items()
            if count and not self.stopped(backend)
            if any(streak.in_doubt for streak in self._streaks_of(backend))
        }

    def take_probe(self, queue: TaskQueue) -> QueuedTask:
        """The task least like those that failed. Later probes are drawn by lot, so that no two
        bad rows can stop every rerun."""
        doubted = self.doubted(queue)
        streaks = [streak for b in doubted for streak in self._streaks_of(b) if streak.in_doubt]
        prompts = {prompt for streak in streaks for prompt in streak.prompts | streak.excused}
        backends = {queued.task.backend for streak in streaks for queued, _ in streak.failures}
        is_first = not any(streak.failed_probes for streak in streaks)

        def merit(queued: QueuedTask) -> tuple[bool, bool, float]:
            place = queued.order if is_first else random.random()
            return _prompt(queued) not in prompts, queued.task.backend not in backends, place

        self._probe = max((queued for queued in queue if queued.task.backend in doubted), key=merit)
        queue.remove(self._probe)
        return self._probe

    def note(self, queued: QueuedTask, response: Response) -> None:
        """A skip, a broken clip or a cached reply says nothing about the judge."""
        if queued.task.backend.tier == "batch":  # all is sent before any failure is known
            return
        if response.code == Code.JUDGE_FAILED or queued.refusal:
            self._failed(queued, response)
        elif response.status != "error" and response.usage and response.usage.calls:
            self._answered(queued)
        elif queued is self._probe:
            for streak in self._streaks_of(queued.task.backend):
                streak.idle_probes += streak.in_doubt
                if streak.idle_probes >= IDLE_PROBES:
                    streak.clear()

    def _answered(self, queued: QueuedTask) -> None:
        for streak in self._streaks_of(queued.task.backend):
            for _, response in streak.failures:  # so the account was not the cause
                response.code = Code.JUDGE_FAILED
            if streak.in_doubt:
                streak.excused |= streak.prompts
            streak.excused.discard(_prompt(queued))
            streak.limits = PROVEN
            streak.clear()

    def _failed(self, queued: QueuedTask, response: Response) -> None:
        backend, is_probe = queued.task.backend, queued is self._probe
        for (judge, task), streak in zip(_scopes(backend), self._streaks_of(backend), strict=True):
            if self.stopped(backend) or (_prompt(queued) in streak.excused and not is_probe):
                continue
            streak.failed_probes += is_probe and streak.in_doubt
            streak.failures.append((queued, response))
            if streak.failed_probes >= streak.limits[1]:
                rows = f"{len(streak.failures)} rows {f'of {task} ' if task else ''}in a row"
                reason = f"{judge} failed on {rows}, so no more were sent: {response.reason}"
                streak.stopped = Response.unscored(queued.refusal or Code.CANNOT_START, reason)
                say(f"error: {reason}")

    def _streaks_of(self, backend: ReadyBackend) -> list[_Streak]:
        return [self._streaks[scope] for scope in _scopes(backend)]


def _scopes(backend: ReadyBackend) -> list[Scope]:
    return [(backend.judge, ""), (backend.judge, backend.task)] if backend.is_remote_judge else []


def _prompt(queued: QueuedTask) -> str:
    return queued.task.sample.sample_id
