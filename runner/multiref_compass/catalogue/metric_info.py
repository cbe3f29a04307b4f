"""How a metric was computed, as a run records it."""

from typing import Any, Literal

from pydantic import BaseModel

from metric_tools.storage.store import digest

PaperScale = Literal["score", "raw_score", "protocol_score"]  # the column that papers print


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
    def shows_raw(self) -> bool:
        """Whether the tables print the raw mean beside the score."""
        return self.paper_scale == "raw_score" or bool(self.raw_better) or self.raw_disputed

    @property
    def method(self) -> str:
        """Equal where results are interchangeable. Release 0.1.0 stored only the two hashes."""
        return self.method_sha256 or digest([self.code_sha256, self.lock_sha256])
