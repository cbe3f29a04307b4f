"""Answers a plan's tasks: from the cache where it can, from the pool where it must."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from pydantic import ValidationError

from metric_tools.contract import STOP_CODES, Code, Response, Usage, explain
from metric_tools.protocols.multiref.checklist import Checklist
from multiref_compass.backends.prices import total
from multiref_compass.evaluation.preparation import PreparedJob
from multiref_compass.files.digests import FileDigests
from multiref_compass.planning.cache import Result, TaskKeys, input_digest, result_store
from multiref_compass.planning.planner import Plan, Task
from multiref_compass.runs.record import Work
from multiref_compass.settings import Settings
from multiref_compass.workers.pool import Pool

LOOKUPS_AT_ONCE = 256
_INTERRUPTED = Response.unscored(
    Code.INTERRUPTED, "the run was interrupted; run it again to resume"
)

# A response that no tool gave, or the offset and length of a result in the spool.
Outcome = Response | tuple[int, int]


class _StepAnswer(NamedTuple):
    response: Response
    digest: str


class Execution:
    """Results wait in a file, not in memory, since a large run has millions."""

    def __init__(
        self, plan: Plan, settings: Settings, digests: FileDigests, spool: IO[bytes]
    ) -> None:
        self.work = Work(usage=Usage(cost_usd=0))
        self.logs: list[str] = []
        self._plan, self._settings, self._digests, self._spool = plan, settings, digests, spool
        self._store = result_store(settings.result_cache)
        self._outcomes: list[Outcome | None] = [None] * len(plan.tasks)
        self._fed_by: dict[Task, list[Task]] = defaultdict(list)
        self._ready: list[Task] = []  # their steps are answered
        self._task_keys = TaskKeys(digests)
        self._step_answers: dict[Task, _StepAnswer] = {}
        self._asking: dict[str, list[Task]] = {}  # by key: identical tasks share one request
        self._kept: dict[str, Outcome] = {}
        self._written = self._flushed = 0  # bytes of the spool; those flushed can be read
        self._unsent: list[str] = []
        self._keys: dict[Task, str] = {}  # of the requests in the pool
        self._on_answer: Callable[[Task], None] = lambda task: None

    def consult_cache(self) -> None:
        for task in self._plan.tasks:
            waits_for = [step for step in task.steps if self._outcomes[step.order] is None]
            for step in waits_for:
                self._fed_by[step].append(task)
            if not waits_for:
                self._ready.append(task)
            if len(self._ready) >= LOOKUPS_AT_ONCE:
                self._advance()
        self._advance()

    def unanswered(self) -> Iterator[Task]:
        """The tasks that still need a tool, less those known to be twins of another."""
        twins = {task for tasks in self._asking.values() for task in tasks[1:]}
        return (t for t in self._plan.tasks if self._outcomes[t.order] is None and t not in twins)

    def is_answered(self, task: Task) -> bool:
        return self._outcomes[task.order] is not None

    def answered_counts(self) -> Counter[str]:
        tasks = zip(self._plan.tasks, self._outcomes, strict=True)
        return Counter(task.backend.task for task, outcome in tasks if outcome is not None)

    def run(self, pool: Pool, on_answer: Callable[[Task], None]) -> None:
        self._on_answer = on_answer
        self._keep_to_budget(pool)
        self._submit(pool)
        for task, result in pool.results():
            key = self._keys.pop(task)
            self._count(task, result)
            outcome = self._keep(key, result)
            for twin in self._asking.pop(key):
                self._answer(twin, outcome)
            self._advance()
            self._keep_to_budget(pool)
            self._submit(pool)

    def result(self, task: Task) -> Result:
        outcome = self._outcomes[task.order] or task.decided or _INTERRUPTED
        if isinstance(outcome, Response):
            return Result(response=outcome)
        offset, length = outcome
        if offset + length > self._flushed:
            self._spool.flush()
            self._flushed = self._written
        return Result.model_validate_json(os.pread(self._spool.fileno(), length, offset))

    def origin(self, task: Task) -> object:
        """The same for tasks that share one answer."""
        outcome = self._outcomes[task.order]
        return id(outcome) if isinstance(outcome, Response) else outcome

    def _advance(self) -> None:
        """Take the tasks whose steps are answered as far as they can go without a tool."""
        while self._ready:
            ready, self._ready, keys = self._ready, [], {}
            for task in ready:
                if decided := task.decided or self._failed_step(task):
                    self._answer(task, decided)
                else:
                    inputs = [self._step_answer(step).digest for step in task.steps]
                    keys[task] = self._task_keys.of(task, inputs)
            self._recall(keys.values())
            for task, key in keys.items():
                self._answer_or_ask(task, key)

    def _recall(self, keys: Iterable[str]) -> None:
        new = [k for k in dict.fromkeys(keys) if k not in self._asking and k not in self._kept]
        for key, cached in zip(new, self._store.get_many(new), strict=True):
            if cached:
                self.work.tasks_cached += 1
                self._spooled(key, cached)

    def _answer_or_ask(self, task: Task, key: str) -> None:
        if key in self._asking:
            self._asking[key].append(task)
        elif outcome := self._kept.get(key) or task.backend.blocked:
            self._answer(task, outcome)
        else:
            self._asking[key] = [task]
            self._unsent.append(key)

    def _answer(self, task: Task, outcome: Outcome) -> None:
        self._outcomes[task.order] = outcome
        self._on_answer(task)
        for fed in self._fed_by.pop(task, ()):
            if all(self._outcomes[step.order] is not None for step in fed.steps):
                self._ready.append(fed)

    def _step_answer(self, step: Task) -> _StepAnswer:
        if step not in self._step_answers:
            if len(self._step_answers) > 64:  # a step's tasks are close together
                self._step_answers.clear()
            response = self.result(step).response
            digest = input_digest(step.backend.task, response)
            self._step_answers[step] = _StepAnswer(response, digest)
        return self._step_answers[step]

    def _inputs(self, task: Task) -> dict[str, Any]:
        return {step.backend.task: self._step_answer(step).response.output for step in task.steps}

    def _failed_step(self, task: Task) -> Response | None:
        """A step's skip or error is that of the tasks that it feeds."""
        for step in task.steps:
            response = self._step_answer(step).response
            if response.output is None:
                reason = f"the step {step.backend.task}: {response.reason}"
                code = response.code or Code.TOOL_FAILED
                return Response.unscored(code, reason)
        return None

    def _submit(self, pool: Pool) -> None:
        while self._unsent:
            key = self._unsent.pop()
            task = self._asking[key][0]
            self._keys[task] = key
            pool.submit(task, self._inputs(task))

    def _count(self, task: Task, result: Result) -> None:
        response, price = result.response, task.backend.price
        self.work.tasks_run += response.code not in STOP_CODES
        if response.usage:
            if price:
                response.usage.cost_usd = price.of(response.usage)
            self.work.usage = total([self.work.usage, response.usage])

    def _keep(self, key: str, result: Result) -> Outcome:
        if result.response.status == "error":
            return result.response
        task = self._asking[key][0]
        if fault := _misfit(task, result.response):
            return Response.unscored(Code.TOOL_FAILED, fault)
        for path in task.files():
            if self._digests.has_changed(path):
                return Response.unscored(
                    Code.BAD_MEDIA, f"{path} changed during the run; run again"
                )
        stored = result.model_dump_json(exclude_defaults=True).encode()
        self._store.put(key, stored)
        return self._spooled(key, stored)

    def _spooled(self, key: str, stored: bytes) -> Outcome:
        self._kept[key] = (self._written, len(stored))
        self._written += self._spool.write(stored)
        return self._kept[key]

    def _keep_to_budget(self, pool: Pool) -> None:
        limit = self._settings.max_cost
        if limit is not None and (self.work.usage.cost_usd or 0) >= limit:
            reason = f"--max-cost {limit:g} was reached; run again to go on"
            pool.stop_remote_judges(Response.unscored(Code.COST_LIMIT, reason))


@contextmanager
def consulted(prepared: PreparedJob) -> Iterator[Execution]:
    """An execution that has taken what it can from the cache."""
    with tempfile.TemporaryFile(buffering=2**20) as spool:
        execution = Execution(prepared.plan, prepared.job.settings, prepared.digests, spool)
        execution.consult_cache()
        yield execution


def _misfit(task: Task, response: Response) -> str:
    """Why a response that keeps the contract is still no answer to this task; or nothing."""
    if task.backend.task == "checklist" and response.status != "skipped":
        try:
            Checklist.model_validate(response.output)
        except ValidationError as error:
            return f"the tool's checklist is malformed: {explain(error)}"
    return ""
