"""`gate`: scores a few prompts at a time, cheap metrics first, until the verdict is settled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metric_tools.contract import Usage
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.prices import total
from multiref_compass.console import say, warn
from multiref_compass.engine.execution import Execution
from multiref_compass.engine.progress import Progress
from multiref_compass.errors import ExitStatus, InputError
from multiref_compass.evaluation.finishing import Finished
from multiref_compass.evaluation.running import run_job
from multiref_compass.gate.comparison import Comparison, compare_sides
from multiref_compass.gate.floors import marks
from multiref_compass.gate.preparation import PreparedGate, prepare_gate
from multiref_compass.gate.side import open_baseline, open_side
from multiref_compass.gate.terms import Terms
from multiref_compass.gate.verdict import Verdict, find_stop, judge_in_order
from multiref_compass.planning.planner import Task
from multiref_compass.runs.differences import differences, refuse_differences
from multiref_compass.runs.grid import outcome_of, seed_order
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.runs.provenance import Conditions
from multiref_compass.stats.candidate_rows import Pairs
from multiref_compass.stats.values import Outcome
from multiref_compass.workers.pool import TASKS_WORTH_A_WORKER, Pool

LEAST_PROMPTS_A_ROUND = 8


@dataclass(frozen=True)
class Gated:
    comparison: Comparison
    run: Finished
    tasks_saved: int
    saved: Usage  # a dry run's estimate for the rows not reached
    to_complete: str  # a command; empty if every row was reached


def run_gate(
    baseline: Path,
    terms: Terms,
    baseline_model: str | None = None,
    candidate_model: str | None = None,
    **flags: Any,  # fields of Settings; None is one's default
) -> Gated:
    """Ctrl-C saves what is finished, and then raises KeyboardInterrupt: there is no verdict."""
    old = open_baseline(baseline, baseline_model)
    options = {name: value for name, value in flags.items() if value is not None}
    trial = prepare_gate(old, terms, candidate_model, options)
    rounds = Rounds(trial)
    run = run_job(trial.prepared, steer=rounds)
    if run.exit_status == ExitStatus.INTERRUPTED:
        raise KeyboardInterrupt
    new = open_side(run.folder, None, "--candidate-model")
    to_complete = new.run.how_to_complete() if new.run and new.scores.stopped_early else ""
    comparison = compare_sides(old, new, terms)
    return Gated(comparison, run, rounds.tasks_saved, rounds.saved, to_complete)


class Stage(NamedTuple):
    """Metrics that use the same models are scored together, and before the next models are
    loaded, so that none is loaded twice on a machine that cannot hold all. Lower goes first."""

    is_paid: bool
    is_all_paid: bool  # these ask the judge most
    memory_gb: float  # stands for a model's time too
    programs: tuple[str, ...]


class Tally:
    def __init__(self, trial: PreparedGate, name: str) -> None:
        self.name, self._trial = name, trial
        self.reached = 0  # the prompts of the longest unbroken prefix
        self._tasks = _by_prompt(trial, name)
        shape = len(self._tasks), max(map(len, self._tasks))
        self._outcome = np.full(shape, Outcome.ABSENT, np.int8)
        self._score = np.full(shape, np.nan)
        for place, seeds in enumerate(self._tasks):
            self._outcome[place, : len(seeds)] = Outcome.NOT_REACHED
        self._replies = Conditions(judge_versions={name: set()})

    @property
    def is_whole(self) -> bool:
        return self.reached == len(self._tasks)

    def tasks(self, prompts: int | None = None) -> list[Task]:
        """Those of the next prompts, or of all that are left."""
        return [task for seeds in self._tasks[self.reached :][:prompts] for task in seeds]

    def advance(self, execution: Execution) -> None:
        """A prompt's seeds are taken together, once all are answered."""
        while not self.is_whole and all(map(execution.is_answered, self._tasks[self.reached])):
            for seed, task in enumerate(self._tasks[self.reached]):
                response = task.charged(execution.result(task).response)
                self._outcome[self.reached, seed] = outcome_of(response.status, response.code)
                if response.status == "scored":
                    self._score[self.reached, seed] = response.score
                self._note(task, execution)
            self.reached += 1

    def check_replies(self) -> None:
        """Only a reply tells that a server has changed the model behind a judge's name, or that
        a checklist which was not handed over is not the baseline's."""
        before = replace(self._trial.conditions, inputs={})  # those were checked before any work
        found = differences(before, self._replies)
        refuse_differences(f"the comparison with {self._trial.baseline.path}", found)

    def _note(self, task: Task, execution: Execution) -> None:
        if usage := execution.result(task).response.usage:
            self._replies.judge_versions[self.name].update(usage.model_versions)
        for step in task.steps:
            is_new = step.backend.task == CHECKLIST and not step.decided
            if is_new and (output := execution.result(step).response.output):
                self._replies.add_checklist(task.sample.identity, output)

    def pairs(self) -> Pairs:
        baseline = self._trial.baseline.rows(self.name, self._trial.prompts)
        return Pairs.of(baseline, (self._outcome, self._score))

    def is_under(self, floor: float) -> bool:
        trial, rows = self._trial, (self._outcome, self._score)
        return bool(marks(floor, self.name, trial.baseline, trial.prompts, rows).under.any())


