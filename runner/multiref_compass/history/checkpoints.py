"""Gathers, names and orders the checkpoints of a history."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import InputError, did_you_mean, require_utf8, some
from multiref_compass.history.training_order import UnknownOrderError, training_order
from multiref_compass.manifest.sample import Identity, describe
from multiref_compass.planning.shortfall import Shortfall, charged_scores, debts_under, terms_of
from multiref_compass.runs.differences import Difference, differences, refuse_differences
from multiref_compass.runs.grid import Grid, MetricScores, Row, Scores
from multiref_compass.runs.judge_versions import Versions
from multiref_compass.runs.provenance import Conditions
from multiref_compass.runs.reader import read_scores
from multiref_compass.stats.intervals import Floats
from multiref_compass.stats.values import Outcome, Outcomes


@dataclass(frozen=True, eq=False)
class Part:
    """One model of one source."""

    scores: Scores
    model: str

    @cached_property
    def rows(self) -> list[Identity]:
        return [row for row in self.scores.places if row[1] == self.model]

    def conditions(self, metrics: Sequence[str], name: str) -> Conditions:
        """A metric on which it has no score leaves a gap in the curve, however that came."""
        place, own = self.scores.models.index(self.model), self.scores.metrics
        scored = [m for m in metrics if m in own and np.isfinite(own[m].score[place]).any()]
        return self.scores.conditions(self.model, scored, name)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    name: str
    parts: Sequence[Part]  # several where each process of a training saved a table

    @cached_property
    def ids(self) -> set[str]:
        return {row[0] for part in self.parts for row in part.rows}

    def metrics(self, name: str) -> list[tuple[Part, MetricScores]]:
        found = ((part, part.scores.metrics.get(name)) for part in self.parts)
        return [(part, metric) for part, metric in found if metric]


class SideBySide:
    """The checkpoints' rows, as if one run had held them as its models."""

    def __init__(self, checkpoints: Sequence[Checkpoint]) -> None:
        parts = [(str(n), part) for n, c in enumerate(checkpoints) for part in c.parts]
        grid = Grid(
            Row(prompt, number, seed, "", "", part.scores.keys.get(prompt, ""))
            for number, part in parts
            for prompt, _, seed in part.rows
        )
        self._shape = grid.shape
        self.column = {row[0]: place[1] for row, place in grid.places.items()}  # by sample id
        self._moves = [
            (
                part,
                tuple(np.transpose([part.scores.places[row] for row in part.rows])),
                tuple(np.transpose([grid.places[p, number, seed] for p, _, seed in part.rows])),
            )
            for number, part in parts
        ]
        self.has_row = np.zeros(grid.shape, bool)
        for _, _, there in self._moves:
            self.has_row[there] = True

    def rows(self, name: str) -> tuple[Outcomes, Floats, Versions]:
        """Checkpoints by prompts by seeds. A row whose table lacks the metric is not covered."""
        outcome = np.where(self.has_row, Outcome.NOT_COVERED, Outcome.ABSENT).astype(np.int8)
        score, versions = np.full(self._shape, np.nan), np.full(self._shape, "", object)
        for part, here, there in self._moves:
            if metric := part.scores.metrics.get(name):
                outcome[there], score[there] = metric.row_outcome[here], metric.row_score[here]
                versions[there] = metric.row_version[here]
        return outcome, score, versions

    def numbers(self, of_row: Callable[[Part, Identity], float]) -> Floats:
        """Checkpoints by prompts by seeds, with NaN where there is no row."""
        found = np.full(self._shape, np.nan)
        for part, _, there in self._moves:
            found[there] = [of_row(part, row) for row in part.rows]
        return found


def read_checkpoints(
    paths: Sequence[Path], models: Sequence[str] = (), order: Sequence[str] = ()
) -> list[Checkpoint]:
    """In the order of training."""
    sources = [read_scores(path) for path in {path.resolve(): path for path in paths}.values()]
    known = [model for source in sources for model in source.models]
    for model in models:
        if model not in known:
            raise InputError(
                f"--models: no run has the model '{model}'{did_you_mean(model, known)}"
            )
    parts = [Part(s, m) for s in sources for m in s.models if not models or m in models]
    groups = _gathered(parts)
    namings = _namings(groups)
    names, places = _as_given(namings, order) if order else _as_named(namings)
    for name in names:
        require_utf8(name)
    charged = _held_to_lengths([groups[place] for place in places])
    return [Checkpoint(names[place], parts) for place, parts in zip(places, charged, strict=True)]


def _held_to_lengths(groups: Sequence[Sequence[Part]]) -> list[list[Part]]:
    """Each checkpoint is held to the strictest terms that an earlier one has set on a prompt."""
    sources = {part.scores.source.path: part.scores for group in groups for part in group}
    debts: dict[Path, dict[Identity, Shortfall]] = {path: {} for path in sources}
    terms: dict[str, float] = {}
    for group in groups:
        for part in group:
            debts[part.scores.source.path].update(debts_under(terms, part.scores, part.model))
        for part in group:
            own = terms_of(part.scores, part.model)
            terms |= {name: max(owed, terms.get(name, 0)) for name, owed in own.items()}
    charged = {path: charged_scores(scores, debts[path]) for path, scores in sources.items()}
    return [[Part(charged[p.scores.source.path], p.model) for p in group] for group in groups]


