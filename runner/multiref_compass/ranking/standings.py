"""Every figure that the tables and the report show, computed once from a run's scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from multiref_compass.ranking.grid import MetricScores, Outcome, Scores
from multiref_compass.ranking.order import by_name
from multiref_compass.ranking.remarks import remarks
from multiref_compass.ranking.statistics import (
    ALPHA,
    Floats,
    Interval,
    holm,
    mean,
    mean_interval,
    paired_p_values,
    ranks,
)
from multiref_compass.runs.record import MetricInfo, RunConfig

GROUPS = ("basic_quality", "entity_fidelity", "audio_video_consistency", "instruction_following")
INTERRUPTED = "The run was interrupted: its unfinished rows count as errors."
STOPPED_EARLY = "The run stopped early: the rows that it did not reach have no score."
UNKNOWN_PROVENANCE = "Read from per_sample.csv files alone: the provenance is unknown."
# Among more ranked models, only each one's tests against the best and against the next are kept.
ALL_PAIRS_UP_TO = 30

Mask = NDArray[np.bool_]
_SKIPS = (Outcome.OUTPUT_MISSING, Outcome.NOT_COVERED, Outcome.NOT_APPLICABLE)
_ATTEMPTS = (Outcome.SCORED, Outcome.ERROR, Outcome.OUTPUT_MISSING)


@dataclass(frozen=True)
class Estimate:
    """A model's place on a metric or a group. Without a score, only `coverage` can be known."""

    mean: float | None
    interval: Interval | None
    coverage: float | None  # the scored share of the applicable prompts; None if none applies
    rank: int | None  # also None on an indicative metric


@dataclass(frozen=True)
class ModelStanding(Estimate):
    raw_mean: float | None
    scored: int
    failed: int
    skipped: int
    shared_mean: float | None  # over the prompts on which every ranked model is scored
    shared_interval: Interval | None
    shared_rank: int | None
    breakdown: dict[str, float | None]  # the mean of each of the metric's `columns`


@dataclass(frozen=True)
class PairTest:
    """Two models on the prompts that both have a score for. `first` is not ranked lower."""

    first: str
    second: str
    prompts: int
    difference: float | None  # first minus second; negative where these prompts reverse the ranks
    p_value: float  # corrected over all pairs of the metric

    @property
    def distinct(self) -> bool:
        return self.p_value < ALPHA


@dataclass(frozen=True)
class MetricStanding:
    info: MetricInfo
    models: dict[str, ModelStanding]  # best first; ties and then the unranked by name
    columns: tuple[str, ...]  # the keys of each model's `breakdown`
    applicable_prompts: int
    shared_prompts: int
    coverage_differs: bool  # the ranked models' means are over different prompts
    pairs: dict[tuple[str, str], PairTest]  # by (first, second); see ALL_PAIRS_UP_TO

    @property
    def ranked(self) -> list[str]:
        return [name for name, model in self.models.items() if model.rank is not None]

    @property
    def has_all_pairs(self) -> bool:
        return len(self.ranked) <= ALL_PAIRS_UP_TO


@dataclass(frozen=True)
class GroupStanding:
    metrics: tuple[str, ...]  # the same for every model; one that lacks any has no group score
    models: dict[str, Estimate]  # best first


@dataclass(frozen=True)
class Board:
    prompts: int
    metrics: dict[str, MetricStanding]  # by group in the order of GROUPS, then any others
    groups: dict[str, GroupStanding]  # those of GROUPS that have a metric to average


@dataclass(frozen=True)
class Standings:
    models: tuple[str, ...]  # by name
    overall: Board  # all prompts, each with the same weight
    boards: dict[str, Board]  # by name
    caveats: tuple[str, ...]  # sentences that every table repeats
    remarks: dict[str, list[str]]  # by metric: sentences for every table that shows it

    @property
    def notices(self) -> list[str]:
        """For a table of all the metrics."""
        return [*self.caveats, *(remark for said in self.remarks.values() for remark in said)]


def standings(scores: Scores) -> Standings:
    boards = np.array(scores.boards, dtype=object)
    names = sorted(set(boards) - {""}, key=by_name)
    return Standings(
        models=scores.models,
        overall=_board(scores, np.ones(len(boards), bool)),
        boards={name: _board(scores, boards == name) for name in names},
        caveats=caveats(scores.config, stopped_early=scores.stopped_early),
        remarks={name: remarks(name, m.info, m.noticed) for name, m in scores.metrics.items()},
    )


def caveats(config: RunConfig | None, *, stopped_early: bool = False) -> tuple[str, ...]:
    said = [UNKNOWN_PROVENANCE]
    if config is not None:
        said = [config.caveat, INTERRUPTED * (config.state == "interrupted")]
    return tuple(filter(None, [*said, STOPPED_EARLY * stopped_early]))


