"""A scorer's table: a row for each clip, and a column for each metric (docs/training.md)."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from multiref_compass.runs.provenance import Provenances
from multiref_compass.runs.record import Record
from multiref_compass.service.warm import Answers


def clip_table(answers: Answers, metrics: Sequence[str], caveat: str) -> pd.DataFrame:
    """No metric's name holds a dot, so `METRIC.status` can be no other metric."""
    samples = answers.samples
    names = ["sample_id", "model_name", *["seed"] * any(s.seed for s in samples), "video_path"]
    columns: dict[str, Any] = {name: [sample.field(name) for sample in samples] for name in names}
    provenances = Provenances(answers.provenance, samples, answers.records, caveat)
    records = {name: answers.of(name) for name in metrics}
    columns |= {name: _numbers(records[name], "score") for name in metrics}
    for name, rows in records.items():
        columns |= {
            f"{name}.raw_score": _numbers(rows, "raw_score"),
            f"{name}.status": [row.status for row in rows],
            f"{name}.code": [str(row.code or "") for row in rows],
            f"{name}.reason": [row.reason for row in rows],
            # As text, since Parquet and trackers refuse a column of unlike objects.
            f"{name}.details": [json.dumps(row.details, ensure_ascii=False) for row in rows],
            f"{name}.provenance": [
                provenances.of(name, row.identity).model_dump_json(exclude_defaults=True)
                for row in rows
            ],
        }
    return pd.DataFrame(columns)


def _numbers(records: Sequence[Record], field: str) -> Any:
    return np.array([getattr(record, field) for record in records], dtype=float)  # None is NaN
