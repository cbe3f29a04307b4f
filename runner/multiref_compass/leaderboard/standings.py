"""Every figure that the tables and the report show, computed once from a run's scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.manifest.sample import by_name
from multiref_compass.runs.grid import MetricScores, Scores, comparable_rows, raw_mean
from multiref_compass.runs.judge_versions import other_versions
from multiref_compass.runs.remarks import remarks_with_flags, version_remarks
from multiref_compass.stats.intervals import Interval, Test, interval, mean, ranks
from multiref_compass.stats.paired_tests import ALL_PAIRS_UP_TO, PairTest, pair_tests
from multiref_compass.stats.rank_rule import rank_scores
from multiref_compass.stats.values import ERRORS, Mask, Outcome, count, owed_rows, seed_means

GROUPS = ("basic_quality", "entity_fidelity", "audio_video_consistency", "instruction_following")
T_INTERVALS = (
    "Intervals are Student's t (--test t): they assume no rare failures beyond those seen."
)

_SKIPS = (Outcome.OUTPUT_MISSING, Outcome.NOT_COVERED, Outcome.NOT_APPLICABLE, Outcome.NOT_REACHED)
_ATTEMPTS = (Outcome.SCORED, *ERRORS, Outcome.OUTPUT_MISSING, Outcome.NOT_REACHED)


@dataclass(frozen=True)
class Estimate:
    """A model's place on a metric or a group. Without a score, only `coverage` can be known."""

    mean: float | None
    interval: Interval | None  # a t interval needs two prompts
    coverage: float | None  # the scored share of the applicable prompts; None if none applies
    rank: int | None  # also None on an indicative metric, or if unknown rows hide too much
    rank_score: float | None = field(default=None, kw_only=True)  # what `rank` follows
    withheld: int = field(default=0, kw_only=True)  # the rows that count as 1 in it
    rank_prompts: int | None = field(default=None, kw_only=True)  # it is over; None for a group


@dataclass(frozen=True)
class ModelStanding(Estimate):
    raw_mean: float | None
    scored: int
    failed: int
    skipped: int
    not_reached: int  # those of the skipped rows that an early stop left
    shared_mean: float | None  # over the prompts on which every ranked model is scored
    shared_interval: Interval | None
    shared_rank: int | None
    breakdown: dict[str, float | None]  # the mean of each of the metric's `columns`


@dataclass(frozen=True)
class MetricStanding:
    info: MetricInfo
    models: dict[str, ModelStanding]  # best first; ties and then the unranked by name
    columns: tuple[str, ...]  # the keys of each model's `breakdown`
    applicable_prompts: int
    shared_prompts: int
    rank_prompts: int  # that any rank score is over
    provisional: bool  # errors or an early stop keep rows out of the ranks
    coverage_differs: bool  # the compared models' means are over different prompts
    pairs: dict[tuple[str, str], PairTest]  # by (first, second); see ALL_PAIRS_UP_TO

    @property
    def ranked(self) -> list[str]:
        return [name for name, model in self.models.items() if model.rank is not None]

    @property
    def compared(self) -> list[str]:
        """The ranked models, and those that would be but for their unknown rows."""
        scored = [name for name, model in self.models.items() if model.mean is not None]
        return [] if self.info.indicative else scored

    @property
    def has_raw(self) -> bool:
        """Whether a leaderboard shows its raw means."""
        return self.info.shows_raw and any(m.raw_mean is not None for m in self.models.values())

    @property
    def has_all_pairs(self) -> bool:
        return len(self.compared) <= ALL_PAIRS_UP_TO


@dataclass(frozen=True)
class GroupStanding:
    metrics: tuple[str, ...]  # the same for every model; one that lacks any has no group score
    models: dict[str, Estimate]  # best first
    provisional: bool


@dataclass(frozen=True)
class Board:
    prompts: int
    metrics: dict[str, MetricStanding]  # by group in the order of GROUPS, then any others
    groups: dict[str, GroupStanding]  # those of GROUPS that have a metric to average
    not_entered: tuple[str, ...]  # the models that leave out any prompt, on any metric
    absent: tuple[str, ...]  # those of them that compete on nothing here


