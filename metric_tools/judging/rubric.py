"""Reads the files of a rubrics/ folder: instructions, scales of answers, and fixed questions."""

import tomllib
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from metric_tools.judging.provider import Question


class _Item(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str
    scale: str


class Rubric(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    text: str
    scales: dict[str, dict[str, str]] = {}  # name -> allowed answer -> its meaning
    items: dict[str, _Item] = {}  # by question id

    def questions(self) -> list[Question]:
        return [Question(id, item.text, self.scales[item.scale]) for id, item in self.items.items()]


@cache
def rubric(folder: Path, name: str) -> Rubric:
    return Rubric(**tomllib.loads((folder / f"{name}.toml").read_text(encoding="utf-8")))
