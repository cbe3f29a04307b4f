"""One metric's summary files: model_summary.csv, ranking.md and details.json."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from metric_tools.storage.store import write_text
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.files.sheets import write_csv
from multiref_compass.leaderboard.lines import rank_note
from multiref_compass.leaderboard.markup import (
    ESTIMATE_COLUMNS,
    NOTHING,
    bounds,
    document,
    estimate_cells,
    figure,
    markdown,
    markdown_table,
    percent,
    raw_note,
    source,
    stored,
    title,
)
from multiref_compass.leaderboard.standings import MetricStanding, Standings
from multiref_compass.manifest.sample import by_name
from multiref_compass.runs.grid import INDICATIVE
from multiref_compass.runs.record import RunConfig
from multiref_compass.stats.intervals import DECIMALS
from multiref_compass.stats.paired_tests import PairTest, PairVerdict

_SMALLEST_P = 0.001  # shown


def metric_caveat(info: MetricInfo, caveats: Sequence[str]) -> str:
    return " ".join([*caveats, INDICATIVE] if info.indicative else caveats)


def write_metric(folder: Path, name: str, standings: Standings, config: RunConfig) -> None:
    metric = standings.overall.metrics[name]
    caveat = metric_caveat(metric.info, [*standings.caveats, *standings.remarks[name]])
    _write_summary(folder / "model_summary.csv", name, metric, caveat)
    write_text(folder / "ranking.md", _ranking(name, metric, caveat))
    details = _details(name, metric, caveat, config) | {"test": standings.test}
    write_text(folder / "details.json", json.dumps(details, indent=2, ensure_ascii=False) + "\n")


def _write_summary(path: Path, name: str, metric: MetricStanding, caveat: str) -> None:
    info = metric.info
    header = [
        *("model_name", "metric_name", "mean_score", "num_scored", "num_failed", "num_skipped"),
        *metric.columns,
        *("mean_raw_score", *ESTIMATE_COLUMNS, "num_shared", "shared_mean_score", "shared_rank"),
        *("backend", "judge", "caveat"),
        *("rank_score", "rank_prompts", "num_withheld", "rank_provisional", "rank_note"),
        "num_not_reached",
    ]
    note = rank_note(metric)
    rows = [
        [
            *(model, name, stored(entry.mean), entry.scored, entry.failed, entry.skipped),
            *(stored(entry.breakdown[key]) for key in metric.columns),
            *(stored(entry.raw_mean), *estimate_cells(entry)),
            *(metric.shared_prompts, stored(entry.shared_mean), entry.shared_rank),
            *(info.backend, info.judge, caveat),
            *(stored(entry.rank_score), entry.rank_prompts, entry.withheld),
            *(metric.provisional, note, entry.not_reached),
        ]
        for model, entry in sorted(metric.models.items(), key=lambda item: by_name(item[0]))
    ]
    write_csv(path, header, rows)


def _ranking(name: str, metric: MetricStanding, caveat: str) -> str:
    info = metric.info
    scale = " The mean raw score is on the paper's scale." * (info.paper_scale == "raw_score")
    if note := raw_note(info):
        scale += f" Raw score: {note}."
    counts = [entry.rank_prompts or 0 for entry in metric.models.values() if entry.rank]
    extent = " to ".join(map(str, sorted({min(counts), max(counts)}))) if counts else ""
    ranked_on = f" The rank score is over {extent}." * bool(counts)
    blocks = [
        f"# {markdown(title(name))} Ranking",
        _ranks(metric),
        rank_note(metric),
        f"Scored by: {markdown(source(info))}. Coverage is the scored share of the "
        f"{metric.applicable_prompts} applicable prompts.{ranked_on}{scale}",
        f"**{markdown(caveat)}**" if caveat else "",
        *_neighbours(metric),
        *_shared_ranks(metric),
    ]
    return document(blocks)


def _ranks(metric: MetricStanding) -> str:
    stopped = any(entry.not_reached for entry in metric.models.values())
    header = [
        *("Rank", "Model", "Mean Score", "Scored", "Failed", "Skipped", "95% Interval", "Coverage"),
        *("Mean Raw Score", "Rank Score", "Withheld", *["Not Reached"] * stopped),
    ]
    rows = [
        [
            *(entry.rank or NOTHING, markdown(model), figure(entry.mean, 4)),
            *(entry.scored, entry.failed, entry.skipped, bounds(entry.interval, 4)),
            *(percent(entry.coverage), figure(entry.raw_mean, 4)),
            *(figure(entry.rank_score, 4), entry.withheld, *[entry.not_reached] * stopped),
        ]
        for model, entry in metric.models.items()
    ]
    return markdown_table(header, rows, text={1})


def _neighbours(metric: MetricStanding) -> list[str]:
    tests = [metric.pairs[pair] for pair in pairwise(metric.compared)]
    tests = [test for test in tests if test.prompts]
    if not tests:
        return []
    header = ["Model", "Next Model", "Shared Prompts", "Difference", "Corrected p", "Verdict"]
    header.append("95% Interval")
    rows = [
        [
            *(markdown(test.first), markdown(test.second), test.prompts),
            figure(test.difference, 4),
            f"{test.p_value:.3f}" if test.p_value >= _SMALLEST_P else f"below {_SMALLEST_P}",
            f"**{test.verdict}**" if test.verdict == PairVerdict.WORSE else test.verdict,
            bounds(test.interval, 4),
        ]
        for test in tests
    ]
    return [
        "## Neighbours",
        "Paired tests on the prompts that both models have a score for, corrected over all pairs. "
        "Better or worse is said only if the interval, corrected likewise, also excludes 0.",
        markdown_table(header, rows, text={0, 1, 5}),
    ]


def _shared_ranks(metric: MetricStanding) -> list[str]:
    if not (metric.coverage_differs and metric.compared):
        return []
    opening = ["## Shared prompts", "**Coverage differs**: the means are over different prompts."]
    if not metric.shared_prompts:
        return [*opening, "No prompt has a score for every ranked model."]
    sharing = sorted(metric.ranked or metric.compared, key=by_name)
    rows = []
    for model in sorted(sharing, key=lambda model: metric.models[model].shared_rank or 0):
        entry = metric.models[model]
        figures = figure(entry.shared_mean, 4), bounds(entry.shared_interval, 4)
        rows.append([entry.shared_rank, markdown(model), *figures])
    return [
        *opening,
        f"On the prompts that have a score for every ranked model ({metric.shared_prompts}):",
        markdown_table(["Rank", "Model", "Mean Score", "95% Interval"], rows, text={1}),
    ]


def _details(name: str, metric: MetricStanding, caveat: str, config: RunConfig) -> dict[str, Any]:
    info = metric.info
    steps = {step: config.provenance[step] for step in info.steps if step in config.provenance}
    return {
        "metric": name,
        "group": info.group,
        "implemented": bool(info.backend),
        **_method(info),
        "steps": {step: _method(step_info) for step, step_info in steps.items()},
        "summary": info.summary,
        "paper_scale": info.paper_scale,
        **info.model_dump(include={"raw_better", "raw_pooled"}, exclude_none=True),
        "indicative": info.indicative,
        "caveat": caveat,
        "input_samples": sum(m.scored + m.failed + m.skipped for m in metric.models.values()),
        "applicable_prompts": metric.applicable_prompts,
        "shared_prompts": metric.shared_prompts,
        "coverage_differs": metric.coverage_differs,
        "all_pairs": metric.has_all_pairs,
        "pairs": [_pair(pair) for pair in metric.pairs.values()],
        "rank_prompts": metric.rank_prompts,
        "rank_provisional": metric.provisional,
        "rank_note": rank_note(metric),
    }


def _method(info: MetricInfo) -> dict[str, Any]:
    weights = {file: weight.sha256 for file, weight in sorted(info.weights.items())}
    options = dict(sorted(info.options.items()))
    return {"backend": info.backend, "judge": info.judge, "options": options, "weights": weights}


def _pair(test: PairTest) -> dict[str, Any]:
    return {
        "first": test.first,
        "second": test.second,
        "prompts": test.prompts,
        "difference": None if test.difference is None else round(test.difference, DECIMALS),
        "p_value": float(f"{test.p_value:.{DECIMALS}g}"),
        "distinct": test.distinct,
        "ci_low": round(test.interval.low, DECIMALS) if test.interval else None,
        "ci_high": round(test.interval.high, DECIMALS) if test.interval else None,
        "verdict": test.verdict.value,
    }
