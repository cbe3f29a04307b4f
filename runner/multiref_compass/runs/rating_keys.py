"""What the blind names of a rating page stand for. It stays with the run, away from the raters."""

import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from metric_tools.contract import explain
from metric_tools.storage.store import digest, write_text
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import read_bytes
from multiref_compass.manifest.sample import Identity, Sample

KEYS = "rating_keys"  # no run owns this folder, so a key outlives a rerun
BLIND_NAME = re.compile(r"x[0-9a-f]{16}")  # the letter keeps a spreadsheet from reading a number

Mode = Literal["rate", "choose"]


class KeyedClip(BaseModel):
    sample_id: str
    model_name: str
    seed: str
    content: str  # tells it from a later clip of the same row

    @classmethod
    def of(cls, sample: Sample) -> Self:
        files = [sample.file_sha256.get(field) for field in ("video_path", "audio_path")]
        row = sample.model_dump(include={"sample_id", "model_name", "seed"})
        return cls(**row, content=digest(files))

    @property
    def identity(self) -> Identity:
        return self.sample_id, self.model_name, self.seed


class RatingKey(BaseModel):
    format_version: Literal[2] = 2
    mode: Mode
    questions: dict[str, str]  # by the name of a metric, or by one of the user's; in their order
    seed: int  # of the draw
    clips: dict[str, KeyedClip]  # by blind name
    drawn_from: dict[str, list[str]] | None = None  # by model: the sample ids that had a score

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("format_version") == 1:
            asked = {data.get("metric"): data.get("question")}
            return data | {"format_version": 2, "questions": asked}
        return data

    def was_drawn_from(self, prompts: Iterable[str]) -> bool:
        """For a key without `drawn_from`: whether a draw from these gives its prompts again."""
        drawn = {clip.sample_id for clip in self.clips.values()}
        return set(shuffled(prompts, random.Random(self.seed))[: len(drawn)]) == drawn


def shuffled(prompts: Iterable[str], chance: random.Random) -> list[str]:
    """All of them, so that a larger draw holds a smaller one."""
    order = sorted(prompts)
    chance.shuffle(order)
    return order


def key_path(run: Path, name: str) -> Path:
    return run / KEYS / f"{name}.json"


def write_key(run: Path, name: str, key: RatingKey) -> None:
    write_text(key_path(run, name), key.model_dump_json(indent=2) + "\n")


def read_key(run: Path, name: str) -> RatingKey:
    if not BLIND_NAME.fullmatch(name):
        raise InputError(f"the rating_key {name!r} is not one that a rating page wrote")
    path = key_path(run, name)
    if not path.is_file():
        raise InputError(
            f"{path} is missing, so the page was made from another run; "
            "if that run scored the same clips, copy the file from there"
        )
    try:
        return RatingKey.model_validate_json(read_bytes(path))
    except ValidationError as error:
        raise InputError(f"{path} is damaged, or of a later release: {explain(error)}") from None
