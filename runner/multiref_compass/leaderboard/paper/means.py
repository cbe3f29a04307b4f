"""The table of every model on every metric, under the protocol's groups."""

from collections.abc import Iterator

from multiref_compass.leaderboard.lines import Line, footnotes, lines, metrics_by_source
from multiref_compass.leaderboard.markup import percent, title
from multiref_compass.leaderboard.paper.layout import (
    NO_FIGURE,
    Column,
    floats,
    heading,
    with_interval,
)
from multiref_compass.leaderboard.paper.tex import latex, sentences
from multiref_compass.leaderboard.rank_notes import WHY
from multiref_compass.leaderboard.standings import Estimate, MetricStanding, Standings
from multiref_compass.stats.paired_tests import PairVerdict

DAGGER, DOUBLE_DAGGER, SECTION = r"\dag{}", r"\ddag{}", r"\S{}"


def means_table(standings: Standings) -> str:
    shown = lines(standings.overall)
    columns = [column for line in shown for column in _columns(line, standings)]
    caption = (
        rf"Mean scores (1--5) on {standings.overall.prompts} prompts, with the ends of their 95\% "
        "intervals. Bold marks a model that paired tests show to be better than every other."
    )
    metrics = standings.overall.metrics.values()
    is_partial = any(e.coverage not in (None, 1) for line in shown for e in line.models.values())
    notes = [
        "A group's mean is that of its metrics, and is not tested."
        * any(line.is_group for line in shown),
        "Raw figures are on the back end's own scale, and are not tested."
        * any(m.has_raw for m in metrics),
        "Error rates are pooled over all clips."
        * any(m.info.raw_pooled for m in metrics if m.has_raw),
        "A percentage is the share of clips with a score." * is_partial,
        f"In brackets: the rank score, and the rows withheld. {WHY}"
        * any(line.rank_score_differs for line in shown),
        *footnotes(shown, DAGGER, DOUBLE_DAGGER, SECTION),
        *sources(shown),
        *map(latex, standings.notices),
    ]
    return floats("Model", list(map(latex, standings.models)), columns, caption, sentences(notes))


def sources(shown: list[Line]) -> list[str]:
    return [
        latex(f"{', '.join(map(title, names))}: {source}.")
        for source, names in metrics_by_source(shown).items()
    ]


def shown_best(metric: MetricStanding) -> str | None:
    """The first in rank, if the tests show it to be better than every other."""
    if len(metric.ranked) < 2:
        return None
    first, *rest = metric.compared
    beaten = all(metric.pairs[first, other].verdict == PairVerdict.BETTER for other in rest)
    return first if beaten else None


def _columns(line: Line, standings: Standings) -> Iterator[Column]:
    metric = None if line.is_group else standings.overall.metrics[line.name]
    group, best = (metric.info.group, shown_best(metric)) if metric else (line.name, None)
    marks = DAGGER * line.indicative + DOUBLE_DAGGER * line.coverage_differs
    marks += SECTION * line.provisional
    estimates = [line.models[model] for model in standings.models]
    cells = [
        NO_FIGURE if e.mean is None else with_interval(f"{e.mean:.2f}", e.interval, bold=m == best)
        for m, e in zip(standings.models, estimates, strict=True)
    ]
    below = [_qualifiers(estimate, line) for estimate in estimates]
    better = None if metric and metric.info.raw_disputed else "higher"
    yield Column(group, heading(line.name if metric else "mean", marks, better), cells, below)
    if metric and metric.has_raw:
        raw = [metric.models[model].raw_mean for model in standings.models]
        label = heading(f"{line.name}_raw", better=metric.info.raw_better or better)
        yield Column(group, label, [NO_FIGURE if r is None else f"${r:z.4f}$" for r in raw])


def _qualifiers(estimate: Estimate, line: Line) -> str:
    said = [latex(percent(estimate.coverage))] if estimate.coverage not in (None, 1) else []
    if line.rank_score_differs and estimate.rank_score is not None:
        said.append(f"({estimate.rank_score:.2f}, {estimate.withheld})")
    return " ".join(said)
