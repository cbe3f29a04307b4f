"""One metric's results so far, beside the baseline's, in the order of judgement."""

import numpy as np

from multiref_compass.engine.execution import Execution
from multiref_compass.errors import refuse
from multiref_compass.gate.preparation import PreparedGate
from multiref_compass.planning.planner import Task
from multiref_compass.runs.differences import other_versions
from multiref_compass.runs.grid import outcome_of, seed_order
from multiref_compass.stats.candidate_rows import Pairs
from multiref_compass.stats.values import Outcome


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
        self._versions: set[str] = set()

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
                response = execution.result(task).response
                self._outcome[self.reached, seed] = outcome_of(response.status, response.code)
                if response.status == "scored":
                    self._score[self.reached, seed] = response.score
                self._versions.update(response.usage.model_versions if response.usage else ())
            self.reached += 1

    def check_judge(self) -> None:
        """Only a reply tells that a server has changed the model behind a judge's name."""
        baseline = self._trial.baseline
        before = baseline.scores.metrics[self.name].info.model_versions
        problems = other_versions(self.name, before, sorted(self._versions))
        refuse(f"the comparison with {baseline.folder}", problems)

    def pairs(self) -> Pairs:
        baseline = self._trial.baseline.rows(self.name, self._trial.prompts)
        return Pairs.of(baseline, (self._outcome, self._score))


def _by_prompt(trial: PreparedGate, name: str) -> list[list[Task]]:
    """Each prompt's tasks, in the order of their seeds."""
    plan, prompt_of = trial.prepared.plan, trial.baseline.prompt_of
    tasks: dict[str, list[Task]] = {prompt: [] for prompt in trial.prompts}
    for task in sorted(filter(None, plan.rows[name]), key=lambda t: seed_order(t.sample.identity)):
        tasks[prompt_of[task.sample.sample_id]].append(task)
    return list(tasks.values())
