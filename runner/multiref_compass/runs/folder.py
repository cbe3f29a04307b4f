"""Reads a run folder."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from metric_tools.contract import explain
from multiref_compass.errors import InputError
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.record import FORMAT_VERSION, Record, RunConfig

CONFIG = "run_config.json"
SAMPLES = "samples.jsonl"
RESULTS = "results.jsonl"

Line = TypeVar("Line", bound=BaseModel)


@dataclass(frozen=True)
class Run:
    folder: Path
    config: RunConfig

    def samples(self) -> Iterator[Sample]:
        """The manifest's rows, in order."""
        return _lines(self.folder / SAMPLES, Sample)

    def records(self) -> Iterator[Record]:
        """Streams the results: metric by metric, then step by step, each in the rows' order."""
        return _lines(self.folder / RESULTS, Record)


def open_run(folder: Path) -> Run:
    path = folder / CONFIG
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is not a run folder: cannot read {CONFIG} ({error})") from None
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}; "
            "if a later release wrote it, upgrade multiref-compass"
        )
    try:
        config = RunConfig.model_validate(stored)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {explain(error)}") from None
    if config.state == "running":
        raise InputError(f"the run in {folder} has not finished; run its command again to resume")
    return Run(folder, config)


def _lines(path: Path, model: type[Line]) -> Iterator[Line]:
    if not path.is_file():
        raise InputError(f"{path} is missing")
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield model.model_validate_json(line)
            except ValidationError as error:
                raise InputError(f"{path}, line {number}, is damaged: {explain(error)}") from None
