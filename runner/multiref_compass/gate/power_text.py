"""The Markdown that `power` prints."""

import math

from multiref_compass.gate.detectable_gaps import Basis, MetricPower, Resolution
from multiref_compass.leaderboard.markup import (
    NOTHING,
    document,
    figure,
    markdown,
    markdown_table,
    percent,
)
from multiref_compass.stats.power import POWER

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


def power_markdown(found: Resolution) -> str:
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


def _cells(name: str, metric: MetricPower, found: Resolution, has_seeds: bool) -> dict[str, str]:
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
