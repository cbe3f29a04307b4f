"""`power`: what a run's spread of scores lets a run of some size show."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from multiref_compass.errors import InputError
from multiref_compass.gate.margins import GivenMargins, margins_of, read_margins
from multiref_compass.gate.terms import metric_names
from multiref_compass.leaderboard.markup import (
    NOTHING,
    document,
    figure,
    markdown,
    markdown_table,
    percent,
)
from multiref_compass.runs.grid import MetricScores
from multiref_compass.runs.reader import load_scores
from multiref_compass.stats.intervals import SPAN, Floats, Test
from multiref_compass.stats.power import POWER, PlannedTest, fewest_to_tell_apart, prompts_to_stop
from multiref_compass.stats.values import Outcome, count, seed_means


class Basis(StrEnum):
    """Of the deviation of a paired difference, from the best to the worst."""

    MODELS = "pairs of models"
    SEEDS = "seeds"
    SCORES = "one model's scores"


_ONE_SEED = "Margin, one seed a prompt"
_WARNINGS = {
    Basis.SEEDS: (
        "A deviation from seeds is that of one model against itself. Another checkpoint differs "
        "more, and needs more prompts."
    ),
    Basis.SCORES: (
        "A deviation from one model's scores takes two models to share nothing on a prompt, so it "
        "is likely too high. A run with two models or checkpoints gives a better one."
    ),
}


@dataclass(frozen=True)
class Spread:
    source: Basis
    sd: float
    share: float  # of the prompts that have a difference
    seeds: float = 1  # scored rows a prompt, as the harmonic mean
    seed_sd: float = 0

    @property
    def one_seed_sd(self) -> float:
        return math.sqrt(self.sd**2 + 2 * self.seed_sd**2 * (1 - 1 / self.seeds))


@dataclass(frozen=True)
class MetricPower:
    """A gap is None where none on the scale would show, and a count where none would do."""

    spread: Spread
    margin: float | None  # the least at which an unchanged model passes `compare`
    margin_with_one_seed: float | None  # for as many clips, each of a prompt of its own
    distinct: float | None  # the least lead that tells two of the models apart
    better: float | None  # the least lead that is called better
    asked_margin: float | None
    prompts_needed: int | None  # for an unchanged model to pass at the asked margin
    prompts_to_stop: int | None  # for `gate` to pass it, typically


@dataclass(frozen=True)
class PowerAnalysis:
    prompts: int
    models: int
    test: Test
    metrics: dict[str, MetricPower]
    left_out: dict[str, str]
    caveats: tuple[str, ...]


def power_analysis(
    folder: Path,
    *,
    prompts: int | None = None,
    margin: GivenMargins = (),
    metrics: str | Sequence[str] = (),
    test: Test = "bounded",
) -> PowerAnalysis:
    """The run is the pilot. Without `prompts`, the answer is for its own size."""
    margins, scores = read_margins(margin), load_scores(folder)
    spreads, left_out = {}, {}
    for name in scores.chosen(metric_names(metrics)):
        if scores.metrics[name].info.indicative:
            left_out[name] = "its scores are indicative only"
        elif spread := spread_of(scores.metrics[name]):
            spreads[name] = spread
        else:
            left_out[name] = "it has scores on fewer than two prompts"
    if not spreads:
        raise InputError(f"{folder} has no metric with scores on two prompts that can be gated")
    margins.check_names(scores.metrics)
    asked = margins_of(margins, spreads) if margins else {}
    prompts, models = prompts or len(scores.prompts), max(2, len(scores.models))
    gate = PlannedTest(0, test, all_of=len(spreads))
    powers = {
        name: _power(spread, prompts, models, gate, asked.get(name))
        for name, spread in spreads.items()
    }
    return PowerAnalysis(prompts, models, test, powers, left_out, scores.caveats)


def spread_of(metric: MetricScores) -> Spread | None:
    """From the best source that the run has."""
    # A row that was not reached might have had a score, so it is no part of the share.
    reached = ~count(metric.row_outcome, Outcome.NOT_REACHED).any(axis=0)
    rows = metric.row_score[:, reached]
    rows = rows[np.isfinite(rows).any(axis=(1, 2))]
    means, seeds = seed_means(rows), np.isfinite(rows).sum(axis=-1)
    if (score_sd := _pooled_sd([means])) is None:
        return None
    share, seed_sd = float(np.isfinite(means).mean()), _pooled_sd([rows])
    spread = Spread(Basis.SCORES, score_sd * math.sqrt(2), share)
    if seed_sd is not None:
        typical = float(1 / np.mean(1 / seeds[seeds > 0]))
        spread = Spread(Basis.SEEDS, seed_sd * math.sqrt(2 / typical), share, typical, seed_sd)
    sd = _pooled_sd(means[place + 1 :] - model for place, model in enumerate(means))
    if sd is None:
        return spread
    scored = np.isfinite(means).sum(axis=0)
    share = float(np.mean(scored * (scored - 1)) / (len(means) * (len(means) - 1)))
    return replace(spread, source=Basis.MODELS, sd=sd, share=share)


def _pooled_sd(tables: Iterable[Floats]) -> float | None:
    """Along the last axis, each line about its own mean."""
    squares = degrees = 0.0
    for table in tables:
        squares += np.nansum((table - seed_means(table)[..., None]) ** 2)
        degrees += np.maximum(np.isfinite(table).sum(axis=-1) - 1, 0).sum()
    return math.sqrt(squares / degrees) if degrees else None


def _power(
    spread: Spread, prompts: int, models: int, gate: PlannedTest, margin: float | None
) -> MetricPower:
    def gap(trial: PlannedTest, size: float = prompts) -> float | None:
        pairs = size * spread.share
        return least if pairs >= 2 and (least := trial.gap(pairs)) < SPAN else None

    def in_all(pairs: int | None) -> int | None:
        return math.ceil(round(pairs / spread.share, 6)) if pairs else None

    gate = replace(gate, sd=spread.sd)
    distinct = gap(PlannedTest(spread.sd, "t", any_of=math.comb(models, 2)))
    interval = gap(PlannedTest(spread.sd, gate.test, any_of=math.comb(models, 2)))
    if prompts * spread.share < fewest_to_tell_apart(models):
        distinct = None
    return MetricPower(
        spread,
        margin=gap(gate),
        margin_with_one_seed=gap(replace(gate, sd=spread.one_seed_sd), prompts * spread.seeds),
        distinct=distinct,
        better=None if distinct is None or interval is None else max(distinct, interval),
        asked_margin=margin,
        prompts_needed=in_all(gate.prompts(margin)) if margin else None,
        prompts_to_stop=in_all(prompts_to_stop(spread.sd, margin)) if margin else None,
    )


def power_markdown(found: PowerAnalysis) -> str:
    spreads = [metric.spread for metric in found.metrics.values()]
    has_seeds = any(spread.seeds > 1 for spread in spreads)
    rows = [_cells(name, metric, found, has_seeds) for name, metric in found.metrics.items()]
    test = " --test t" * (found.test == "t")
    metrics = f" on all {len(rows)} metrics" * (len(rows) > 1)
    notes = [
        f"Margin: the least at which an unchanged model passes `compare{test}`{metrics}.",
        f"Told apart, Better: the least lead with that result, among {found.models} models.",
    ]
    if "Asked margin" in rows[0]:
        notes.append("Prompts needed: for an unchanged model to pass at the asked margin.")
    if has_seeds:
        notes.append(
            f"{_ONE_SEED}: for as many clips, each of a new prompt. New prompts are cheaper "
            "evidence than more seeds."
        )
    notes += [text for source, text in _WARNINGS.items() if source in {s.source for s in spreads}]
    notes += [markdown(f"{name} is left out: {why}.") for name, why in found.left_out.items()]
    return document(
        [
            f"## What {found.prompts:,} prompts resolve, {POWER:.0%} of the time",
            markdown_table(list(rows[0]), [list(row.values()) for row in rows], text={0, 2}),
            "\n".join(f"- {note}" for note in [*notes, *map(markdown, found.caveats)]),
        ]
    )


def _cells(name: str, metric: MetricPower, found: PowerAnalysis, has_seeds: bool) -> dict[str, str]:
    cells = {
        "Metric": markdown(name),
        "Deviation": figure(metric.spread.sd, 3),
        "From": metric.spread.source,
        "Paired": percent(metric.spread.share),
        "Margin": _gap(metric.margin),
        "Told apart": _gap(metric.distinct),
        "Better": _gap(metric.better),
    }
    if has_seeds:
        cells[_ONE_SEED] = _gap(metric.margin_with_one_seed)
    if metric.asked_margin is not None:
        cells["Asked margin"] = f"{metric.asked_margin:g}"
        cells["Prompts needed"] = _count(metric.prompts_needed)
        if found.test != "t":
            cells["`gate` stops near"] = _count(metric.prompts_to_stop)
    return cells


def _gap(gap: float | None) -> str:
    """Rounds up, so that the figure shown is enough."""
    return figure(None if gap is None else math.ceil(round(gap * 1000, 6)) / 1000, 3)


def _count(prompts: int | None) -> str:
    return f"{prompts:,}" if prompts else NOTHING
