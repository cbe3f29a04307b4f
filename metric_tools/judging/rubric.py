"""Reads the files of a rubrics/ folder: instructions, scales of answers, and fixed questions."""

import tomllib
from functools import cache

from pydantic import BaseModel, ConfigDict

from metric_tools.judging.provider import Question
from metric_tools.serving.spec import SOURCE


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
    """Of rubrics/NAME.toml, in the one protocol that has it."""
    [path] = SOURCE.glob(f"**/rubrics/{name}.toml")
    return Rubric(**tomllib.loads(path.read_text(encoding="utf-8")))
