"""Prices each call of a remote judge, and lets one go only while `--max-cost` has room.

A call may go if what is spent, plus the most that the calls in flight can cost, is under the limit.
So only the last call to go can pass it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from metric_tools.contract import Code, Notice, Response, Usage
from multiref_compass.backends.backend import ReadyBackend
from multiref_compass.backends.prices import price_of, total
from multiref_compass.console import say, warn
from multiref_compass.planning.planner import Task
from multiref_compass.settings import Settings

INPUT_MARGIN = 2  # over the estimate, once that is scaled to the largest count seen


@dataclass
class _Call:
    estimate: Usage
    most_output_tokens: int
    permit: Callable[[str], None]  # takes the reason for a refusal, or nothing


@dataclass(frozen=True)
class _Seen:
    """The worst in one model's replies."""

    scale: float = 1  # of billed to estimated input
    output_tokens: int = 0
    served: frozenset[str] = frozenset()


class Budget:
    def __init__(self, settings: Settings) -> None:
        self.limit, self._prices = settings.max_cost, settings.judge_price
        self.uncollected = 0  # batch calls whose tasks ended without them
        self._spent = 0.0
        self._bills: dict[Task, Usage] = {}  # of unanswered tasks, over all their attempts
        self._asking: dict[Task, _Call] = {}  # in order of arrival
        self._open: dict[Task, _Call] = {}
        self._reserved: dict[Task, float] = {}
        self._seen: dict[str, _Seen] = {}  # by judge
        self._refusal: Response | None = None
        self._has_estimated = False

    def refusal(self) -> Response | None:
        """The answer to a remote judge's tasks, once the limit is reached."""
        if self._refusal is None and self.limit is not None and self._spent >= self.limit:
            reason = f"--max-cost {self.limit:g} was reached; run again to go on"
            self._refusal = Response.unscored(Code.COST_LIMIT, reason)
            say(f"error: {reason}")
        return self._refusal

    def is_asking(self, task: Task) -> bool:
        return task in self._asking

    def announced(self, task: Task, notice: Notice, permit: Callable[[str], None]) -> None:
        call = _Call(notice.estimate or Usage(calls=1), notice.most_output_tokens, permit)
        (self._open if self.limit is None else self._asking)[task] = call

    def grant(self) -> None:
        while self._asking and self.limit is not None:
            task, refusal = next(iter(self._asking)), self.refusal()
            if not refusal and self._spent + sum(self._reserved.values()) >= self.limit:
                return
            call = self._asking.pop(task)
            if not refusal:
                self._open[task], self._reserved[task] = call, self._most(task.backend, call)
            call.permit(refusal.reason if refusal else "")

    def charged(self, task: Task, usage: Usage, tier: str = "standard") -> None:
        """Ends the task's open call, if it has one: a batch reply is read more than once."""
        if (call := self._closed(task)) is None:
            return
        backend, served = task.backend, next(iter(usage.model_versions), "")
        counted = call.estimate if usage.estimated_calls else usage
        usage.cost_usd = self._cost(backend, counted, tier, served)
        self._spent += usage.cost_usd or 0
        self._bills[task] = total([self._bills.get(task, Usage()), usage])
        if usage.estimated_calls and not self._has_estimated:
            self._has_estimated = True
            warn(
                f"a call to {backend.judge} may be billed and brought no usable token count; "
                "such calls are charged at their estimate, and counted as estimated_calls"
            )
        if self.limit is not None and (served or usage.input_tokens):
            self._learn(backend.judge, call, usage)

    def lost(self, task: Task) -> bool:
        """Its worker will not answer. Returns whether a call was in flight."""
        if task in self._open and task.backend.tier != "batch":  # a job outlives the worker
            self.charged(task, Usage(calls=1, estimated_calls=1))
            return True
        self._closed(task)
        return False

    def bill(self, task: Task, reported: Usage | None) -> Usage | None:
        """What a task took in all, as it ends. A remote judge's own report knows of one attempt."""
        backend = task.backend
        if not backend.is_remote_judge:
            if reported and backend.price:
                reported.cost_usd = backend.price.of(reported)
            self._spent += (reported and reported.cost_usd) or 0
            return reported
        self.uncollected += task in self._open and backend.tier == "batch"
        self.lost(task)
        if task not in self._bills and reported is None:
            return None
        usage = self._bills.pop(task, None) or Usage(cost_usd=0 if backend.price else None)
        usage.model_versions = reported.model_versions if reported else []
        return usage

    def _closed(self, task: Task) -> _Call | None:
        self._asking.pop(task, None)
        self._reserved.pop(task, None)
        return self._open.pop(task, None)

    def _learn(self, judge: str, call: _Call, usage: Usage) -> None:
        seen = self._seen.get(judge, _Seen())
        seen = _Seen(
            max(seen.scale, usage.input_tokens / max(call.estimate.input_tokens, 1)),
            max(seen.output_tokens, usage.output_tokens, call.most_output_tokens),
            seen.served | set(usage.model_versions),
        )
        if seen != self._seen.get(judge):
            self._seen[judge] = seen
            self._reserved = {t: self._most(t.backend, each) for t, each in self._open.items()}

    def _most(self, backend: ReadyBackend, call: _Call) -> float:
        """Until a model has replied once, its call may cost anything, and so goes alone."""
        if (seen := self._seen.get(backend.judge)) is None:
            return math.inf
        inputs = math.ceil(call.estimate.input_tokens * seen.scale * INPUT_MARGIN)
        outputs = max(call.most_output_tokens, seen.output_tokens)
        usage = Usage(
            calls=1, input_tokens=inputs, cache_write_tokens=inputs, output_tokens=outputs
        )
        tier = "batch" if backend.tier == "batch" else "standard"  # flex may be served as standard
        return max(self._cost(backend, usage, tier, served) or 0 for served in ("", *seen.served))

    def _cost(self, backend: ReadyBackend, usage: Usage, tier: str, served: str) -> float | None:
        model = backend.judge.partition(":")[2]
        price = price_of(model, self._prices, date.today(), served) if served else backend.price
        return price.of(usage, tier) if price else None
