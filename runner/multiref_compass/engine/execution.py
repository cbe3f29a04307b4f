"""Answers a plan's tasks: from the cache where it can, from the pool where it must."""

import math
import os
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import IO, Any, NamedTuple

from pydantic import ValidationError

from metric_tools.contract import STOP_CODES, Code, Response, Usage
from metric_tools.judging.registry import is_substitute
from multiref_compass.catalogue.prices import total
from multiref_compass.catalogue.programs import UserCommand
from multiref_compass.console import say, warn
from multiref_compass.engine.joined_clips import rightly_blamed
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.progress import Progress
from multiref_compass.engine.quoter import Quoter
from multiref_compass.engine.response_checks import ResponseChecks, as_outdated, outdated_rows
from multiref_compass.engine.signals import ECHO_SECONDS
from multiref_compass.errors import InputError
from multiref_compass.planning.cache import (
    Result,
    ServedVersions,
    TaskKeys,
    as_step,
    input_digest,
    require_writable,
    result_store,
)
from multiref_compass.planning.planner import Task
from multiref_compass.runs.record import Work
from multiref_compass.workers.pool import Workers
from multiref_compass.workers.spare_replies import SpareReplies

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
        self,
        prepared: PreparedJob,
        quoter: Quoter,
        spool: IO[bytes],
        outdated: Mapping[str, str],  # keys to ask again, each with the judge's version for it
    ) -> None:
        plan, settings, digests = prepared.plan, prepared.job.settings, prepared.digests
        self.quoter, self._can_quote = quoter, True
        self.required_versions: dict[Task, str] = {}
        self._outdated = outdated
        self._versions: dict[str, set[str]] = defaultdict(set)  # of the judge, by task name
        self.work = Work(usage=Usage(cost_usd=0))
        self.logs: list[str] = []
        self._plan, self._settings, self._digests, self._spool = plan, settings, digests, spool
        self._store = result_store(settings.result_cache)
        self._served = ServedVersions(settings.result_cache)
        self._outcomes: list[Outcome | None] = [None] * len(plan.tasks)
        self._fed_by: dict[Task, list[Task]] = defaultdict(list)
        self._ready: list[Task] = []  # their steps are answered
        self._task_keys = TaskKeys(digests)
        self._checks = ResponseChecks(plan)
        self._step_answers: dict[Task, _StepAnswer] = {}
        self._asking: dict[str, list[Task]] = {}  # by key: identical tasks share one request
        self._kept: dict[str, Outcome] = {}
        self._written = self._flushed = 0  # bytes of the spool; those flushed can be read
        self._unsent: list[str] = []
        self._only: Container[Task] | None = None
        self._held_back: list[str] = []  # unsent, since none of their tasks is in `_only`
        self._keys: dict[Task, str] = {}  # of the requests in the pool
        self._on_answer: Callable[[Task], None] = lambda task: None

    def consult_cache(self) -> None:
        for task in self._plan.tasks:
            waits_for = [step for step in task.steps if not self.is_answered(step)]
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

    def require_cache(self) -> None:
        """Work whose results could not be kept is not begun. A fully cached run only reads."""
        if self._asking:
            is_paid = any(tasks[0].backend.is_remote_judge for tasks in self._asking.values())
            require_writable(self._settings.result_cache, for_replies=is_paid)

    def outdated_keys(self) -> dict[str, str]:
        return {self._key_of(task): version for task, version in self._outdated_tasks().items()}

    def _outdated_tasks(self) -> dict[Task, str]:
        mixed = {name for name, versions in self._versions.items() if len(versions) > 1}
        tasks = (task for task in self._plan.tasks if task.backend.task in mixed) if mixed else ()
        return outdated_rows(tasks, lambda task: self.result(task).response, self._served)

    def run(self, pool: Workers, progress: Progress, only: Container[Task] | None = None) -> None:
        """Whatever ends it early, the calls that are paid for get time to finish.

        With `only`, no tool is asked about another task, and a later call can go on from there.
        """
        self._on_answer, self._only = progress.advance, only
        self._unsent, self._held_back = self._held_back + self._unsent, []
        try:
            self._submit(pool)
            for task, result in pool.results(lambda: progress.tick(pool.remarks.pause)):
                self._take(task, result, pool)
                self._advance()
                self._submit(pool)
        except (KeyboardInterrupt, SystemExit):  # the latter from a program's own signal handler
            wait = self._settings.stop_wait
            self._drain(pool, math.inf if wait is None else wait)
            raise
        except Exception:
            self._drain(pool, math.inf)  # each call has a timeout of its own
            if self.work.usage.calls:  # there will be no summary to say so
                cost = self.work.usage.cost_usd
                price = "" if cost is None else f", for ${cost:.2f}"
                say(f"the run made {self.work.usage.calls} calls{price}, before it stopped")
            raise
        finally:
            self._withhold_outdated()
            pool.budget.tell_of_leftovers()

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
                    keys[task] = self._key_of(task)
                    if version := self._outdated.get(keys[task]):
                        self.required_versions[task] = version
            self._recall({key: task for task, key in keys.items()})
            free = self._free_of_calls(keys)
            for task, key in keys.items():
                self._answer_or_ask(task, key, None if task in free else task.backend.blocked)

    def _key_of(self, task: Task, identity: str = "") -> str:
        inputs = [self._step_answer(step).digest for step in task.steps]
        return self._task_keys.of(task, inputs, identity)

    def _free_of_calls(self, keys: Mapping[Task, str]) -> set[Task]:
        """Of the tasks whose judge has no key, those that its cached replies answer."""
        tasks = [t for t, key in keys.items() if t.backend.blocked and key not in self._kept]
        if not (tasks and self._can_quote and self.quoter.has_replies()):
            return set()
        given = {t: (self._inputs(t), self.required_versions.get(t, "")) for t in tasks}
        try:
            quotes = self.quoter.quotes(tasks, given)
        except InputError as error:  # the other metrics go on
            warn(f"no cached reply is used, since {error}")
            self._can_quote, quotes = False, {}
        return {t for t, q in quotes.items() if q.response and q.response.status != "error"}

    def _withhold_outdated(self) -> None:
        """No row is compared with one that a newer version of the judge scored."""
        if not (found := self._outdated_tasks()):
            return
        errors = {t: as_outdated(self.result(t).response, v) for t, v in found.items()}
        for task in self._plan.tasks:  # a step comes before the tasks that it feeds
            error = errors.get(task) or next(filter(None, map(errors.get, task.steps)), None)
            if error and self.is_answered(task):
                self._outcomes[task.order] = errors[task] = error
        self._step_answers.clear()

    def _recall(self, tasks: Mapping[str, Task]) -> None:
        new = [key for key in tasks if key not in self._asking and key not in self._kept]
        for key, cached in zip(new, self._store.get_many(new), strict=True):
            for identity in tasks[key].backend.earlier_identities:
                cached = cached or self._store.get(self._key_of(tasks[key], identity))
            if cached and (usable := self._usable(tasks[key], cached)):
                self.work.tasks_cached += 1
                self._spooled(key, usable)

    def _usable(self, task: Task, cached: bytes) -> bytes | None:
        """An entry is held to the rules for a new result, whichever release wrote it."""
        try:
            result = Result.model_validate_json(cached)
        except ValidationError:
            return None
        response = self._checks.checked(task, result.response)
        if response.status == "error" or (response.usage and not response.usage.is_possible()):
            return None
        if task.backend.is_remote_judge and response.usage:
            required, served = self.required_versions.get(task), response.usage.model_versions
            if required and served != [required]:
                return None
            if any(is_substitute(task.backend.judge_model, name) for name in served):
                return None
            self._versions[task.backend.task].update(served)
        return cached if response is result.response else _encoded(result, response)

    def _answer_or_ask(self, task: Task, key: str, blocked: Response | None) -> None:
        if key in self._asking:
            self._asking[key].append(task)
        elif outcome := self._kept.get(key) or blocked:
            self._answer(task, outcome)
        else:
            self._asking[key] = [task]
            self._unsent.append(key)

    def _answer(self, task: Task, outcome: Outcome) -> None:
        self._outcomes[task.order] = outcome
        self._on_answer(task)
        for fed in self._fed_by.pop(task, ()):
            if all(map(self.is_answered, fed.steps)):
                self._ready.append(fed)

    def _step_answer(self, step: Task) -> _StepAnswer:
        if step not in self._step_answers:
            if len(self._step_answers) > 64:  # a step's tasks are close together
                self._step_answers.clear()
            response = as_step(self.result(step).response)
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
                return Response.unscored(response.code or Code.TOOL_FAILED, reason)
        return None

    def _submit(self, pool: Workers) -> None:
        unsent, self._unsent = self._unsent, []
        for key in unsent:
            if self._only is not None and not any(t in self._only for t in self._asking[key]):
                self._held_back.append(key)
                continue
            task = self._asking[key][0]
            self._keys[task] = key
            pool.submit(task, self._inputs(task), self.required_versions.get(task, ""))

    def _drain(self, pool: Workers, seconds: float) -> None:
        """An interrupt ends the wait."""
        self._written = self._spool.tell()  # the last write may have been cut short
        with suppress(KeyboardInterrupt):
            if held := pool.drain():
                with suppress(KeyboardInterrupt):
                    time.sleep(ECHO_SECONDS)
                limit = f" up to {seconds:g} s" if seconds < math.inf else ""
                with suppress(OSError):  # the terminal may be gone
                    say(
                        f"stopping: waiting{limit} for the paid calls in flight ({held}), "
                        "to keep their replies; interrupt again to abandon them"
                    )
            for task, result in pool.last_results(seconds):
                with suppress(OSError):  # the tool has kept the reply
                    self._take(task, result, pool)
        bills, in_flight = pool.abandoned()
        self.work.usage = total([self.work.usage, *bills])
        if in_flight:
            warn(f"calls abandoned in flight: {in_flight}; they may be billed, so they are counted")

    def _take(self, task: Task, result: Result, pool: Workers) -> None:
        key = self._keys.pop(task)
        self.work.tasks_run += result.response.code not in STOP_CODES
        if usage := result.response.usage:
            self.work.usage = total([self.work.usage, usage])
            if task.backend.is_remote_judge:
                self._versions[task.backend.task].update(usage.model_versions)
                if usage.calls and len(usage.model_versions) == 1:
                    self._served.note(task.backend.judge, *usage.model_versions)
        response = self._checks.checked(task, result.response)
        response = rightly_blamed(response, task, self._digests)
        if response.status != "error":
            response = self._if_changed(task, pool) or response
        outcome: Outcome = response
        if response.status != "error":
            stored = _encoded(result, response)
            self._store.put(key, stored)
            outcome = self._spooled(key, stored)
        for twin in self._asking.pop(key):
            self._answer(twin, outcome)

    def _if_changed(self, task: Task, pool: Workers) -> Response | None:
        """The error for a result whose key covers a file that is no longer what was hashed."""
        backend, changed = task.backend, "{} changed during the run; run again".format
        for path in filter(self._digests.has_changed, task.files()):
            return Response.unscored(Code.BAD_MEDIA, changed(path))
        weights = (str(self._settings.model_cache / name) for name in backend.weights)
        file = next(filter(self._digests.has_changed, weights), None)
        if isinstance(backend.program, UserCommand):
            file = file or backend.program.changed_file()
        if file is None:
            return None
        response = Response.unscored(Code.CANNOT_START, changed(file))
        pool.stop(backend, response)
        return response

    def _spooled(self, key: str, stored: bytes) -> Outcome:
        self._kept[key] = (self._written, len(stored))
        self._written += self._spool.write(stored)
        return self._kept[key]


@contextmanager
def consulted(prepared: PreparedJob) -> Iterator[Execution]:
    """An execution that has taken what it can from the cache."""
    SpareReplies(prepared.job.settings).restore()
    with tempfile.TemporaryFile(buffering=2**20) as spool, closing(Quoter(prepared)) as quoter:
        execution = Execution(prepared, quoter, spool, {})
        execution.consult_cache()
        if outdated := execution.outdated_keys():
            spool.seek(0)
            execution = Execution(prepared, quoter, spool, outdated)
            execution.consult_cache()
        yield execution


def _encoded(result: Result, response: Response) -> bytes:
    entry = result.model_copy(update={"response": response})
    return entry.model_dump_json(exclude_defaults=True).encode()
