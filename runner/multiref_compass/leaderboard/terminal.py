"""The table that closes a run in the terminal."""

import textwrap
from collections.abc import Iterator

from wcwidth import wcswidth as width

from multiref_compass.console import aligned
from multiref_compass.leaderboard.lines import (
    PROVISIONAL,
    WHY,
    Line,
    lines,
    metrics_by_source,
    unranked_note,
)
from multiref_compass.leaderboard.markup import NOTHING, figure, one_line, rate, raw_note, title
from multiref_compass.leaderboard.standings import Estimate, Standings
from multiref_compass.runs.grid import INDICATIVE

COLUMNS, LINES = 100, 30  # a screen; only the figures and what they need may run over
_DETAILED = 22  # rows, at most; a longer table has only one for each metric
_RANKED_APART = "! Ranks do not follow these means. leaderboard.md has the rank scores."
_LABEL = 36  # at most
_CELL = 6  # at least: a gap, 4.25 and a mark


def closing_table(standings: Standings) -> str:
    """Metrics down, models across, in 100 columns. Models that do not fit go in a next block."""
    every = lines(standings.overall)
    shown = [line for line in every if any(e.mean is not None for e in line.models.values())]
    rows = [row for line in shown for row in _rows(line, standings)]
    if is_brief := len(rows) > _DETAILED:
        rows = [_brief_row(line, standings) for line in shown]
    labels = [_shortened(row[0], _LABEL) for row in rows]
    room = COLUMNS - max(map(width, labels), default=0)
    names = [one_line(model) for model in standings.models]
    key = []
    across = max(1, len(names))
    if sum(max(_CELL, width(name) + 2) for name in names) > room:
        # Checkpoints' names may differ anywhere, so they are numbered and not cut.
        key = [f"[{number}] {name}" for number, name in enumerate(names, 1)]
        names = [f"[{number}]" for number in range(1, len(names) + 1)]
        across = room // max(_CELL, width(names[-1]) + 2)
    columns = [[f"{name} ", *(row[n] for row in rows)] for n, name in enumerate(names, 1)]
    blocks = [
        aligned(
            zip(["", *labels], *columns[start : start + across], strict=True), " ", figures=True
        )
        for start in range(0, len(columns), across)
    ]
    needed = "\n".join(map(_wrapped, [*key, *_legend(shown, is_brief), *standings.caveats]))
    text = "\n\n".join([*blocks * bool(shown), needed])
    return "\n".join([text, *_fitting(_notes(shown, standings), LINES - len(text.splitlines()))])


def _fitting(notes: list[str], room: int) -> Iterator[str]:
    """The first ones, and a line that counts the others."""
    for number, note in enumerate(map(_wrapped, notes)):
        left = len(notes) - number
        room -= len(note.splitlines())
        if room < (left > 1):
            yield f"Further notes on the scores: {left}. They are in leaderboard.md and the report."
            return
        yield note


def _wrapped(note: str) -> str:
    return textwrap.fill(one_line(note), COLUMNS, subsequent_indent="  ")


def _brief_row(line: Line, standings: Standings) -> list[str]:
    label, *cells = next(_rows(line, standings))
    return [label + " !" * line.reordered, *cells]


def _rows(line: Line, standings: Standings) -> Iterator[list[str]]:
    estimates = [line.models[model] for model in standings.models]
    label = title(line.name) if line.is_group else f"  {one_line(line.name)}"
    label += " ~" * line.indicative
    if line.rates:
        yield [label, *(f"{rate(line.rates[model])} " for model in standings.models)]
        label = "    as a score"
    yield [label, *map(_cell, estimates)]
    if line.rank_score_differs:
        yield ["    rank score", *(f"{figure(e.rank_score, 2)} " for e in estimates)]
    if line.rank_score_differs and line.provisional and not line.is_group:
        yield ["    on prompts", *(f"{e.rank_prompts or NOTHING} " for e in estimates)]
    if line.reordered:
        yield ["    withheld rows", *(f"{e.withheld} " for e in estimates)]
    metric = None if line.is_group else standings.overall.metrics[line.name]
    if metric and metric.compared and not line.rates and (note := raw_note(metric.info)):
        means = (metric.models[model].raw_mean for model in standings.models)
        yield [f"    raw ({note})", *(f"{figure(mean, 2)} " for mean in means)]


def _cell(estimate: Estimate) -> str:
    if estimate.mean is None:
        return f"{NOTHING} "
    return f"{estimate.mean:.2f}{' ' if estimate.coverage == 1 else '*'}"


def _legend(shown: list[Line], is_brief: bool) -> list[str]:
    notes = [
        "Mean scores (1-5) of groups and metrics. Intervals and coverage are in leaderboard.md."
    ]
    if any(_cell(estimate).endswith("*") for line in shown for estimate in line.models.values()):
        notes.append("* Not every applicable prompt has a score.")
    if any(line.indicative for line in shown):
        notes.append(f"~ {INDICATIVE}")
    if is_brief:
        notes += [_RANKED_APART] * any(line.reordered for line in shown)
    else:
        notes += [WHY] * any(line.rank_score_differs for line in shown)
    if pending := [line.name for line in shown if line.provisional and not line.is_group]:
        notes.append(f"{', '.join(pending)}: {PROVISIONAL}")
    return notes + unranked_note(shown)


def _notes(shown: list[Line], standings: Standings) -> list[str]:
    remarks = [remark for said in standings.remarks.values() for remark in said]
    by_source = metrics_by_source(shown).items()
    return remarks + [f"{source}: {', '.join(names)}" for source, names in by_source]


def _shortened(text: str, size: int) -> str:
    """Cuts the middle, which keeps a closing mark."""
    if width(text) <= size:
        return text
    head, tail = text[:-4], text[-4:]
    while width(f"{head}...{tail}") > size:
        head = head[:-1]
    return f"{head}...{tail}"
