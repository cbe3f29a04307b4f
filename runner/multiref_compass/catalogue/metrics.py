"""The metrics, companions and steps of manifests/metrics.yaml."""

from functools import cache
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict

from metric_tools.storage.store import digest
from multiref_compass.locations import MANIFESTS

SkipRule = Literal[
    "no_visual_reference",
    "no_reference_audio",
    "no_speech_wanted",
    "no_sound_wanted",
    "no_spoken_line",
    "no_quotation",
]

PaperScale = Literal["score", "raw_score", "protocol_score"]  # the column that papers print
LEFT_OUT = "It was left out, since its weights could not be had."  # in place of a caveat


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
    needs_sound: bool = False  # a model that is entered as making none is left out of it
    owes_length: bool = False  # a clip that is far too short loses part of its score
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
    directions: dict[Literal["higher", "lower", "nearer 0", "neither"], list[str]]  # of columns


@cache
def catalogue() -> Catalogue:
    return Catalogue(**yaml.safe_load((MANIFESTS / "metrics.yaml").read_text(encoding="utf-8")))


class WeightFile(BaseModel):
    sha256: str
    revision: str = ""  # empty for a file placed by hand


class MetricInfo(BaseModel):
    """How a metric or step was computed in one run, and how to show it."""

    group: str = ""  # empty for a step
    summary: str = ""
    paper_scale: PaperScale | None = None
    raw_better: Literal["higher", "lower"] | None = None  # a companion states it
    raw_disputed: bool = False  # a companion whose direction papers disagree on
    raw_pooled: tuple[str, str] | None = None  # the raw mean is the ratio of these two columns
    columns: list[str] = []  # keys of `details` that are numbers, averaged in the summary
    notes: list[str] = []  # keys of `details` shown for each row only
    flags: dict[str, str] = {}  # a code in `details["flags"]` -> how "Rows that ..." goes on
    steps: list[str] = []

    backend: str = ""  # empty where the profile or judge does not cover the metric
    judge: str = ""  # its own, or its steps'
    indicative: bool = False  # only shown: stays out of ranks, group scores and the gate
    caveat: str = ""  # a measured weakness of the back end
    options: dict[str, Any] = {}  # those that can change a result
    tool: str = ""
    code_sha256: str = ""
    lock_sha256: str = ""
    method_version: int | None = None  # None for a user's program or an edited tool
    method_sha256: str = ""
    weights: dict[str, WeightFile] = {}  # by OWNER/REPO/FILE
    # Where its results were computed, cached ones included.
    environments: list[str] = []  # image ids, or environment names
    stacks: list[str] = []  # Python, FFmpeg, torch and the base image, as the workers found them
    devices: list[str] = []
    model_versions: list[str] = []  # as the judge's server named them

    @property
    def is_left_out(self) -> bool:
        return self.caveat == LEFT_OUT

    @property
    def shows_raw(self) -> bool:
        """Whether the tables print the raw mean beside the score."""
        return self.paper_scale == "raw_score" or bool(self.raw_better) or self.raw_disputed

    @property
    def method(self) -> str:
        """Equal where results are interchangeable. Release 0.1.0 stored only the two hashes."""
        return self.method_sha256 or digest([self.code_sha256, self.lock_sha256])
