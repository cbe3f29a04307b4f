"""Prices each call of a remote judge, and lets one go only while `--max-cost` has room.

A call may go if what is spent, plus the most that the calls in flight can cost, is under the limit.
So only the last call to go can pass it. That most is learnt from a model's replies, and is trusted
for no more calls at once than there have been replies.
"""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from metric_tools.contract import Code, Notice, Response, Usage
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.prices import price_of, total
from multiref_compass.console import say, warn
from multiref_compass.planning.planner import Task
from multiref_compass.settings import Settings

INPUT_MARGIN = 2  # over the estimate, once that is scaled to the largest count seen
LONGEST_PROMPT = 10**6  # tokens; what a call may bill, for all that is known of it
# The most that a run with no cap may be estimated at: dollars, and calls that have no price.
UNCAPPED_DOLLARS, UNCAPPED_CALLS = 10, 500
UNCAPPED_STOP = 2 * UNCAPPED_DOLLARS  # where it ends, if the estimate was far too low


def is_paid(backend: ReadyBackend) -> bool:
    """A server that is sent no key, for a model that has no price, is the user's own."""
    return backend.is_remote_judge and bool(backend.price or backend.secrets)


@dataclass
class _Call:
    estimate: Usage
    most_output_tokens: int
    permit: Callable[[str], None]  # takes the reason for a refusal, or nothing
    batch_key: str  # empty unless a job holds it


@dataclass(frozen=True)
class _Seen:
    """The worst in one model's replies."""

    scale: float = 1  # of billed to estimated input
    output_tokens: int = 0
    served: frozenset[str] = frozenset()


