"""A finished run as DataFrames."""

from pathlib import Path

import pandas as pd

from multiref_compass.leaderboard.standings import Standings
from multiref_compass.runs.folder import open_run

_PER_SAMPLE = (
    *("sample_id", "model_name", "video_path", "metric_name", "score", "status", "reason"),
    *("raw_score", "board", "code", "backend", "judge", "details"),
)


def per_sample_frame(folder: Path) -> pd.DataFrame:
    run = open_run(folder)
    rows = [
        record.model_dump(mode="json") | {"metric_name": record.metric}
        for record in run.records()
        if record.metric in run.config.metrics
    ]
    columns = [*_PER_SAMPLE, *["seed"] * any(row["seed"] for row in rows)]
    return pd.DataFrame(rows, columns=columns).astype({"score": float, "raw_score": float})


def summary_frame(standings: Standings) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model_name": model_name,
            "metric_name": metric_name,
            "mean_score": model.mean,
            "num_scored": model.scored,
            "num_failed": model.failed,
            "num_skipped": model.skipped,
            "rank": model.rank,
            "mean_raw_score": model.raw_mean,
            "ci_low": model.interval.low if model.interval else None,
            "ci_high": model.interval.high if model.interval else None,
            "coverage": model.coverage,
            "backend": metric.info.backend,
            "judge": metric.info.judge,
            "rank_score": model.rank_score,
            "rank_prompts": model.rank_prompts,
            "num_withheld": model.withheld,
            "rank_provisional": metric.provisional,
        }
        for metric_name, metric in standings.overall.metrics.items()
        for model_name, model in metric.models.items()
    )