@dataclass(frozen=True)
class Standings:
    models: tuple[str, ...]  # by name
    overall: Board  # all prompts, each with the same weight
    boards: dict[str, Board]  # by name
    caveats: tuple[str, ...]  # sentences that every table repeats
    remarks: dict[str, dict[str, str]]  # by metric: sentences for its tables, each with its flag
    clips: int  # the rows with a score on any metric
    test: Test

    @property
    def notices(self) -> list[str]:
        """For a table of all the metrics."""
        return [*self.caveats, *(remark for said in self.remarks.values() for remark in said)]


def standings(scores: Scores, test: Test = "bounded") -> Standings:
    boards = np.array(scores.boards, dtype=object)
    names = sorted(set(boards) - {""}, key=by_name)
    overall = _board(scores, np.ones(len(boards), bool), test)
    said = (*scores.caveats, *not_entered_note(overall.not_entered))
    is_scored = [np.isfinite(metric.row_score) for metric in scores.metrics.values()]
    return Standings(
        models=scores.models,
        overall=overall,
        boards={name: _board(scores, boards == name, test) for name in names},
        caveats=(*said, T_INTERVALS) if test == "t" else said,
        remarks={name: _remarks(name, metric) for name, metric in scores.metrics.items()},
        clips=int(np.any(is_scored, axis=0).sum()),
        test=test,
    )


def not_entered_note(models: Iterable[str]) -> list[str]:
    names = ", ".join(models)
    return [f"A model has no rank where it is not entered on every prompt: {names}."] * bool(names)


def _remarks(name: str, metric: MetricScores) -> dict[str, str]:
    """A back end's caveat is about its scores, so it is left out where there are none."""
    info = metric.info
    if np.isnan(metric.row_score).all():
        info = info.model_copy(update={"caveat": ""})
    left_out = version_remarks(name, int(other_versions(metric.row_version).sum()))
    return remarks_with_flags(name, info, metric.noticed) | dict.fromkeys(left_out, "")


def _board(scores: Scores, chosen: Mask, test: Test) -> Board:
    places = {group: place for place, group in enumerate(GROUPS)}
    ordered = sorted(scores.metrics.items(), key=lambda m: places.get(m[1].info.group, len(places)))
    metrics = {name: _metric(scores.models, metric, chosen, test) for name, metric in ordered}
    groups = {}
    for group in GROUPS:
        members = {
            name: metric
            for name, metric in metrics.items()
            if metric.info.group == group and metric.compared
        }
        if members:
            groups[group] = _group(scores, members, chosen, test)
    left = np.any([m.not_entered[:, chosen].any(axis=1) for m in scores.metrics.values()], axis=0)
    not_entered = tuple(scores.models[place] for place in np.flatnonzero(left))
    absent = tuple(model for model in not_entered if _is_absent(scores, model, chosen))
    return Board(int(chosen.sum()), metrics, groups, not_entered, absent)


def _is_absent(scores: Scores, model: str, chosen: Mask) -> bool:
    m = scores.models.index(model)
    return not any(
        count(metric.row_outcome[m, chosen & ~metric.not_entered[m]], *_ATTEMPTS).any()
        for metric in scores.metrics.values()
    )


