"""Reads the files in rubrics/: instructions, scales of answers, and fixed questions."""

import tomllib
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from metric_tools.judge.provider import Question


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
def rubric(name: str) -> Rubric:
    path = Path(__file__).with_name("rubrics") / f"{name}.toml"
    return Rubric(**tomllib.loads(path.read_text(encoding="utf-8")))
