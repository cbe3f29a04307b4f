"""The baseline or the candidate, and what the two must have in common."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from multiref_compass.errors import InputError
from multiref_compass.gate.inputs import other_references
from multiref_compass.manifest.sample import Identity, Sample
from multiref_compass.planning.shortfall import (
    Debts,
    charged_records,
    charged_scores,
    debts_under,
    terms_of,
)
from multiref_compass.runs.differences import differences, mixed_judge_versions, refuse_differences
from multiref_compass.runs.folder import Run
from multiref_compass.runs.grid import Place, Scores, seed_order
from multiref_compass.runs.reader import read_scores
from multiref_compass.runs.record import Record
from multiref_compass.stats.candidate_rows import Rows
from multiref_compass.stats.values import Mask, Outcome


@dataclass(frozen=True)
class Side:
    """One model of a run or a table."""

    scores: Scores
    model: str
    baseline: "Side | None" = None  # for a candidate: it says which ids are one prompt
    debts: Debts = field(default_factory=dict)  # of its clips that are far shorter than those

    def against(self, baseline: "Side") -> "Side":
        """The baseline sets the terms: longer clips than its own buy a candidate nothing."""
        debts = debts_under(terms_of(baseline.scores, baseline.model), self.scores, self.model)
        return Side(charged_scores(self.scores, debts), self.model, baseline, debts)

    @property
    def path(self) -> Path:
        return self.scores.source.path

    @property
    def run(self) -> Run | None:
        return Run(self.path, self.scores.config) if self.scores.config else None

    @cached_property
    def prompt_of(self) -> dict[str, str]:
        """By sample id, for the ids of the prompts that the model has a row for."""
        return {name: p for name, p in self._grouping.items() if p in self._places}

    @cached_property
    def prompts(self) -> list[str]:
        """Those for which the model has a row."""
        return list(self._places)

    def rows(self, name: str, prompts: Sequence[str]) -> Rows:
        """One metric's rows on these prompts, which the run may lack."""
        metric = self.scores.metrics[name]
        shape = len(prompts), max(map(len, self._places.values()), default=1)
        outcome, score = np.full(shape, Outcome.ABSENT, np.int8), np.full(shape, np.nan)
        for number, prompt in enumerate(prompts):
            for seed, place in enumerate(self._places.get(prompt, ())):
                outcome[number, seed] = metric.row_outcome[place]
                score[number, seed] = metric.row_score[place]
        return outcome, score

    def not_entered(self, name: str, prompts: Sequence[str]) -> Mask:
        marked = self.scores.metrics[name].not_entered
        return np.array([p in self._places and marked[self._places[p][0][:2]] for p in prompts])

    def records(self, name: str) -> dict[Identity, Record]:
        """Reads the source again, for the text that the scores lack."""
        records = charged_records(self.path, self.debts)
        return {r.identity: r for r in records if (r.metric, r.model_name) == (name, self.model)}

    @cached_property
    def samples(self) -> list[Sample]:
        """Empty for a table, which holds no hashes of files and no columns of the user's."""
        return [s for s in self.run.samples() if s.model_name == self.model] if self.run else []

    def judge_versions(self, name: str, prompt: str) -> set[str]:
        versions = self.scores.metrics[name].row_version
        return {versions[place] for place in self._places.get(prompt, ())} - {""}

    @cached_property
    def _grouping(self) -> dict[str, str]:
        """An id that only the candidate has is a prompt of its own, and is not compared."""
        if self.baseline is None:
            return self.scores.prompt_of
        return {name: name for name in self.scores.prompt_of} | self.baseline.prompt_of

    @cached_property
    def identities(self) -> dict[str, list[Identity]]:
        """By prompt, in the order of the seeds."""
        rows = defaultdict(list)
        for row in self.scores.places:
            if row[1] == self.model:
                rows[self._grouping[row[0]]].append(row)
        return {prompt: sorted(own, key=seed_order) for prompt, own in rows.items()}

    @cached_property
    def _places(self) -> dict[str, list[Place]]:
        places = self.scores.places
        return {prompt: [places[row] for row in own] for prompt, own in self.identities.items()}


def open_side(path: Path, model: str | None, flag: str) -> Side:
    scores = read_scores(path)
    return Side(scores, one_model(path, scores.models, model, flag))


def one_model(source: Path, models: Sequence[str], named: str | None, flag: str) -> str:
    if named is None and len(models) == 1:
        return models[0]
    if named is None or named not in models:
        known = ", ".join(map(repr, models))
        raise InputError(f"{source} has the models {known}; name one of them with {flag}")
    return named


def open_baseline(path: Path, model: str | None) -> Side:
    side = open_side(path, model, "--baseline-model")
    if side.scores.stopped_early:
        cure = f":\n  {side.run.how_to_complete()}" if side.run else " with evaluate"
        raise InputError(f"{path} stopped early, so it is no baseline; complete it first{cure}")
    return side


def check_comparable(old: Side, new: Side, metrics: Sequence[str]) -> None:
    """Raises an error that lists every difference."""
    if not old.prompt_of.keys() & new.scores.prompt_of.keys():
        raise InputError(f"{old.path} and {new.path} share no sample_id")
    found = differences(*(side.scores.conditions(side.model, metrics) for side in (old, new)))
    # Each may span two versions of the judge, if every prompt had the same one on both sides.
    for name in () if found else metrics:
        versions = {p: [side.judge_versions(name, p) for side in (old, new)] for p in old.prompts}
        if mixed := [p for p, (one, two) in versions.items() if one and two and len(one | two) > 1]:
            found.append(mixed_judge_versions(name, mixed))
    found += other_references(old.samples, new.samples)
    infos = {name: old.scores.metrics[name].info for name in metrics}
    refuse_differences(f"the comparison of {old.path} with {new.path}", found, infos)