def _metric(
    models: tuple[str, ...], metric: MetricScores, chosen: Mask, test: Test
) -> MetricStanding:
    outcome, score = metric.row_outcome[:, chosen], metric.score[:, chosen]
    owed, scored_rows = owed_rows(metric.row_outcome)[:, chosen], count(outcome, Outcome.SCORED)
    failed, skipped = count(outcome, *ERRORS), count(outcome, *_SKIPS)
    scored = scored_rows > 0
    applicable = int(count(outcome, *_ATTEMPTS).any(axis=0).sum())
    rows = comparable_rows(outcome, metric.row_score[:, chosen], metric.row_version[:, chosen])
    rule, paired = rank_scores(*rows, owed), seed_means(rows[1])
    has_score, is_ranked = np.asarray(scored.any(axis=1)), not metric.info.indicative
    entered = ~np.asarray(metric.not_entered[:, chosen].any(axis=1)) & is_ranked
    # Nobody is first for want of rivals.
    competes = entered & (entered.sum() > 1 or len(models) == 1)
    figures = [rule.scores[m] if has_score[m] and competes[m] else None for m in range(len(models))]
    rank = ranks(figures)
    # A model that lost its rank to unknown rows must not take the shared prompts from the others.
    has_rank = np.array([place is not None for place in rank], bool)
    sharing = has_rank if any(rank) else has_score
    shared = np.isfinite(paired[sharing]).all(axis=0) & scored.any(axis=0)
    on_shared = np.where(sharing[:, None], paired[:, shared], np.nan)
    means, shared_means = [mean(row) for row in score], [mean(row) for row in on_shared]
    shared_rank = ranks(shared_means if is_ranked else figures)
    order = _best_first(rank)
    entries = {
        models[m]: ModelStanding(
            mean=means[m],
            interval=interval(score[m], test),
            coverage=float((scored_rows[m] / owed[m]).sum()) / applicable if applicable else None,
            rank=rank[m],
            rank_score=figures[m],
            withheld=rule.withheld[m] * bool(entered[m]),
            rank_prompts=rule.prompts[m] if rank[m] else 0,
            raw_mean=raw_mean([(metric, m)], chosen),
            scored=int(scored_rows[m].sum()),
            failed=int(failed[m].sum()),
            skipped=int(skipped[m].sum()),
            not_reached=int((outcome[m] == Outcome.NOT_REACHED).sum()),
            shared_mean=shared_means[m],
            shared_interval=interval(on_shared[m], test),
            shared_rank=shared_rank[m],
            breakdown={key: mean(column[m, chosen]) for key, column in metric.columns.items()},
        )
        for m in order
    }
    compared = [m for m in order if means[m] is not None and is_ranked]
    pending = count(rows[0][compared], Outcome.ERROR, Outcome.NOT_REACHED).any()
    return MetricStanding(
        info=metric.info,
        models=entries,
        columns=tuple(metric.columns),
        applicable_prompts=applicable,
        shared_prompts=int(shared.sum()),
        rank_prompts=int(np.isfinite(rule.values[has_rank]).any(axis=0).sum()),
        provisional=bool(any(rank) and pending),
        coverage_differs=bool((scored[has_score] != scored.any(axis=0)).any()),
        pairs=pair_tests([models[m] for m in compared], paired[compared], test),
    )


def _group(
    scores: Scores, members: dict[str, MetricStanding], chosen: Mask, test: Test
) -> GroupStanding:
    applicable = [metric.applicable_prompts for metric in members.values()]
    tables = np.stack([scores.metrics[name].score[:, chosen] for name in members], axis=1)
    parts = [[metric.models[model] for metric in members.values()] for model in scores.models]
    means = [_mean_of_all([part.mean for part in own]) for own in parts]
    figures = [_mean_of_all([part.rank_score for part in own]) for own in parts]
    rank = ranks(figures)
    entries = {
        scores.models[m]: Estimate(
            mean=means[m],
            interval=interval(tables[m], test),
            coverage=float(np.average([p.coverage or 0 for p in parts[m]], weights=applicable)),
            rank=rank[m],
            rank_score=figures[m],
            withheld=sum(part.withheld for part in parts[m]),
        )
        for m in _best_first(rank)
    }
    provisional = any(rank) and any(metric.provisional for metric in members.values())
    return GroupStanding(tuple(members), entries, provisional)


def _mean_of_all(values: list[float | None]) -> float | None:
    return None if None in values else float(np.mean(np.array(values)))


def _best_first(rank: list[int | None]) -> list[int]:
    return sorted(range(len(rank)), key=lambda m: rank[m] or len(rank) + 1)
