"""The Markdown that `compare` and `gate` print."""

from collections.abc import Iterator

from multiref_compass.gate.comparison import Comparison
from multiref_compass.gate.verdict import Change, MetricVerdict, Verdict
from multiref_compass.leaderboard.markup import (
    NOTHING,
    document,
    figure,
    markdown,
    markdown_table,
    source,
)

_CHANGE = ("Baseline", "Candidate", "Difference", "Lower bound", "Upper bound", "Pairs")
_TESTS = {
    "bounded": "",
    "t": "The bounds are a t test's, which misses failures too rare to be among these prompts.",
    "sequential": "The prompts were taken in a random order, each metric's until it was settled.",
}


def comparison_markdown(comparison: Comparison) -> str:
    margins = {metric.margin for metric in comparison.metrics.values()} - {None}
    limit = f"{-(margins.pop() or 0):zg}" if len(margins) == 1 else "minus its margin"
    header = ["Metric", "Verdict", *_CHANGE, "Counted lowest", "Scored by", "Margin", "Prompts"]
    rows = [
        [
            markdown(name),
            f"**{metric.verdict}**" if metric.verdict == Verdict.REGRESSION else metric.verdict,
            *_cells(metric.with_skips),
            *(metric.counted_lowest, markdown(source(comparison.infos[name]))),
            NOTHING if metric.margin is None else f"{metric.margin:g}",
            f"{metric.prompts} of {comparison.prompts}",
        ]
        for name, metric in comparison.metrics.items()
    ]
    notes = [
        *(note for name, metric in comparison.metrics.items() for note in _notes(name, metric)),
        *(f"{name} is not in the gate: {why}." for name, why in comparison.left_out.items()),
        *comparison.caveats,
    ]
    return document(
        [
            f"## Regression gate: {comparison.verdict}",
            f"Candidate {markdown(comparison.candidate_model)} against baseline "
            f"{markdown(comparison.baseline_model)}. A metric passes if its lower bound is above "
            f"{limit}, and regresses if its upper bound is below {limit}. "
            f"{_TESTS[comparison.test]}".strip(),
            markdown_table(header, rows, text={0, 1, 9}) if rows else "No metric can be gated.",
            *_without_skips(comparison),
            "\n".join(f"- {markdown(note)}" for note in notes),
        ]
    )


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


def _notes(name: str, metric: MetricVerdict) -> Iterator[str]:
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
