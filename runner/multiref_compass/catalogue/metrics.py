"""The metrics, companions and steps of manifests/metrics.yaml."""

from functools import cache
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict

from multiref_compass.catalogue.metric_info import PaperScale
from multiref_compass.locations import MANIFESTS

SkipRule = Literal[
    "no_visual_reference",
    "no_reference_audio",
    "no_speech_wanted",
    "no_sound_wanted",
    "no_spoken_line",
    "no_quotation",
]


class Entry(BaseModel):
    """Part of a YAML file: a key that we do not know is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Judging(Entry):
    tier: Literal["pro", "flash"]
    hears: bool = False  # whether the judge must hear the clip


class Metric(Entry):
    """A metric, or a step that feeds one. Its name is also the name of its task."""

    group: str = ""
    summary: str = ""
    fields: list[str] = ["video_path"]  # the manifest's columns that its task receives
    skip_when: list[SkipRule] = []
    steps: list[str] = []
    judge: Judging | None = None
    paper_scale: PaperScale | None = "score"
    columns: list[str] = []  # numbers in a response's details: shown for each row, and averaged
    notes: list[str] = []  # other details shown for each row
    flags: dict[str, str] = {}  # a code in the details' `flags` -> how "Rows that ..." goes on


class Expected(Entry):
    """The changes under which `probe` scores one metric, by what its score must do."""

    falls: list[str] = []
    never_rises: list[str] = []
    holds: list[str] = []


class Companion(Metric):
    """A figure that papers report beside the protocol's. It is scored only when asked for."""

    paper_scale: PaperScale | None = "raw_score"
    raw_better: Literal["higher", "lower"] | None  # None where papers disagree: it is not ranked
    raw_pooled: tuple[str, str] | None = None  # a model's figure is the ratio of these columns
    # A metric whose result it is read from, in a profile where that metric's tool serves it too.
    reuses: str = ""
    # Its back end in any other profile, written as a profile would. Empty: not covered there.
    default: dict[str, Any] = {}
    probe: Expected | None = None  # in place of an entry in manifests/probe.yaml


class Catalogue(Entry):
    metrics: dict[str, Metric]
    companions: dict[str, Companion]  # each after the one that it reuses
    steps: dict[str, Metric]
    questions: dict[str, str]  # for raters, by metric


@cache
def catalogue() -> Catalogue:
    return Catalogue(**yaml.safe_load((MANIFESTS / "metrics.yaml").read_text(encoding="utf-8")))
