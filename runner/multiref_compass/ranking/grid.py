"""A run's results as arrays of models by prompts: all that statistics need, and no text."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code
from multiref_compass.ranking.order import by_name
from multiref_compass.ranking.remarks import Noticed
from multiref_compass.ranking.statistics import Floats
from multiref_compass.runs.record import MetricInfo, Record, RunConfig

JUDGE_SD = "judge_sd"  # in `details` when the judge was asked several times
# Tables carry this sentence, so a CSV-only folder is still known to be indicative.
INDICATIVE = "Indicative only: left out of group scores and the gate."


class Outcome(IntEnum):
    ABSENT = 0  # the manifest has no such row
    SCORED = 1
    ERROR = 2
    OUTPUT_MISSING = 3
    NOT_COVERED = 4
    NOT_APPLICABLE = 5  # also a skip that gives no code


_SKIPS = {Code.OUTPUT_MISSING: Outcome.OUTPUT_MISSING, Code.NOT_COVERED: Outcome.NOT_COVERED}


@dataclass(frozen=True)
class MetricScores:
    """Each array is models by prompts. A number is NaN unless the row is scored and has it."""

    info: MetricInfo
    outcome: NDArray[np.int8]
    score: Floats
    raw_score: Floats
    columns: dict[str, Floats]  # `info.columns`, then judge_sd if any row has it
    noticed: dict[str, Noticed]  # by model


@dataclass(frozen=True)
class Scores:
    config: RunConfig | None  # None for a CSV-only folder, whose provenance is unknown
    models: tuple[str, ...]  # by name
    prompts: tuple[str, ...]  # sample ids, as they first appear
    boards: tuple[str, ...]  # of each prompt; empty where it has none
    metrics: dict[str, MetricScores]


class Row(NamedTuple):
    sample_id: str
    model_name: str
    board: str
    video_path: str


class Grid:
    """Gives each model and prompt its place in the arrays."""

    def __init__(self, rows: Iterable[Row]) -> None:
        models: set[str] = set()
        self._boards: dict[str, str] = {}
        for row in rows:
            models.add(row.model_name)
            self._boards[row.sample_id] = self._boards.get(row.sample_id) or row.board
        self._models = {name: place for place, name in enumerate(sorted(models, key=by_name))}
        self._prompts = {name: place for place, name in enumerate(self._boards)}

    def fill(self, info: MetricInfo, records: Iterable[Record]) -> MetricScores:
        shape = (len(self._models), len(self._prompts))
        outcome = np.full(shape, Outcome.ABSENT, np.int8)
        score, raw_score = np.full(shape, np.nan), np.full(shape, np.nan)
        columns = {key: np.full(shape, np.nan) for key in [*info.columns, JUDGE_SD]}
        noticed = {model: Noticed() for model in self._models}
        for record in records:
            noticed[record.model_name].add(record)
            place = self._models[record.model_name], self._prompts[record.sample_id]
            outcome[place] = int(_outcome(record))  # NumPy is slow to take an enum
            if record.status == "scored":
                score[place] = record.score
                raw_score[place] = _number(record.raw_score)
                for key, column in columns.items():
                    column[place] = _number(record.details.get(key))
        if JUDGE_SD not in info.columns and np.isnan(columns[JUDGE_SD]).all():
            del columns[JUDGE_SD]
        return MetricScores(info, outcome, score, raw_score, columns, noticed)

    def scores(self, config: RunConfig | None, metrics: Mapping[str, MetricScores]) -> Scores:
        boards = tuple(self._boards.values())
        ordered = {name: metrics[name] for name in (config.metrics if config else metrics)}
        return Scores(config, tuple(self._models), tuple(self._prompts), boards, ordered)


def is_score(value: float | None) -> bool:
    return value is not None and LOWEST_SCORE <= value <= HIGHEST_SCORE


def _outcome(record: Record) -> Outcome:
    if record.status == "skipped":
        return _SKIPS.get(record.code or Code.NOT_APPLICABLE, Outcome.NOT_APPLICABLE)
    return Outcome.SCORED if record.status == "scored" else Outcome.ERROR


def _number(value: object) -> float:
    """A user's tool may put anything in `details`."""
    if isinstance(value, (int, float)) and abs(value) <= sys.float_info.max:
        return value
    return np.nan
