"""The Markdown that `compare` and `agreement` print."""

from multiref_compass.ranking.agreement import Agreement
from multiref_compass.ranking.comparison import Comparison, MetricVerdict, Verdict
from multiref_compass.ranking.grid import INDICATIVE
from multiref_compass.tables.markup import (
    NOTHING,
    bounds,
    document,
    figure,
    markdown,
    markdown_table,
    source,
)


def comparison_markdown(comparison: Comparison) -> str:
    header = [
        *("Metric", "Verdict", "Baseline", "Candidate", "Difference"),
        *("Lower bound", "Upper bound", "Pairs", "Counted lowest", "Scored by"),
    ]
    rows = [
        [
            markdown(name),
            f"**{metric.verdict}**" if metric.verdict == Verdict.REGRESSION else metric.verdict,
            *(figure(value, 3) for value in _figures(metric)),
            *(metric.pairs, metric.counted_lowest, markdown(source(metric.info))),
        ]
        for name, metric in comparison.metrics.items()
    ]
    notes = [
        *(f"{n} cannot pass: {m.obstacle}." for n, m in comparison.metrics.items() if m.obstacle),
        *(f"{name} is not in the gate: {why}." for name, why in comparison.left_out.items()),
        *comparison.caveats,
    ]
    limit = f"{-comparison.margin:zg}"
    return document(
        [
            f"## Regression gate: {comparison.verdict}",
            f"Candidate {markdown(comparison.candidate_model)} against baseline "
            f"{markdown(comparison.baseline_model)}. A metric passes if its lower bound is above "
            f"{limit}, and regresses if its upper bound is below {limit}.",
            markdown_table(header, rows, text={0, 1, 9}) if rows else "No metric can be gated.",
            "\n".join(f"- {markdown(note)}" for note in notes),
        ]
    )


def _figures(metric: MetricVerdict) -> list[float | None]:
    ends = (metric.bounds.low, metric.bounds.high) if metric.bounds else (None, None)
    return [metric.baseline_mean, metric.candidate_mean, metric.difference, *ends]


def agreement_markdown(agreement: Agreement) -> str:
    header = [
        *("Metric", "Clips", "Spearman", "95% interval"),
        *("Pairs", "Tied", "Pairwise accuracy", "95% interval", "Scored by", "Against"),
    ]
    rows = [
        [
            markdown(name) + " †" * metric.info.indicative,
            metric.clips or NOTHING,
            *(figure(metric.correlation, 3), bounds(metric.correlation_interval, 3)),
            *(metric.pairs, metric.tied_pairs),
            *(figure(metric.accuracy, 3), bounds(metric.accuracy_interval, 3)),
            markdown(source(metric.info)),
            markdown(source(metric.other)) if metric.other else "labels",
        ]
        for name, metric in agreement.metrics.items()
    ]
    indicative = any(metric.info.indicative for metric in agreement.metrics.values())
    return document(
        [
            "## Agreement",
            markdown_table(header, rows, text={0, 8, 9}),
            "A pair is two models on one prompt, labelled as unequal. One that the metric ties "
            "counts as half right, so chance is 0.5.",
            f"† {INDICATIVE}" * indicative,
            *map(markdown, agreement.caveats),
        ]
    )
