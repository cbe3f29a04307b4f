"""A paper's two tables: every model, and every pair of models, on every metric."""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations

from multiref_compass.leaderboard.lines import (
    WHY,
    Line,
    differs,
    footnotes,
    lines,
    metrics_by_source,
)
from multiref_compass.leaderboard.markup import percent, title
from multiref_compass.leaderboard.paper.choice import EVERYTHING, Choice
from multiref_compass.leaderboard.paper.tex import (
    NO_FIGURE,
    Column,
    floats,
    heading,
    latex,
    sentences,
    with_interval,
    with_scripts,
)
from multiref_compass.leaderboard.standings import (
    Board,
    Estimate,
    MetricStanding,
    Standings,
    not_entered_note,
)
from multiref_compass.stats.intervals import Interval
from multiref_compass.stats.paired_tests import ALL_PAIRS_UP_TO, PairVerdict

# From the math fonts. The text ones may be set as bitmaps, which publishers refuse.
DAGGER, DOUBLE_DAGGER, SECTION = r"$\dagger$", r"$\ddagger$", r"$\mathsection$"

_LEADS = (PairVerdict.BETTER, PairVerdict.WORSE)


def means_table(standings: Standings, choice: Choice = EVERYTHING) -> str:
    board, models = choice.board_of(standings), choice.models_of(standings)
    shown = [line for line in lines(board) if _is_worth_a_column(line, board, models)]
    columns = [c for line in shown for c in _columns(line, board, models, choice.intervals)]
    caption = (
        f"Mean scores (1--5) on {board.prompts} prompts"
        + f" of the board {latex(choice.board)}" * bool(choice.board)
        + r", with the ends of their 95\% intervals" * choice.intervals
        + ". Bold marks a model that paired tests show to be better than every other."
    )
    metrics = {line.name: board.metrics[line.name] for line in shown if not line.is_group}
    is_partial = any(_is_partial(line.models[model]) for line in shown for model in models)
    notes = [
        "A group's mean is that of its metrics, and is not tested."
        * any(line.is_group for line in shown),
        "Raw figures are on the back end's own scale, and are not tested."
        * any(m.has_raw and (choice.intervals or not m.info.raw_pooled) for m in metrics.values()),
        (
            "Error rates are pooled over all clips"
            + ", as percentages" * (not choice.intervals)
            + "."
        )
        * any(m.info.raw_pooled for m in metrics.values() if m.has_raw),
        "A percentage is the share of clips with a score." * is_partial,
        f"In brackets: the rank score, and the rows withheld. {WHY}"
        * any(line.rank_score_differs for line in shown),
        *_common_notes(shown, standings),
        *map(latex, not_entered_note(models[m] for m in board.not_entered if m in models)),
    ]
    return floats("Model", list(map(latex, models.values())), columns, caption, sentences(notes))


def _is_worth_a_column(line: Line, board: Board, models: Iterable[str]) -> bool:
    repeats = line.is_group and len(board.groups[line.name].metrics) == 1
    return not repeats and any(line.models[model].mean is not None for model in models)


def _is_partial(estimate: Estimate) -> bool:
    return estimate.mean is not None and estimate.coverage not in (None, 1)


def _common_notes(shown: list[Line], standings: Standings) -> Iterator[str]:
    """The flagged rows are left to the methods paragraph, so that a table fits its page."""
    yield from footnotes(shown, DAGGER, DOUBLE_DAGGER, SECTION)
    for source, names in metrics_by_source(shown).items():
        yield latex(f"{', '.join(map(title, names))}: {source}.")
    # The table of means names those who are not entered, as its own rows and board have them.
    overall = not_entered_note(standings.overall.not_entered)
    yield from (latex(caveat) for caveat in standings.caveats if caveat not in overall)
    for line in shown:
        if not line.is_group and (caveat := standings.overall.metrics[line.name].info.caveat):
            yield latex(f"{title(line.name)}: {caveat}")


def shown_best(metric: MetricStanding) -> str | None:
    """The first in rank, if the tests show it to be better than every other."""
    if len(metric.ranked) < 2:
        return None
    first, *rest = metric.compared
    beaten = all(metric.pairs[first, other].verdict == PairVerdict.BETTER for other in rest)
    return first if beaten else None


def _columns(
    line: Line, board: Board, models: Collection[str], intervals: bool
) -> Iterator[Column]:
    metric = None if line.is_group else board.metrics[line.name]
    group, best = (metric.info.group, shown_best(metric)) if metric else (line.name, None)
    marks = DAGGER * line.indicative + DOUBLE_DAGGER * line.coverage_differs
    marks += SECTION * line.provisional
    cells, below = [], []
    for model in models:
        estimate, is_best = line.models[model], model == best
        share, ranked = _qualifiers(estimate, line)
        if estimate.mean is None:
            cells.append(NO_FIGURE)
        elif line.rates and not intervals:
            pooled = line.rates[model]
            cells.append(with_scripts("-" if pooled is None else f"{100 * pooled:.1f}", "", share))
        elif intervals:
            cells.append(with_interval(f"{estimate.mean:.2f}", estimate.interval, bold=is_best))
        else:
            cells.append(with_scripts(f"{estimate.mean:.2f}", ranked, share, bold=is_best))
        below.append(f"{share} {ranked}".strip() * intervals)
    if line.rates and not intervals:
        yield Column(group, heading(line.name, marks, "lower"), cells, below)
        return
    better = None if metric and metric.info.raw_disputed else "higher"
    yield Column(group, heading(line.name if metric else "mean", marks, better), cells, below)
    if metric and metric.has_raw:
        raw = [metric.models[model].raw_mean for model in models]
        label = heading(f"{line.name}_raw", better=metric.info.raw_better or better)
        yield Column(group, label, [NO_FIGURE if r is None else f"${r:z.4f}$" for r in raw])


def _qualifiers(estimate: Estimate, line: Line) -> tuple[str, str]:
    """Its coverage and its rank score, each where it says something."""
    share = latex(percent(estimate.coverage)) * _is_partial(estimate)
    if line.rank_score_differs and estimate.rank_score is not None and differs([estimate]):
        return share, f"({estimate.rank_score:.2f}, {estimate.withheld})"
    return share, ""


def pairs_table(standings: Standings) -> str:
    if len(standings.models) > ALL_PAIRS_UP_TO:
        return f"There is no table of pairs for more than {ALL_PAIRS_UP_TO} models."
    metrics = standings.overall.metrics
    shown = [line for line in lines(standings.overall) if not line.is_group]
    shown = [line for line in shown if metrics[line.name].pairs]
    met = {frozenset(pair) for m in metrics.values() for pair, t in m.pairs.items() if t.prompts}
    pairs = [pair for pair in combinations(standings.models, 2) if frozenset(pair) in met]
    if not pairs:
        return "There is no table of pairs, since no metric ranks two models."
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
    labels = [f"{latex(first)} vs.\\ {latex(second)}" for first, second in pairs]
    return floats("Pair", labels, columns, caption, sentences(_common_notes(shown, standings)))


def _cell(metric: MetricStanding, first: str, second: str) -> str:
    pair = metric.pairs.get((first, second)) or metric.pairs.get((second, first))
    if pair is None or pair.difference is None:
        return NO_FIGURE
    difference, ends = pair.difference, pair.interval
    if pair.first != first:
        difference, ends = -difference, ends and Interval(-ends.high, -ends.low)
    return with_interval(f"{difference:+z.2f}", ends, bold=pair.verdict in _LEADS)
