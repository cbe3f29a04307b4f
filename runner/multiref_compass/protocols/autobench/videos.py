"""Finds the questions' videos and subtitles in a copy of LongVideoBench."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from metric_tools.protocols.autobench.rule import MAX_FRAMES
from multiref_compass.catalogue.judges import is_local
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.records import read_records, valid_records
from multiref_compass.locations import expanded
from multiref_compass.manifest.reader import resolve_path
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.autobench.benchmark import Question
from multiref_compass.settings import Settings

INDEX = "lvb_test_wo_gt.json"
LOCAL_FRAMES = 4  # what the default local model can take on a CPU
# What a task needs in order to show a video.
FIELDS = ("video_path", "duration", "subtitle_path", "subtitle_offset", "max_frames", "whole_video")


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    video_path: str = Field(pattern=r"^[^\x00]+$")
    subtitle_path: str = Field(pattern=r"^[^\x00]*$")
    duration: float = Field(gt=0)
    starting_timestamp_for_subtitles: float


@dataclass(frozen=True)
class FrameLimit:
    """How much of each video a model is shown."""

    max_frames: int
    whole_video: bool

    @classmethod
    def of(cls, settings: Settings, *, whole_video: bool) -> "FrameLimit":
        usual = LOCAL_FRAMES if is_local(settings.judge) else MAX_FRAMES
        viewing = cls(min(MAX_FRAMES, settings.judge_max_images or usual), whole_video)
        if viewing.caveat:
            warn(viewing.caveat)
        return viewing

    @property
    def caveat(self) -> str:
        changes = [f"at most {self.max_frames} frames"] * (self.max_frames < MAX_FRAMES)
        changes += ["every subtitle and frames up to the end"] * self.whole_video
        return f"Not the protocol's view of the videos: {', '.join(changes)}." if changes else ""


def question_samples(
    questions: Mapping[str, Question], model: str, view: FrameLimit
) -> list[Sample]:
    """One for each question, with its text as the prompt. One without a video keeps its row."""
    if not os.environ.get("LVB_PATH"):
        raise InputError(f"set LVB_PATH to the folder that holds LongVideoBench's {INDEX}")
    root = expanded(os.environ["LVB_PATH"])
    records = _records(root / INDEX, {question.video_id for question in questions.values()})
    samples = []
    for row, (qid, question) in enumerate(questions.items(), 1):
        video, extra = "", dict[str, object](vars(view))
        if record := records.get(question.video_id):
            video = resolve_path(root / "videos", record.video_path)
            extra |= {
                "duration": record.duration,
                "subtitle_path": resolve_path(root / "subtitles", record.subtitle_path),
                "subtitle_offset": record.starting_timestamp_for_subtitles,
            }
        names = {"sample_id": qid, "model_name": model, "row": row}
        samples.append(Sample(**names, prompt=question.question, video_path=video, extra=extra))
    if not any(Path(sample.video_path).is_file() for sample in samples):
        raise InputError(f"{root} has none of the questions' videos in {INDEX} and in videos/")
    return samples


def _records(path: Path, wanted: set[str]) -> dict[str, _Record]:
    """A video has a record for each of LongVideoBench's own questions; the last one counts."""
    last = {
        record["video_id"]: (place, record)
        for place, record in read_records(path)
        if isinstance(record, dict) and isinstance(record.get("video_id"), str)
    }
    problems: list[str] = []
    videos = sorted(wanted & last.keys())
    records = list(valid_records((last[video] for video in videos), _Record, problems))
    refuse(path, problems)
    return {video: record for video, (_, record) in zip(videos, records, strict=True)}
