"""A prompt's checklist: the output of the step `checklist`, and the format that users edit."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from metric_tools.contract import NonBlank

Category = Literal["Important Action", "Wearing Requirement", "Basic Requirement", "Other Detail"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class VisualItem(_Strict):
    question: NonBlank
    category: Category


class SpokenLine(_Strict):
    speaker: str = ""  # such as "@Image1"; empty where the prompt names nobody
    text: NonBlank
    language: Literal["en", "zh", "unknown"] = "unknown"


class TemporalItem(_Strict):
    question: NonBlank
    # The order of two events; that a required shot exists; that the clip is cut into shots.
    kind: Literal["order", "shot", "cuts"]


class Checklist(_Strict):
    visual: list[VisualItem] = []
    audio: list[NonBlank] = []
    speech: list[SpokenLine] = []
    temporal: list[TemporalItem] = []
