"""A run's results as arrays of models by prompts: all that statistics need, and no text."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import InputError
from multiref_compass.manifest import asking
from multiref_compass.manifest.sample import Identity, Sample, by_name
from multiref_compass.runs.judge_versions import Versions, other_versions, version_text
from multiref_compass.runs.provenance import Conditions
from multiref_compass.runs.record import Length, Record, RunConfig
from multiref_compass.runs.remarks import STOPPED_EARLY, Noticed
from multiref_compass.stats.intervals import Floats, mean
from multiref_compass.stats.values import ERRORS, Mask, Outcome, Outcomes, seed_means

JUDGE_SD = "judge_sd"  # in `details` when the judge was asked several times
# Tables carry this sentence, so a CSV-only folder is still known to be indicative.
INDICATIVE = "Indicative only: left out of group scores and the gate."

Place = tuple[int, int, int]  # model, prompt, seed

_SKIPS = {
    Code.OUTPUT_MISSING: Outcome.OUTPUT_MISSING,
    Code.NOT_ENTERED: Outcome.OUTPUT_MISSING,  # so that it dodges no gate; only ranks differ
    Code.NOT_COVERED: Outcome.NOT_COVERED,
    Code.NOT_REACHED: Outcome.NOT_REACHED,
}


@dataclass(frozen=True)
class Source:
    """Scores in any of their stored forms, told in the terms of a run folder."""

    path: Path
    infos: Mapping[str, MetricInfo]  # of its metrics, in order
    samples: Callable[[], Iterable[Sample]] = list
    records: Callable[[], Iterable[Record]] = list  # those of one metric stand together
    conditions: Callable[[], Mapping[str, Conditions]] = dict  # by model
    caveats: tuple[str, ...] = ()
    config: RunConfig | None = None  # only a run folder has one
    prompt_key: Callable[[Sample], str] = asking.prompt_key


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
    row_version: Versions  # of the judge
    not_entered: Mask  # models by prompts
    has_lengths: bool  # whether any of its records gives its clip's

    @cached_property
    def score(self) -> Floats:
        return seed_means(self.row_score)

    @cached_property
    def outcome(self) -> Outcomes:
        """SCORED where any seed is; otherwise the first seed's, with every error as ERROR."""
        first = self.row_outcome[..., 0]
        unscored = np.where(first == Outcome.BAD_MEDIA, Outcome.ERROR, first)
        return np.where(np.isfinite(self.score), Outcome.SCORED, unscored).astype(np.int8)

    @cached_property
    def had_work(self) -> bool:
        return bool(np.isin(self.row_outcome, (Outcome.SCORED, *ERRORS)).any())


@dataclass(frozen=True)
class Scores:
    source: Source  # without its rows, which take room
    models: tuple[str, ...]  # by name
    prompts: tuple[str, ...]  # as they first appear, each by the least of its sample ids
    boards: tuple[str, ...]  # of each prompt; empty where it has none
    metrics: dict[str, MetricScores]
    places: Mapping[Identity, Place]  # of each row, in the `row_` arrays
    keys: Mapping[str, str]  # by sample id: its `prompt_key`, where that is known
    lengths: Mapping[Identity, Length] = field(default_factory=dict)  # older releases kept none

    @cached_property
    def prompt_of(self) -> dict[str, str]:
        """By sample id. Ids that ask for the same thing are seeds of one prompt."""
        return {row[0]: self.prompts[place[1]] for row, place in self.places.items()}

    @property
    def stopped_early(self) -> bool:
        return any((m.row_outcome == Outcome.NOT_REACHED).any() for m in self.metrics.values())

    @property
    def config(self) -> RunConfig | None:
        return self.source.config

    @property
    def caveats(self) -> tuple[str, ...]:
        return (*self.source.caveats, *[STOPPED_EARLY] * self.stopped_early)

    def chosen(self, metrics: Sequence[str]) -> list[str]:
        """Those that the user named, or else all."""
        if unknown := [name for name in metrics if name not in self.metrics]:
            known = ", ".join(self.metrics)
            raise InputError(f"{self.source.path} has no metric {unknown[0]!r}; it has {known}")
        return list(dict.fromkeys(metrics or self.metrics))

    def conditions(self, model: str, metrics: Iterable[str], name: str = "") -> Conditions:
        own, infos = self.source.conditions()[model], {m: self.metrics[m].info for m in metrics}
        idle = {t for t in own.idle if t not in infos or not self.metrics[t].had_work}
        return replace(own, name=name, idle=idle).for_metrics(infos)


class Row(NamedTuple):
    sample_id: str
    model_name: str
    seed: str
    board: str
    video_path: str
    key: str = ""  # its `prompt_key`


