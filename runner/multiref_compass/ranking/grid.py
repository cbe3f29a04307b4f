"""A run's results as arrays of models by prompts: all that statistics need, and no text."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code
from multiref_compass.manifest.sample import Identity
from multiref_compass.ranking.order import by_name
from multiref_compass.ranking.remarks import Noticed
from multiref_compass.ranking.statistics import Floats
from multiref_compass.ranking.values import Outcome as Outcome
from multiref_compass.ranking.values import Outcomes, seed_means
from multiref_compass.runs.record import MetricInfo, Record, RunConfig

JUDGE_SD = "judge_sd"  # in `details` when the judge was asked several times
# Tables carry this sentence, so a CSV-only folder is still known to be indicative.
INDICATIVE = "Indicative only: left out of group scores and the gate."

Place = tuple[int, int, int]  # model, prompt, seed

_SKIPS = {
    Code.OUTPUT_MISSING: Outcome.OUTPUT_MISSING,
    Code.NOT_COVERED: Outcome.NOT_COVERED,
    Code.NOT_REACHED: Outcome.NOT_REACHED,
}


@dataclass(frozen=True)
class MetricScores:
    """A number is NaN unless a scored row has it.

    The `row_` arrays are models by prompts by seeds: a model's rows on a prompt come first, in the
    order of their seeds, and the rest is ABSENT. The others are means over the seeds.
    """

    info: MetricInfo
    row_outcome: Outcomes
    row_score: Floats
    raw_score: Floats
    columns: dict[str, Floats]  # `info.columns`, then judge_sd if any row has it
    noticed: dict[str, Noticed]  # by model

    @cached_property
    def score(self) -> Floats:
        return seed_means(self.row_score)

    @cached_property
    def outcome(self) -> Outcomes:
        """SCORED where any seed is; otherwise the first seed's, with every error as ERROR."""
        first = self.row_outcome[..., 0]
        unscored = np.where(first == Outcome.BAD_MEDIA, Outcome.ERROR, first)
        return np.where(np.isfinite(self.score), Outcome.SCORED, unscored).astype(np.int8)


@dataclass(frozen=True)
class Scores:
    config: RunConfig | None  # None for a CSV-only folder, whose provenance is unknown
    models: tuple[str, ...]  # by name
    prompts: tuple[str, ...]  # sample ids, as they first appear
    boards: tuple[str, ...]  # of each prompt; empty where it has none
    metrics: dict[str, MetricScores]
    places: Mapping[Identity, Place]  # of each row, in the `row_` arrays

    @property
    def stopped_early(self) -> bool:
        return any((m.row_outcome == Outcome.NOT_REACHED).any() for m in self.metrics.values())


class Row(NamedTuple):
    sample_id: str
    model_name: str
    seed: str
    board: str
    video_path: str


class Grid:
    """Gives each row its place in the arrays."""

    def __init__(self, rows: Iterable[Row]) -> None:
        seeds: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._boards: dict[str, str] = {}
        for row in rows:
            seeds[row.sample_id, row.model_name].add(row.seed)
            self._boards[row.sample_id] = self._boards.get(row.sample_id) or row.board
        self._models = tuple(sorted({model for _, model in seeds}, key=by_name))
        models = {name: place for place, name in enumerate(self._models)}
        prompts = {name: place for place, name in enumerate(self._boards)}
        self.places: dict[Identity, Place] = {
            (prompt, model, seed): (models[model], prompts[prompt], place)
            for (prompt, model), own in seeds.items()
            for place, seed in enumerate(sorted(own, key=by_name) if len(own) > 1 else own)
        }
        self._shape = len(models), len(prompts), max(map(len, seeds.values()), default=1)

    def fill(self, info: MetricInfo, records: Iterable[Record]) -> MetricScores:
        shape = self._shape
        outcome = np.full(shape, Outcome.ABSENT, np.int8)
        score, raw_score = np.full(shape, np.nan), np.full(shape, np.nan)
        columns = {key: np.full(shape, np.nan) for key in [*info.columns, JUDGE_SD]}
        noticed = {model: Noticed() for model in self._models}
        for record in records:
            noticed[record.model_name].add(record)
            place = self.places[record.identity]
            outcome[place] = int(outcome_of(record.status, record.code))  # an enum is slow here
            if record.status == "scored":
                score[place] = record.score
                raw_score[place] = _number(record.raw_score)
                for key, column in columns.items():
                    column[place] = _number(record.details.get(key))
        if JUDGE_SD not in info.columns and np.isnan(columns[JUDGE_SD]).all():
            del columns[JUDGE_SD]
        means = {key: seed_means(column) for key, column in columns.items()}
        return MetricScores(info, outcome, score, seed_means(raw_score), means, noticed)

    def scores(self, config: RunConfig | None, metrics: Mapping[str, MetricScores]) -> Scores:
        boards = tuple(self._boards.values())
        ordered = {name: metrics[name] for name in (config.metrics if config else metrics)}
        return Scores(config, self._models, tuple(self._boards), boards, ordered, self.places)


def is_score(value: float | None) -> bool:
    return value is not None and LOWEST_SCORE <= value <= HIGHEST_SCORE


def outcome_of(status: str, code: Code | None) -> Outcome:
    if status == "scored":
        return Outcome.SCORED
    if status == "skipped":
        return _SKIPS.get(code or Code.NOT_APPLICABLE, Outcome.NOT_APPLICABLE)
    return Outcome.BAD_MEDIA if code == Code.BAD_MEDIA else Outcome.ERROR


def _number(value: object) -> float:
    """A user's tool may put anything in `details`."""
    if isinstance(value, (int, float)) and abs(value) <= sys.float_info.max:
        return value
    return np.nan
