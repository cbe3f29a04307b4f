"""The tables with a row for each row of the manifest."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from multiref_compass.catalogue.metric_info import MetricInfo
from multiref_compass.files.sheets import write_csv
from multiref_compass.leaderboard.markup import LATER_COLUMNS
from multiref_compass.runs.grid import JUDGE_SD
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import FLAGS

_THROUGH_SCORE = ("sample_id", "model_name", "video_path", "metric_name", "score")
_AFTER_SCORE = ("status", "reason", "raw_score")
_OURS = ("board", "code", "backend", "judge", "caveat")

_PASTE_COLUMNS = (
    *("task_id", "sample_id", "model_name", "video_path", "error"),
    *("Paste Artifact Quality Score", "Paste Integration"),
    *("Paste Integration reason", "Paste Artifact Quality Score reason"),
    *("severity", "has_paste_artifact", "paste_penalty", "num_subjects", "has_audio"),
    *("severe_artifacts", "minor_artifacts", "comments"),
    *("status", "code", "items", "backend", "judge", "caveat"),
)


class PerSampleTable:
    """Keeps one metric's cells, and none of the other details, as its records stream past."""

    def __init__(self, info: MetricInfo, caveat: str, *, seeded: bool) -> None:
        self._caveat = caveat
        self._seed = ["seed"] * seeded
        fixed = {*_THROUGH_SCORE, *_AFTER_SCORE, *_OURS, JUDGE_SD, *self._seed}
        shown = [*info.columns, *info.notes, *[FLAGS] * bool(info.flags)]
        keys = [key for key in dict.fromkeys(shown) if key not in fixed]
        self._early = [key for key in keys if info.columns_follow_score and key in info.columns]
        self._last = [key for key in LATER_COLUMNS if key in keys and key not in self._early]
        self._late = sorted(set(keys) - {*self._early, *self._last})
        self._rows: list[list[object]] = []

    def noting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            details = record.details
            self._rows.append(
                [
                    *(record.sample_id, record.model_name, record.video_path, record.metric),
                    record.score,
                    *map(_cell, map(details.get, self._early)),
                    *(record.status, record.reason, record.raw_score),
                    *map(_cell, map(details.get, self._late)),
                    *(record.board, record.code, record.backend, record.judge, self._caveat),
                    *map(_cell, map(details.get, [JUDGE_SD, *self._last])),
                    *(record.seed for _ in self._seed),
                ]
            )
            yield record

    def write(self, path: Path) -> None:
        header = [*_THROUGH_SCORE, *self._early, *_AFTER_SCORE, *self._late, *_OURS]
        spread, last = len(header), [*self._last, *self._seed]
        if any(row[spread] is not None for row in self._rows):
            write_csv(path, [*header, JUDGE_SD, *last], self._rows)
        else:
            rows = ([*row[:spread], *row[spread + 1 :]] for row in self._rows)
            write_csv(path, [*header, *last], rows)


def write_paste_table(path: Path, records: Iterable[Record], caveat: str, *, seeded: bool) -> None:
    """The original's file of paste verdicts, which `evaluate --paste-per-sample` reads back."""
    rows = (_paste_cells(record) | {"caveat": caveat} for record in records)
    columns = [*_PASTE_COLUMNS, *["seed"] * seeded]
    write_csv(path, columns, ([_cell(row.get(c)) for c in columns] for row in rows))


def _paste_cells(record: Record) -> dict[str, Any]:
    verdict = record.output or {}
    return verdict | {
        "task_id": "::".join(filter(None, record.identity)),
        "sample_id": record.sample_id,
        "model_name": record.model_name,
        "seed": record.seed,
        "video_path": record.video_path,
        "error": record.reason if record.status == "error" else "",
        "Paste Artifact Quality Score": verdict.get("paste_artifact_score"),
        "Paste Integration": verdict.get("paste_artifact_score"),
        "Paste Integration reason": verdict.get("reason"),
        "Paste Artifact Quality Score reason": verdict.get("reason"),
        "comments": record.reason if record.status == "skipped" else "",
        "status": record.status,
        "code": record.code,
        "backend": record.backend,
        "judge": record.judge,
    }


def _cell(value: Any) -> object:
    if not isinstance(value, (list, dict)):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    return json.dumps(value, ensure_ascii=False)
