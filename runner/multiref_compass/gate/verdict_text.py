"""The Markdown that `compare` and `gate` print."""

from collections.abc import Iterator

from multiref_compass.gate.comparison import Comparison
from multiref_compass.gate.floors import Breach, FloorVerdict
from multiref_compass.gate.verdict import Change, MetricVerdict, Verdict
from multiref_compass.leaderboard.markup import (
    NOTHING,
    document,
    figure,
    markdown,
    markdown_table,
    source,
)

NOTHING_GATED = "No metric can be gated."
_BREACHES_SHOWN = 10  # of each floor; the JSON and the XML list all
_CHANGE = ("Baseline", "Candidate", "Difference", "Lower bound", "Upper bound", "Pairs")
_TESTS = {
    "bounded": "",
    "t": "The bounds are a t test's, which misses failures too rare to be among these prompts.",
    "sequential": "The prompts were taken in a random order, each metric's until it was settled.",
}


def comparison_markdown(comparison: Comparison) -> str:
    notes = [
        *(note for name, metric in comparison.metrics.items() for note in notes_on(name, metric)),
        *(note for name, floor in comparison.floors.items() for note in _floor_notes(name, floor)),
        *(f"{name} is not in the gate: {why}." for name, why in comparison.left_out.items()),
        *comparison.caveats,
    ]
    sides = (
        f"Candidate {markdown(comparison.candidate_model)} against baseline "
        f"{markdown(comparison.baseline_model)}."
    )
    rule, *tables = [*_margins(comparison), *_floors(comparison)] or [NOTHING_GATED]
    return document(
        [
            f"## Regression gate: {comparison.verdict}",
            f"{sides} {rule}",
            *tables,
            "\n".join(f"- {markdown(note)}" for note in notes),
        ]
    )


def _margins(comparison: Comparison) -> list[str]:
    margins = {metric.margin for metric in comparison.metrics.values()} - {None}
    limit = f"{-(margins.pop() or 0):zg}" if len(margins) == 1 else "minus its margin"
    header = ["Metric", "Verdict", *_CHANGE, "Counted lowest", "Scored by", "Margin", "Prompts"]
    rows = [
        [
            *(markdown(name), _stressed(metric.verdict), *_cells(metric.with_skips)),
            *(metric.counted_lowest, markdown(source(comparison.infos[name]))),
            NOTHING if metric.margin is None else f"{metric.margin:g}",
            f"{metric.prompts} of {comparison.prompts}",
        ]
        for name, metric in comparison.metrics.items()
    ]
    rule = (
        f"A metric passes if its lower bound is above {limit}, and regresses if its upper bound "
        f"is below {limit}. {_TESTS[comparison.test]}".strip()
    )
    table = markdown_table(header, rows, text={0, 1, 9})
    return [rule, table, *_without_skips(comparison)] if rows else []


def _floors(comparison: Comparison) -> list[str]:
    header = ["Metric", "Verdict", "Floor", "Lowest", "Under", "Scored", "Unknown", "Scored by"]
    rows = [
        [
            *(markdown(name), _stressed(floor.verdict), f"{floor.floor:g}"),
            *(figure(floor.lowest, 3), len(floor.under), floor.scored, floor.unknown),
            markdown(source(comparison.infos[name])),
        ]
        for name, floor in comparison.floors.items()
    ]
    rule = "A floor holds if no clip scores under it, and none is withheld."
    return [rule, markdown_table(header, rows, text={0, 1, 7})] if rows else []


def _stressed(verdict: Verdict) -> str:
    return f"**{verdict}**" if verdict == Verdict.REGRESSION else verdict


def _without_skips(comparison: Comparison) -> list[str]:
    header = ["Metric", *_CHANGE, "Candidate skips more on", "Baseline skips more on"]
    rows = [
        [markdown(name), *_cells(metric.delivered), metric.skips.candidate, metric.skips.baseline]
        for name, metric in comparison.metrics.items()
        if metric.delivered != metric.with_skips
    ]
    rule = (
        "Above, a skipped row of either side counts as 1. The figures below are for the rows with "
        "a score. Either upper bound shows a regression. A pass needs the lower bound below, and "
        "of the table above the difference, or the lower bound if the candidate skips more or the "
        "metric stopped early."
    )
    return [rule, markdown_table(header, rows, text={0})] if rows else []


def _cells(change: Change) -> list[object]:
    ends = (change.bounds.low, change.bounds.high) if change.bounds else (None, None)
    figures = [change.baseline_mean, change.candidate_mean, change.difference, *ends]
    return [*(figure(value, 3) for value in figures), change.pairs]


def notes_on(name: str, metric: MetricVerdict) -> Iterator[str]:
    if metric.obstacle:
        yield f"{name} cannot pass: {metric.obstacle}."
    elif metric.errors:
        yield f"{name}: error rows that count as the worst case for the candidate: {metric.errors}."
    if metric.skips_more:
        yield (
            f"{name}: the candidate skips more than the baseline (p = {metric.skips.p:.2g}), so "
            "it is held to the lower bound with skips."
        )
    if metric.verdict == Verdict.UNDECIDED and metric.prompts and not metric.obstacle:
        needed = metric.prompts_needed
        advice = f" About {needed:,} prompts in all would settle it." if needed else ""
        yield f"{name} is open: {metric.reason}.{advice}"


def change_text(metric: MetricVerdict) -> str:
    """A row of the first table, as a sentence."""
    cells = zip((*_CHANGE, "Margin"), [*_cells(metric.with_skips), metric.margin], strict=True)
    return "; ".join(f"{name}: {NOTHING if cell is None else cell}" for name, cell in cells) + "."


def _floor_notes(name: str, floor: FloorVerdict) -> Iterator[str]:
    yield from (f"{name}: {breach_text(breach)}" for breach in floor.under[:_BREACHES_SHOWN])
    if (more := len(floor.under) - _BREACHES_SHOWN) > 0:
        yield f"{name}: and {more} more."
    if floor.verdict == Verdict.UNDECIDED:
        yield f"{name} cannot be held to its floor: {floor.reason}."


def breach_text(breach: Breach) -> str:
    clip = breach.sample_id + f", seed {breach.seed}" * bool(breach.seed)
    result = "is withheld" if breach.score is None else f"scores {figure(breach.score, 3)}"
    return f"{clip} {result}" + f" ({breach.reason.rstrip('.')})" * bool(breach.reason) + "."