class Budget:
    def __init__(self, settings: Settings) -> None:
        self.limit, self._prices = settings.max_cost, settings.judge_price
        self.shards = settings.shard_numbers()[1]  # they share what a run with no cap may spend
        self._stop = UNCAPPED_STOP / self.shards if self.limit is None else self.limit
        self._uncollected = 0  # batch calls whose tasks ended without them
        self.spent, self.unpriced_calls = 0.0, 0
        self._bills: dict[Task, Usage] = {}  # of unanswered tasks, over all their attempts
        self._asking: dict[Task, _Call] = {}  # in order of arrival
        self._open: dict[Task, _Call] = {}
        self._reserved: dict[Task, float] = {}
        self._seen: dict[str, _Seen] = {}  # by judge
        self._replies: Counter[str] = Counter()  # by judge
        self._owed: dict[str, float] = {}  # estimates of the uncollected calls, by key
        self._told = 0.0  # of what was spent over the limit
        self._refusal: Response | None = None
        self._has_estimated = False

    def refusal(self) -> Response | None:
        """The answer to a remote judge's tasks, once the limit is reached."""
        if self._refusal is None and self.spent >= self._stop:
            reason = f"--max-cost {self._stop:g} was reached; run again to go on"
            if self.limit is None:
                reason = f"${self._stop:g} is spent with no --max-cost; run again with one to go on"
            self._refusal = Response.unscored(Code.COST_LIMIT, reason)
            say(f"error: {reason}")
        return self._refusal

    def tell_of_leftovers(self) -> None:
        calls, self._uncollected = self._uncollected, 0
        excess = round(self.spent - self._stop, 2)
        with suppress(OSError):  # the terminal may be gone
            if excess > self._told and self.limit is not None:
                self._told = excess
                say(f"--max-cost {self.limit:g} was passed by ${excess:.2f}")
            if calls:
                say(
                    f"batch calls not collected: {calls}; those that were sent go on at the "
                    "service, outside this run's cost, and the next run that needs them "
                    "collects them"
                )

    def is_asking(self, task: Task) -> bool:
        return task in self._asking

    def is_in_flight(self, task: Task) -> bool:
        return task in self._open and not self._open[task].batch_key

    def announced(self, task: Task, notice: Notice, permit: Callable[[str], None]) -> None:
        estimate = notice.estimate or Usage(calls=1)
        call = _Call(estimate, notice.most_output_tokens, permit, notice.key)
        (self._open if self.limit is None else self._asking)[task] = call

    def grant(self) -> None:
        if self.limit is None or not self._asking:
            return
        flying = Counter(task.backend.judge for task in self._open)
        for task, call in list(self._asking.items()):
            refusal = self.refusal()
            if not refusal and call.batch_key not in self._owed:
                room = self.limit - self.spent - sum(self._owed.values())
                if room <= 0 and not self._open:
                    reason = f"batch jobs that are not collected fill --max-cost {self.limit:g}"
                    refusal = Response.unscored(Code.COST_LIMIT, reason)
                elif self._at_stake(task.backend, call, flying[task.backend.judge]) >= room:
                    continue
            del self._asking[task]
            if not refusal:
                self._owed.pop(call.batch_key, None)
                self._open[task], self._reserved[task] = call, self._most(task.backend, call)
                flying[task.backend.judge] += 1
            call.permit(refusal.reason if refusal else "")

    def charged(self, task: Task, usage: Usage, tier: str = "standard") -> None:
        """Ends the task's open call, if it has one: a batch reply is read more than once."""
        if (call := self._closed(task)) is None:
            return
        backend, served = task.backend, next(iter(usage.model_versions), "")
        counted = call.estimate if usage.estimated_calls else usage
        usage.cost_usd = self._cost(backend, counted, tier, served)
        self.spent += usage.cost_usd or 0
        self.unpriced_calls += usage.calls * (usage.cost_usd is None and is_paid(backend))
        self._bills[task] = total([self._bills.get(task, Usage()), usage])
        if usage.estimated_calls and not self._has_estimated:
            self._has_estimated = True
            warn(
                f"a call to {backend.judge} may be billed and brought no usable token count; "
                "such calls are charged at their estimate, and counted as estimated_calls"
            )
        if self.limit is not None and (served or usage.input_tokens):
            self._replies[backend.judge] += 1
            self._learn(backend.judge, call, usage)

    def lost(self, task: Task) -> bool:
        """Its worker will not answer. Returns whether a call was in flight."""
        if self.is_in_flight(task):
            self.charged(task, Usage(calls=1, estimated_calls=1))
            return True
        if call := self._closed(task):  # its job outlives the worker
            self._owed[call.batch_key] = self._cost(task.backend, call.estimate, "batch", "") or 0
        return False

    def lose_all(self) -> None:
        """The workers have gone. What is spent stays, for a pool that takes their place."""
        for task in [*self._asking, *self._open]:
            self.lost(task)
        self._bills.clear()

    def bill(self, task: Task, reported: Usage | None) -> Usage | None:
        """What a task took in all, as it ends. A remote judge's own report knows of one attempt."""
        backend = task.backend
        if not backend.is_remote_judge:
            if reported and backend.price:
                reported.cost_usd = backend.price.of(reported)
            self.spent += (reported and reported.cost_usd) or 0
            return reported
        self._uncollected += task in self._open and not self.is_in_flight(task)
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

    def _at_stake(self, backend: ReadyBackend, call: _Call, flying: int) -> float:
        """The most that the calls in flight can cost, as one more asks to join `flying` like it."""
        reserved = sum(self._reserved.values())
        if flying <= self._replies[backend.judge]:
            return reserved
        return max(reserved, flying * self._dearest(backend, call, LONGEST_PROMPT))

    def _most(self, backend: ReadyBackend, call: _Call) -> float:
        """Until a model has replied once, its call may cost anything, and so goes alone."""
        if (seen := self._seen.get(backend.judge)) is None:
            return math.inf
        inputs = math.ceil(call.estimate.input_tokens * seen.scale * INPUT_MARGIN)
        return self._dearest(backend, call, inputs)

    def _dearest(self, backend: ReadyBackend, call: _Call, inputs: int) -> float:
        seen = self._seen.get(backend.judge, _Seen())
        outputs = max(call.most_output_tokens, seen.output_tokens)
        usage = Usage(
            calls=1, input_tokens=inputs, cache_write_tokens=inputs, output_tokens=outputs
        )
        tier = "batch" if call.batch_key else "standard"  # flex may be served as standard
        return max(self._cost(backend, usage, tier, served) or 0 for served in ("", *seen.served))

    def _cost(self, backend: ReadyBackend, usage: Usage, tier: str, served: str) -> float | None:
        model = backend.judge_model
        price = price_of(model, self._prices, date.today(), served) if served else backend.price
        return price.of(usage, tier) if price else None
