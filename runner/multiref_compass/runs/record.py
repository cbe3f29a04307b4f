"""What a run folder stores (docs/outputs.md). Every table and report derives from these."""

from typing import Any, Literal

from pydantic import BaseModel

from metric_tools.contract import Code, Status, Usage
from metric_tools.storage.store import digest
from multiref_compass.manifest.sample import Identity

FORMAT_VERSION = 1

PaperScale = Literal["score", "raw_score", "protocol_score"]  # the column that papers print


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

    @property
    def identity(self) -> Identity:
        return self.sample_id, self.model_name, self.seed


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
    columns_follow_score: bool = False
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
    def shows_raw(self) -> bool:
        """Whether the tables print the raw mean beside the score."""
        return self.paper_scale == "raw_score" or bool(self.raw_better) or self.raw_disputed

    @property
    def method(self) -> str:
        """Equal where results are interchangeable. Release 0.1.0 stored only the two hashes."""
        return self.method_sha256 or digest([self.code_sha256, self.lock_sha256])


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
