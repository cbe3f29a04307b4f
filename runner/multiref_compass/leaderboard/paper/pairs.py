"""The table of every pair of models on every metric."""

from itertools import combinations

from multiref_compass.leaderboard.lines import footnotes, lines
from multiref_compass.leaderboard.paper.layout import (
    NO_FIGURE,
    Column,
    floats,
    heading,
    with_interval,
)
from multiref_compass.leaderboard.paper.means import DAGGER, DOUBLE_DAGGER, SECTION, sources
from multiref_compass.leaderboard.paper.tex import latex, sentences
from multiref_compass.leaderboard.standings import MetricStanding, Standings
from multiref_compass.stats.intervals import Interval
from multiref_compass.stats.paired_tests import ALL_PAIRS_UP_TO, PairVerdict

_LEADS = (PairVerdict.BETTER, PairVerdict.WORSE)


def pairs_table(standings: Standings) -> str:
    if len(standings.models) > ALL_PAIRS_UP_TO:
        return f"There is no table of pairs for more than {ALL_PAIRS_UP_TO} models."
    metrics = standings.overall.metrics
    shown = [line for line in lines(standings.overall) if not line.is_group]
    shown = [line for line in shown if metrics[line.name].pairs]
    if not shown:
        return "There is no table of pairs, since no metric ranks two models."
    pairs = list(combinations(standings.models, 2))
    columns = [
        Column(
            metrics[line.name].info.group,
            heading(line.name, DOUBLE_DAGGER * line.coverage_differs + SECTION * line.provisional),
            [_cell(metrics[line.name], *pair) for pair in pairs],
        )
        for line in shown
    ]
    caption = (
        "The first model's score minus the second's, on the prompts that both have a score for, "
        r"with the ends of its 95\% interval. Bold marks a difference that holds after Holm's "
        "correction over a metric's pairs."
    )
    notes = [
        *footnotes(shown, DAGGER, DOUBLE_DAGGER, SECTION),
        *sources(shown),
        *map(latex, standings.notices),
    ]
    labels = [f"{latex(first)} vs.\\ {latex(second)}" for first, second in pairs]
    return floats("Pair", labels, columns, caption, sentences(notes))


def _cell(metric: MetricStanding, first: str, second: str) -> str:
    pair = metric.pairs.get((first, second)) or metric.pairs.get((second, first))
    if pair is None or pair.difference is None:
        return NO_FIGURE
    difference, ends = pair.difference, pair.interval
    if pair.first != first:
        difference, ends = -difference, ends and Interval(-ends.high, -ends.low)
    return with_interval(f"{difference:+z.2f}", ends, bold=pair.verdict in _LEADS)
