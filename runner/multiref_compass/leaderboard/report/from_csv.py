"""Gives a folder of per_sample.csv tables the record that the report is made from."""

from pathlib import Path

from multiref_compass.manifest.sample import Identity, Sample
from multiref_compass.runs.csv_scores import csv_records
from multiref_compass.runs.folder import RESULTS, SAMPLES
from multiref_compass.runs.grid import Scores


def write_record(folder: Path, scores: Scores, record: Path) -> None:
    """`scores` were read from `folder`, so its tables are checked."""
    clips: dict[Identity, str] = {}
    with (record / RESULTS).open("w", encoding="utf-8") as file:
        for name, metric in scores.metrics.items():
            table = folder / "metrics" / name / "per_sample.csv"
            for result in csv_records(table, name, list(metric.columns)):
                clips[result.identity] = clips.get(result.identity) or result.video_path
                file.write(result.model_dump_json() + "\n")
    boards = dict(zip(scores.prompts, scores.boards, strict=True))
    with (record / SAMPLES).open("w", encoding="utf-8") as file:
        for (prompt, model, seed), clip in clips.items():
            sample = Sample(
                sample_id=prompt, model_name=model, seed=seed, board=boards[prompt], video_path=clip
            )
            file.write(sample.model_dump_json() + "\n")