class Grid:
    """Gives each row its place in the arrays."""

    def __init__(self, rows: Iterable[Row]) -> None:
        boards: dict[str, str] = {}
        identities: dict[Identity, None] = {}
        self._keys: dict[str, str] = {}
        for row in rows:
            identities[row.sample_id, row.model_name, row.seed] = None
            boards[row.sample_id] = boards.get(row.sample_id) or row.board
            if row.key:
                self._keys.setdefault(row.sample_id, row.key)
        least = {self._keys[name]: name for name in sorted(self._keys, key=by_name, reverse=True)}
        prompt_of = {name: least.get(self._keys.get(name, ""), name) for name in boards}
        self._boards = {prompt_of[name]: board for name, board in boards.items()}
        seeds: dict[tuple[str, str], list[Identity]] = defaultdict(list)
        for identity in identities:
            seeds[prompt_of[identity[0]], identity[1]].append(identity)
        self.models = tuple(sorted({model for _, model in seeds}, key=by_name))
        models = {name: place for place, name in enumerate(self.models)}
        prompts = {name: place for place, name in enumerate(self._boards)}
        self.places: dict[Identity, Place] = {
            identity: (models[model], prompts[prompt], place)
            for (prompt, model), own in seeds.items()
            for place, identity in enumerate(sorted(own, key=seed_order) if len(own) > 1 else own)
        }
        self.shape = len(models), len(prompts), max(map(len, seeds.values()), default=1)

    def fill(self, info: MetricInfo, records: Iterable[Record]) -> MetricScores:
        shape = self.shape
        outcome = np.full(shape, Outcome.ABSENT, np.int8)
        score, raw_score = np.full(shape, np.nan), np.full(shape, np.nan)
        columns = {key: np.full(shape, np.nan) for key in [*info.columns, JUDGE_SD]}
        noticed = {model: Noticed() for model in self.models}
        not_entered, timed = np.zeros(shape[:2], bool), False
        for record in records:
            noticed[record.model_name].add(record)
            place, timed = self.places[record.identity], timed or record.length is not None
            outcome[place] = int(outcome_of(record.status, record.code))  # an enum is slow here
            if record.status == "scored":
                score[place] = record.score
                raw_score[place] = _number(record.raw_score)
                for key, column in columns.items():
                    column[place] = _number(record.details.get(key))
            elif record.code == Code.NOT_ENTERED:
                not_entered[place[:2]] = True
        if JUDGE_SD not in info.columns and np.isnan(columns[JUDGE_SD]).all():
            del columns[JUDGE_SD]
        means = {key: seed_means(column) for key, column in columns.items()}
        versions = np.full(shape, "", object)
        raw = seed_means(raw_score)
        return MetricScores(info, outcome, score, raw, means, noticed, versions, not_entered, timed)

    def with_versions(
        self, metric: MetricScores, of_row: Callable[[Identity], Iterable[str]]
    ) -> MetricScores:
        versions = np.full(self.shape, "", object)
        for row, place in self.places.items():
            versions[place] = version_text(of_row(row))
        return replace(metric, row_version=np.where(np.isnan(metric.row_score), "", versions))

    def scores(self, source: Source, metrics: Mapping[str, MetricScores]) -> Scores:
        prompts, boards = tuple(self._boards), tuple(self._boards.values())
        bare = replace(source, samples=list, records=list, conditions=cache(source.conditions))
        return Scores(bare, self.models, prompts, boards, dict(metrics), self.places, self._keys)


def seed_order(row: Identity) -> tuple[object, object]:
    """A sort key for one model's rows on one prompt."""
    return by_name(row[0]), by_name(row[2])


def comparable_rows(
    outcome: Outcomes, score: Floats, versions: Versions
) -> tuple[Outcomes, Floats]:
    """A row that another version of the judge scored than the rest of its prompt is unknown."""
    other = other_versions(versions)
    return np.where(other, np.int8(Outcome.ERROR), outcome), np.where(other, np.nan, score)


def raw_mean(
    parts: Sequence[tuple[MetricScores, int]], prompts: Mask | slice = slice(None)
) -> float | None:
    """Each part has a model's place. An error rate is pooled, as papers do: all errors over all
    words."""
    if not (pooled := parts[0][0].info.raw_pooled):
        return mean(np.concatenate([metric.raw_score[m, prompts] for metric, m in parts]))
    part, whole = (
        mean(np.concatenate([metric.columns[key][m, prompts] for metric, m in parts]))
        for key in pooled
    )
    return part / whole if part is not None and whole else None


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
