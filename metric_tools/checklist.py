"""A prompt's checklist: the output of the step `checklist`, and the format that users edit."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Category = Literal["Important Action", "Wearing Requirement", "Basic Requirement", "Other Detail"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class VisualItem(_Strict):
    question: Text
    category: Category


class SpokenLine(_Strict):
    speaker: str = ""  # such as "@Image1"; empty where the prompt names nobody
    text: Text
    language: Literal["en", "zh", "unknown"] = "unknown"


class TemporalItem(_Strict):
    question: Text
    # The order of two events; that a required shot exists; that the clip is cut into shots.
    kind: Literal["order", "shot", "cuts"]


class Checklist(_Strict):
    visual: list[VisualItem] = []
    audio: list[Text] = []
    speech: list[SpokenLine] = []
    temporal: list[TemporalItem] = []