class Rounds:
    def __init__(self, trial: PreparedGate) -> None:
        self.tasks_saved = 0  # those that no tool was asked
        self.saved = total([])  # their calls, as a dry run estimates them
        self._trial, self._plan = trial, trial.prepared.plan
        self._tallies = [Tally(trial, name) for name in trial.prepared.job.metrics]
        self._open = [t for t in self._tallies if t.name in trial.rules or t.name in trial.floors]
        self._rules = dict(trial.rules)  # of the margins that are not settled
        self._regressed = False

    def __call__(self, execution: Execution, pool: Pool, progress: Progress) -> set[Task]:
        """Returns the tasks that were not reached."""
        self._open.sort(key=self._stage)
        self._settle(execution)
        while self._open and not self._regressed:
            tallies = list(next(groupby(self._open, self._stage))[1])
            tasks = [task for tally in tallies for task in tally.tasks(self._prompts(tallies))]
            execution.run(pool, progress, only=set(_with_steps(tasks)))
            self._settle(execution)
        unasked = [task for task in execution.unanswered() if not task.decided]
        self.tasks_saved = len(unasked)
        try:
            quotes = execution.quoter.quotes([t for t in unasked if t.backend.is_remote_judge], {})
            self.saved = total(quote.usage for quote in quotes.values())
        except InputError as error:  # the verdict stands without it
            warn(f"the calls saved are not counted, since {error}")
            self.saved = Usage()
        # A result beyond a gap is dropped too: cached rows and skips are no random sample, and
        # would tilt the folder's means.
        beyond = {task for tally in self._tallies for task in tally.tasks()}
        return beyond | {task for task in self._plan.tasks if not execution.is_answered(task)}

    def _settle(self, execution: Execution) -> None:
        for tally in self._tallies:
            tally.advance(execution)
        for tally in list(self._open):
            tally.check_replies()
            self._settle_margin(tally)
            self._check_floor(tally)
            # Any clip that is left could be the one under a floor.
            if tally.is_whole or not (
                tally.name in self._rules or tally.name in self._trial.floors
            ):
                self._open.remove(tally)

    def _settle_margin(self, tally: Tally) -> None:
        pairs, rule = tally.pairs(), self._rules.get(tally.name)
        if rule and (tally.is_whole or find_stop(pairs, rule)):
            found = judge_in_order(pairs, rule)
            say(f"{tally.name}: {found.verdict}, after {found.prompts} of {pairs.prompts}")
            del self._rules[tally.name]
            self._regressed |= found.verdict == Verdict.REGRESSION

    def _check_floor(self, tally: Tally) -> None:
        if (floor := self._trial.floors.get(tally.name)) and tally.is_under(floor):
            say(f"{tally.name}: a clip is under the floor of {floor:g}")
            self._regressed = True

    def _backends(self, tally: Tally) -> list[ReadyBackend]:
        """Of the metric, and of the steps that were not handed over."""
        backends, supplied = self._plan.backends, self._trial.prepared.job.supplied
        steps = [step for step in backends[tally.name].metric.steps if step not in supplied]
        return [backends[name] for name in (tally.name, *steps) if name in backends]

    def _stage(self, tally: Tally) -> Stage:
        backends = self._backends(tally)
        local = {
            backend.program.name: max(backend.program.spec.memory_gb, backend.weights_gb)
            for backend in backends
            if backend.program and not backend.is_remote_judge
        }
        is_paid = any(backend.is_remote_judge for backend in backends)
        return Stage(is_paid, not local, sum(local.values()), tuple(sorted(local)))

    def _prompts(self, tallies: Sequence[Tally]) -> int:
        """For one round: few, but enough to keep the workers or the judge's lines busy."""
        prepared, program = self._trial.prepared, self._backends(tallies[0])[0].program
        if program is None or self._stage(tallies[0]).is_paid:
            busy = (prepared.job.settings.judge_concurrency or 0) // len(tallies)
        else:
            capacity, spec = prepared.machine.capacity, program.spec
            gpus = len(capacity.gpus) if spec.gpu_memory_gb else 0
            workers = capacity.workers or gpus or capacity.cores // max(1, spec.threads)
            busy = workers * TASKS_WORTH_A_WORKER
        return max(LEAST_PROMPTS_A_ROUND, busy)


def _with_steps(tasks: Sequence[Task]) -> Iterator[Task]:
    for task in tasks:
        yield task
        yield from _with_steps(task.steps)


def _by_prompt(trial: PreparedGate, name: str) -> list[list[Task]]:
    """Each prompt's tasks, in the order of their seeds."""
    plan, prompt_of = trial.prepared.plan, trial.baseline.prompt_of
    tasks: dict[str, list[Task]] = {prompt: [] for prompt in trial.prompts}
    for task in sorted(filter(None, plan.rows[name]), key=lambda t: seed_order(t.sample.identity)):
        tasks[prompt_of[task.sample.sample_id]].append(task)
    return list(tasks.values())