def _board(scores: Scores, chosen: Mask) -> Board:
    places = {group: place for place, group in enumerate(GROUPS)}
    ordered = sorted(scores.metrics.items(), key=lambda m: places.get(m[1].info.group, len(places)))
    metrics = {name: _metric(scores.models, metric, chosen) for name, metric in ordered}
    groups = {}
    for group in GROUPS:
        members = {
            name: metric
            for name, metric in metrics.items()
            if metric.info.group == group and not metric.info.indicative and metric.ranked
        }
        if members:
            groups[group] = _group(scores, members, chosen)
    return Board(int(chosen.sum()), metrics, groups)


def _metric(models: tuple[str, ...], metric: MetricScores, chosen: Mask) -> MetricStanding:
    outcome, score = metric.outcome[:, chosen], metric.score[:, chosen]
    scored = outcome == Outcome.SCORED
    applicable = int(np.isin(outcome, _ATTEMPTS).any(axis=0).sum())
    shared = scored[scored.any(axis=1)].all(axis=0) & scored.any(axis=0)
    means = [mean(row) for row in score]
    shared_means = [mean(row[shared]) for row in score]
    # An indicative score shows that the run works, not which model is better.
    unranked: list[int | None] = [None] * len(models)
    rank, shared_rank = (
        unranked if metric.info.indicative else ranks(m) for m in (means, shared_means)
    )
    order = _best_first(rank)
    entries = {
        models[m]: ModelStanding(
            mean=means[m],
            interval=None if means[m] is None else mean_interval(score[m]),
            coverage=int(scored[m].sum()) / applicable if applicable else None,
            rank=rank[m],
            raw_mean=mean(metric.raw_score[m, chosen]),
            scored=int(scored[m].sum()),
            failed=int((outcome[m] == Outcome.ERROR).sum()),
            skipped=int(np.isin(outcome[m], _SKIPS).sum()),
            shared_mean=shared_means[m],
            shared_interval=None if shared_means[m] is None else mean_interval(score[m, shared]),
            shared_rank=shared_rank[m],
            breakdown={key: mean(column[m, chosen]) for key, column in metric.columns.items()},
        )
        for m in order
    }
    ranked = [m for m in order if rank[m]]
    return MetricStanding(
        info=metric.info,
        models=entries,
        columns=tuple(metric.columns),
        applicable_prompts=applicable,
        shared_prompts=int(shared.sum()),
        coverage_differs=bool((scored.any(axis=0) != shared).any()),
        pairs=_pairs([models[m] for m in ranked], score[ranked]),
    )


def _pairs(models: list[str], score: Floats) -> dict[tuple[str, str], PairTest]:
    """All pairs are tested, for the correction; one model's at a time, to bound the memory."""
    if len(models) < 2:
        return {}
    p_values = holm(
        np.concatenate([paired_p_values(score[a] - score[a + 1 :]) for a in range(len(models) - 1)])
    )
    firsts, seconds = np.triu_indices(len(models), 1)
    kept = (firsts == 0) | (seconds == firsts + 1) | (len(models) <= ALL_PAIRS_UP_TO)
    firsts, seconds = firsts[kept], seconds[kept]
    differences = score[firsts] - score[seconds]
    counts = np.isfinite(differences).sum(axis=1).tolist()
    totals = np.nansum(differences, axis=1).tolist()
    tests = zip(firsts, seconds, counts, totals, p_values[kept].tolist(), strict=True)
    return {
        (models[a], models[b]): PairTest(models[a], models[b], n, total / n if n else None, p)
        for a, b, n, total, p in tests
    }


def _group(scores: Scores, members: dict[str, MetricStanding], chosen: Mask) -> GroupStanding:
    applicable = sum(metric.applicable_prompts for metric in members.values())
    tables = np.stack([scores.metrics[name].score[:, chosen] for name in members], axis=1)
    means = [
        float(np.nanmean(table, axis=1).mean()) if np.isfinite(table).any(axis=1).all() else None
        for table in tables
    ]
    rank = ranks(means)
    entries = {
        scores.models[m]: Estimate(
            mean=means[m],
            interval=mean_interval(tables[m]) if rank[m] else None,
            coverage=int(np.isfinite(tables[m]).sum()) / applicable,
            rank=rank[m],
        )
        for m in _best_first(rank)
    }
    return GroupStanding(tuple(members), entries)


def _best_first(rank: list[int | None]) -> list[int]:
    return sorted(range(len(rank)), key=lambda m: rank[m] or len(rank) + 1)
