"""Gives a folder of per_sample.csv tables the record that the report is made from."""

import math
from collections.abc import Iterator
from pathlib import Path

from metric_tools.contract import Code
from multiref_compass.files import sheets
from multiref_compass.manifest.sample import Sample
from multiref_compass.ranking.csv_scores import REQUIRED
from multiref_compass.ranking.grid import Scores
from multiref_compass.runs.folder import RESULTS, SAMPLES
from multiref_compass.runs.record import Record

Identity = tuple[str, str]


def write_record(folder: Path, scores: Scores, record: Path) -> None:
    """The numbers are those of `scores`, which are checked and on 1-5; the tables add the text."""
    clips: dict[Identity, str] = {}
    with (record / RESULTS).open("w", encoding="utf-8") as file:
        for name in scores.metrics:
            for result in _records(folder, scores, name):
                row = result.sample_id, result.model_name
                clips[row] = clips.get(row) or result.video_path
                file.write(result.model_dump_json() + "\n")
    boards = dict(zip(scores.prompts, scores.boards, strict=True))
    with (record / SAMPLES).open("w", encoding="utf-8") as file:
        for (prompt, model), clip in clips.items():
            sample = Sample(
                sample_id=prompt, model_name=model, board=boards[prompt], video_path=clip
            )
            file.write(sample.model_dump_json() + "\n")


def _records(folder: Path, scores: Scores, name: str) -> Iterator[Record]:
    metric = scores.metrics[name]
    models = {model: number for number, model in enumerate(scores.models)}
    prompts = {prompt: number for number, prompt in enumerate(scores.prompts)}
    for row in sheets.read_sheet(folder / "metrics" / name / "per_sample.csv", REQUIRED).rows:
        prompt, model = row.cells["sample_id"].strip(), row.cells["model_name"].strip()
        place = models[model], prompts[prompt]
        code = row.cells.get("code", "").strip()
        yield Record.model_validate(
            {
                "metric": name,
                "sample_id": prompt,
                "model_name": model,
                "video_path": row.cells.get("video_path", ""),
                "status": row.cells["status"].strip().lower(),
                "score": _number(metric.score[place]),
                "raw_score": _number(metric.raw_score[place]),
                "reason": row.cells.get("reason", ""),
                "code": code if code in Code.__members__.values() else None,
                "details": {key: _number(values[place]) for key, values in metric.columns.items()},
            }
        )


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
