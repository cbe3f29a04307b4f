"""A run's ranking and its rows, as DataFrames."""

from pathlib import Path
from typing import get_args

import pandas as pd

from multiref_compass.errors import InputError
from multiref_compass.leaderboard.lines import rank_note
from multiref_compass.leaderboard.metric import metric_caveat
from multiref_compass.leaderboard.per_sample import FIRST_COLUMNS
from multiref_compass.leaderboard.standings import (
    Board,
    Estimate,
    MetricStanding,
    Standings,
    standings,
)
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.reader import load_scores
from multiref_compass.stats.intervals import Test
from multiref_compass.stats.paired_tests import PairVerdict

_COLUMNS = {
    **{"model_name": "object", "metric_name": "object", "rank": "Int64"},
    **dict.fromkeys(("rank_score", "mean_score", "ci_low", "ci_high", "coverage"), "float64"),
    **{"num_withheld": "Int64", "rank_prompts": "Int64", "rank_provisional": "bool"},
    **dict.fromkeys(("num_scored", "num_failed", "num_skipped"), "Int64"),
    **{"mean_raw_score": "float64", "better_than": "object"},
    **dict.fromkeys(("backend", "judge", "rank_note", "caveat"), "object"),
}

_PER_SAMPLE = (*FIRST_COLUMNS, "board", "code", "backend", "judge", "details")


def ranking_frame(folder: Path, board: str | None = None, test: Test = "bounded") -> pd.DataFrame:
    """A row for each metric and model, best first; then the groups, named as in leaderboard.csv."""
    if test not in get_args(Test):
        raise InputError(f"test is {test!r}; give 'bounded' or 't'")
    result = standings(load_scores(folder), test)
    if board is not None and board not in result.boards:
        known = ", ".join(result.boards) or "none"
        raise InputError(f"{folder} has no board {board!r}; its boards: {known}")
    chosen = result.overall if board is None else result.boards[board]
    return summary_frame(result, chosen, with_groups=True)


def summary_frame(result: Standings, chosen: Board, *, with_groups: bool = False) -> pd.DataFrame:
    rows = [row for name, m in chosen.metrics.items() for row in _metric_rows(name, m, result)]
    for name, group in chosen.groups.items() if with_groups else ():
        remarks = [remark for member in group.metrics for remark in result.remarks[member]]
        shared = {
            "metric_name": f"group_{name}",
            "rank_provisional": group.provisional,
            "caveat": " ".join([*result.caveats, *remarks]),
        }
        rows += [_row(model, entry) | shared for model, entry in group.models.items()]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _metric_rows(name: str, metric: MetricStanding, result: Standings) -> list[dict[str, object]]:
    leads = [pair for pair in metric.pairs.values() if pair.verdict == PairVerdict.BETTER]
    shared = {
        "metric_name": name,
        "rank_provisional": metric.provisional,
        "backend": metric.info.backend,
        "judge": metric.info.judge,
        "rank_note": rank_note(metric),
        "caveat": metric_caveat(metric.info, [*result.caveats, *result.remarks[name]]),
    }
    return [
        {
            **_row(model, entry),
            **shared,
            "num_scored": entry.scored,
            "num_failed": entry.failed,
            "num_skipped": entry.skipped,
            "mean_raw_score": entry.raw_mean,
            "better_than": [pair.second for pair in leads if pair.first == model],
        }
        for model, entry in metric.models.items()
    ]


def _row(model: str, entry: Estimate) -> dict[str, object]:
    return {
        "model_name": model,
        "rank": entry.rank,
        "rank_score": entry.rank_score,
        "mean_score": entry.mean,
        "ci_low": entry.interval.low if entry.interval else None,
        "ci_high": entry.interval.high if entry.interval else None,
        "coverage": entry.coverage,
        "num_withheld": entry.withheld,
        "rank_prompts": entry.rank_prompts,
    }


def per_sample_frame(folder: Path) -> pd.DataFrame:
    run = open_run(folder)
    rows = [
        record.model_dump(mode="json") | {"metric_name": record.metric}
        for record in run.records()
        if record.metric in run.config.metrics
    ]
    columns = [*_PER_SAMPLE, *["seed"] * any(row["seed"] for row in rows)]
    return pd.DataFrame(rows, columns=columns).astype({"score": float, "raw_score": float})
