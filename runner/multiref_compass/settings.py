"""Every option of a run, whether it comes from the command line or from Python."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from metric_tools.contract import Device
from multiref_compass import locations
from multiref_compass.errors import InputError, require_utf8


def _split(value: Any) -> Any:
    items = value.split(",") if isinstance(value, str) else value
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))


def _variables() -> dict[str, str]:
    """They are recorded, so that a repeat has them. An older run's may hold others too."""
    return {LOCATION: os.environ[LOCATION]} if os.environ.get(LOCATION) else {}


LOCATION = "GOOGLE_CLOUD_LOCATION"  # Vertex's
DEFAULT_JUDGE_CONCURRENCY = 8

JudgeTier = Literal["standard", "flex", "batch"]
Names = Annotated[list[str], BeforeValidator(_split)]
FullPath = Annotated[Path, AfterValidator(locations.expanded)]

# These decide where and how fast a run goes, never what it finds.
OPERATIONAL = frozenset(
    {
        "output",
        "overwrite",
        "encoding",
        "model_cache",
        "result_cache",
        "runtime",
        "executor",
        "ray_address",
        "gpus",
        "workers",
        "timeout",
        "judge_concurrency",
        "judge_price",
        "judge_tier",
        "max_cost",
        "stop_wait",
    }
)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: FullPath
    output: FullPath
    overwrite: bool = Field(False, exclude=True)
    encoding: str = Field("", exclude=True)  # of `input`; the record holds the decoded rows
    metrics: Names = []  # none, or "all": every metric, in alphabetical order
    models: Names = []
    boards: Names = []
    shard: str = ""
    profile: str = "reference"
    seed: int = Field(0, ge=0)

    voice_timbre_min_speech_sec: float | None = Field(None, gt=0)  # None: the profile's, or 2.5
    voice_timbre_device: Device | None = None
    disable_stable_face_filter: bool = False
    paste_per_sample: FullPath | None = None
    disable_auto_paste: bool = False

    judge: str = ""
    # A repeat's, by task: the earlier run's judges, in place of what today's defaults would give.
    earlier_judges: dict[str, str] = Field({}, exclude=True)
    earlier_options: dict[str, dict[str, Any]] = Field({}, exclude=True)
    judge_base_url: str = ""
    judge_hears: bool | None = None
    judge_max_images: int | None = Field(None, ge=1)
    judge_fps: float | None = Field(None, gt=0, le=24)
    judge_repeats: int = Field(1, ge=1)
    rejudge: bool = False
    checklists: FullPath | None = None
    judge_concurrency: int | None = Field(None, ge=1, le=256)
    judge_price: list[str] = []
    judge_tier: JudgeTier = "standard"
    max_cost: float | None = Field(None, ge=0)
    stop_wait: float | None = Field(None, ge=0)  # None: until the paid calls in flight have ended
    variables: dict[str, str] = Field(default_factory=_variables)

    model_cache: FullPath = Field(default_factory=locations.model_cache)
    result_cache: FullPath = Field(default_factory=lambda: locations.cache_root() / "results")
    runtime: Literal["auto", "docker", "apptainer", "venv"] = "auto"
    executor: Literal["local", "ray"] = "local"
    ray_address: str = "auto"
    gpus: Names = []  # none named: those that the machine has
    workers: int | None = Field(None, ge=1)
    timeout: float = Field(1800, gt=0)

    @classmethod
    def parse(cls, **options: Any) -> Self:
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            problems = (
                f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}"
                for problem in error.errors()
            )
            raise InputError("; ".join(problems)) from None
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None

    @classmethod
    def without_run(cls, **options: Any) -> Self:
        """For a command that reads no manifest and writes no run folder."""
        return cls.parse(input=".", output=".", **options)

    @model_validator(mode="after")
    def _can_be_recorded(self) -> Self:
        for _, value in self:
            items = list(value.values()) if isinstance(value, dict) else value
            for item in items if isinstance(items, list) else [items]:
                if isinstance(item, str | Path):
                    require_utf8(str(item))
        return self

    @field_validator("shard")
    @classmethod
    def _shard_is_in_range(cls, shard: str) -> str:
        found = re.fullmatch(r"(\d+)/(\d+)", shard)
        if shard and not (found and 1 <= int(found[1]) <= int(found[2])):
            raise ValueError("write I/N, with I from 1 to N")
        return shard

    @field_validator("profile")
    @classmethod
    def _profile_is_found_again(cls, profile: str) -> str:
        is_file = profile.endswith((".yaml", ".yml")) or os.sep in profile
        return str(locations.expanded(profile)) if is_file else profile

    @field_validator("judge_base_url")
    @classmethod
    def _url_holds_no_secret(cls, url: str) -> str:
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("write an address like http://localhost:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("the address is recorded, so give the key in a variable instead")
        return url

    def shard_numbers(self) -> tuple[int, int]:
        index, count = (self.shard or "1/1").split("/")
        return int(index), int(count)

    def calls_in_flight(self) -> int:
        return self.judge_concurrency or DEFAULT_JUDGE_CONCURRENCY