def check_alike(checkpoints: Sequence[Checkpoint], metrics: Mapping[str, MetricInfo]) -> None:
    """Raises an error that lists every difference."""
    found = differences(
        *(p.conditions(list(metrics), c.name) for c in checkpoints for p in c.parts)
    )
    pairs = combinations(checkpoints, 2)
    if apart := [f"{a.name} and {b.name}" for a, b in pairs if a.ids.isdisjoint(b.ids)]:
        cures = [
            "Give a prompt's clips the same sample_id, or file name, at every checkpoint.",
            "If several processes scored one checkpoint, give all its rows one model_name.",
        ]
        found.append(Difference("", f"no sample_id is shared by {some(apart)}", cures))
    refuse_differences("the history", found, metrics)


def _gathered(parts: Sequence[Part]) -> list[list[Part]]:
    """Parts with one model_name are one checkpoint, unless they score the same rows again."""
    by_model: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        by_model[part.model].append(part)
    groups = []
    for model, own in by_model.items():
        results = [_results(part) for part in own] if len(own) > 1 else []
        # A sampler that pads its last batch repeats a few rows.
        again = {
            2 * len(one.keys() & other.keys()) > min(len(one), len(other))
            for one, other in combinations(results, 2)
        }
        if again == {True, False}:
            raise InputError(
                f"some tables of the model '{model}' hold the same prompts and some do not; give "
                "the tables of each checkpoint a model_name of their own"
            )
        if True in again or (len(by_model) == 1 and all(map(_is_whole_run, own))):
            groups += [[part] for part in own]
        else:
            _check_repeats(results)
            groups.append(own)
    return groups


def _results(part: Part) -> dict[tuple[str, Identity], float]:
    """By metric and row: the score, or 0."""
    places = [part.scores.places[row] for row in part.rows]
    return {
        (name, row): score
        for name, metric in part.scores.metrics.items()
        for row, score in zip(
            part.rows, np.nan_to_num(metric.row_score[*np.transpose(places)]).tolist(), strict=True
        )
    }


def _is_whole_run(part: Part) -> bool:
    config = part.scores.config
    return config is not None and not config.settings.get("shard")


def _check_repeats(results: Sequence[dict[tuple[str, Identity], float]]) -> None:
    first: dict[tuple[str, Identity], float] = {}
    for own in results:
        for (metric, row), score in own.items():
            if abs(first.setdefault((metric, row), score) - score) > 1e-6:
                raise InputError(
                    f"two tables give {describe(row)} unequal results on {metric}; if they are two "
                    "clips, give each a seed"
                )


def _namings(groups: Sequence[Sequence[Part]]) -> list[list[str]]:
    """By their paths, where each has one of its own; and by their models."""
    models = [group[0].model for group in groups]
    paths = [part.scores.source.path for group in groups for part in group]
    namings = [_distinct_parts(paths)] if len(groups) == len(set(paths)) == len(paths) > 1 else []
    namings.append(models)
    if usable := [names for names in namings if len(set(names)) == len(names)]:
        return usable
    [(name, times)] = Counter(namings[0]).most_common(1)
    raise InputError(
        f"{times} checkpoints would be named '{name}'; name each model after its "
        "checkpoint, or choose one model of each run with --models"
    )


def _as_given(namings: Sequence[list[str]], order: Sequence[str]) -> tuple[list[str], list[int]]:
    for names in namings:
        if sorted(names) == sorted(order):
            return names, list(map(names.index, order))
    raise InputError(f"--order must name each checkpoint once; they are {', '.join(namings[0])}")


def _as_named(namings: Sequence[list[str]]) -> tuple[list[str], list[int]]:
    found, reasons = [], []
    for names in namings:
        try:
            found.append((names, list(map(names.index, training_order(names)))))
        except UnknownOrderError as error:
            reasons.append(str(error))
    if found and found[0][1] == found[-1][1]:
        return found[0]
    reason = reasons[0] if reasons else "their paths give one, and their model names another"
    raise InputError(
        f"the order of the checkpoints is unknown: {reason}; list them from first to last with "
        f"--order. They are {', '.join(namings[0])}"
    )


def _distinct_parts(paths: Sequence[Path]) -> list[str]:
    """runs/step-1/eval and runs/step-2/eval are step-1 and step-2. Links keep their own names."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - it removes ".."
    parts = [(path.with_suffix("") if path.is_file() else path).parts for path in whole]
    for end in (0, -1):
        while min(map(len, parts)) > 1 and len({own[end] for own in parts}) == 1:
            parts = [own[:-1] if end else own[1:] for own in parts]
    return ["/".join(own) for own in parts]
