"""Scores a few prompts at a time, cheap metrics first, until the verdict is settled."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from metric_tools.judge.replay import Replay
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.prices import total
from multiref_compass.console import say
from multiref_compass.cost.estimate import estimate
from multiref_compass.engine.execution import Execution
from multiref_compass.engine.progress import Progress
from multiref_compass.gate.preparation import PreparedGate
from multiref_compass.gate.tally import Tally
from multiref_compass.gate.verdict import Verdict, find_stop, judge_in_order
from multiref_compass.planning.planner import Task
from multiref_compass.workers.pool import TASKS_WORTH_A_WORKER, Pool

LEAST_PROMPTS_A_ROUND = 8


class Stage(NamedTuple):
    """Metrics that use the same models are scored together, and before the next models are
    loaded, so that none is loaded twice on a machine that cannot hold all. Lower goes first."""

    is_paid: bool
    is_all_paid: bool  # these ask the judge most
    memory_gb: float  # stands for a model's time too
    programs: tuple[str, ...]


class Rounds:
    def __init__(self, trial: PreparedGate) -> None:
        self.tasks_saved = 0  # those that no tool was asked
        self.saved = total([])  # their calls, as a dry run estimates them
        self._trial, self._plan = trial, trial.prepared.plan
        self._tallies = [Tally(trial, name) for name in trial.prepared.job.metrics]
        self._open = [tally for tally in self._tallies if tally.name in trial.rules]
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
        self.saved = total(estimate(t, Replay()) for t in unasked if t.backend.is_remote_judge)
        # A result beyond a gap is dropped too: cached rows and skips are no random sample, and
        # would tilt the folder's means.
        beyond = {task for tally in self._tallies for task in tally.tasks()}
        return beyond | {task for task in self._plan.tasks if not execution.is_answered(task)}

    def _settle(self, execution: Execution) -> None:
        for tally in self._tallies:
            tally.advance(execution)
        for tally in list(self._open):
            tally.check_judge()
            pairs, rule = tally.pairs(), self._trial.rules[tally.name]
            if tally.is_whole or find_stop(pairs, rule):
                found = judge_in_order(pairs, rule)
                say(f"{tally.name}: {found.verdict}, after {found.prompts} of {pairs.prompts}")
                self._open.remove(tally)
                self._regressed |= found.verdict == Verdict.REGRESSION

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
