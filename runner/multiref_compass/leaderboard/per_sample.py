"""The tables with a row for each row of the manifest."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.files.sheets import write_csv
from multiref_compass.runs.grid import JUDGE_SD
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import FLAGS

FIRST_COLUMNS = (
    *("sample_id", "model_name", "video_path", "metric_name", "score", "status", "reason"),
    "raw_score",
)
_LAST = ("board", "code", "backend", "judge", "caveat")
_PASTE_COLUMNS = (
    *("task_id", "sample_id", "model_name", "video_path", "error"),
    *("Paste Artifact Quality Score", "Paste Integration"),
    *("Paste Integration reason", "Paste Artifact Quality Score reason"),
    *("severity", "has_paste_artifact", "paste_penalty", "comments"),
    *("status", "code", "items", "backend", "judge", "caveat"),
)


class PerSampleTable:
    """Keeps one metric's cells, and none of the other details, as its records stream past."""

    def __init__(self, info: MetricInfo, caveat: str, *, seeded: bool) -> None:
        self._caveat = caveat
        self._seed = ["seed"] * seeded
        shown = {*info.columns, *info.notes, *[FLAGS] * bool(info.flags)}
        self._keys = sorted(shown - {*FIRST_COLUMNS, *_LAST, JUDGE_SD, *self._seed})
        self._rows: list[list[object]] = []

    def noting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._rows.append(
                [
                    *(record.sample_id, record.model_name, record.video_path, record.metric),
                    *(record.score, record.status, record.reason, record.raw_score),
                    *map(_cell, map(record.details.get, self._keys)),
                    *(record.board, record.code, record.backend, record.judge, self._caveat),
                    _cell(record.details.get(JUDGE_SD)),
                    *(record.seed for _ in self._seed),
                ]
            )
            yield record

    def write(self, path: Path) -> None:
        header = [*FIRST_COLUMNS, *self._keys, *_LAST, JUDGE_SD, *self._seed]
        spread = header.index(JUDGE_SD)
        if all(row[spread] is None for row in self._rows):
            del header[spread]
            for row in self._rows:
                del row[spread]
        write_csv(path, header, self._rows)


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
