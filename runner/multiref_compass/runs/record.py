"""What a run folder stores (docs/outputs.md). Every table and report derives from these."""

from dataclasses import dataclass
from operator import not_
from typing import Any, Literal

from pydantic import BaseModel, Field, FiniteFloat

from metric_tools.contract import Code, Status, Usage
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.manifest.sample import Identity

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Length:
    """Of a row's clip. It is stored so that another run's clips can be held to it."""

    seconds: FiniteFloat
    owed: FiniteFloat  # the seconds that its score has been held to
    is_asked: bool = False  # by the row's `duration`, which overrules any rival


class Record(BaseModel):
    """One line of results.jsonl: a metric's, or a step's, result for one row of the manifest."""

    metric: str
    sample_id: str
    model_name: str
    board: str = ""
    video_path: str = ""
    status: Status  # "done" only for a step
    score: float | None = None
    raw_score: float | None = None
    reason: str = ""
    code: Code | None = None
    backend: str = ""
    judge: str = ""
    details: dict[str, Any] = {}
    output: dict[str, Any] | None = None  # a step's
    usage: Usage | None = None  # what the result took when it was made; one row of those sharing it
    artifacts: dict[str, str] = {}  # name -> a picture's path inside the run folder
    seed: str = ""
    length: Length | None = Field(None, exclude_if=not_)  # for a metric that `owes_length`

    @property
    def identity(self) -> Identity:
        return self.sample_id, self.model_name, self.seed


class Work(BaseModel):
    """What this run itself did; the rest came from the cache."""

    tasks_run: int = 0
    tasks_cached: int = 0
    workers_started: int = 0
    usage: Usage = Usage()


class RunConfig(BaseModel):
    """run_config.json. The original's keys come first."""

    input: str
    output: str
    metrics: list[str]
    voice_timbre_min_speech_sec: float = 2.5
    voice_timbre_device: str = "auto"
    model_cache: str | None = None
    paste_per_sample: str | None = None
    auto_paste: bool = True

    format_version: int = FORMAT_VERSION
    protocol: str = "multiref"
    state: Literal["running", "complete", "interrupted"] = "running"
    started: str = ""
    versions: dict[str, str] = {}
    profile: str = ""
    caveat: str = ""  # the profile's warning, which every table repeats
    runtime: str = ""
    seed: int = 0
    settings: dict[str, Any] = {}  # every option of `evaluate`, for --repeat
    manifest_sha256: str = ""  # of the selected rows, before sharding
    checklists_sha256: str = ""  # of checklists.json as a judge made it, to notice edits
    provenance: dict[str, MetricInfo] = {}  # the metrics, then their steps
    work: Work = Work()
    logs: list[str] | None = None  # the files in logs/ that its workers wrote

    @property
    def release(self) -> str:
        return self.versions.get("multiref-compass", "unknown")
