"""Reads a run folder."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from metric_tools.contract import Code, explain
from multiref_compass.errors import InputError
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.contents import CONFIG, MAX_LINE_BYTES, RESULTS, SAMPLES, config_bytes
from multiref_compass.runs.record import FORMAT_VERSION, Record, RunConfig
from multiref_compass.runs.switching import settle

Line = TypeVar("Line", bound=BaseModel)


@dataclass(frozen=True)
class Run:
    folder: Path
    config: RunConfig

    def samples(self) -> Iterator[Sample]:
        """The manifest's rows, in order."""
        return (sample for _, sample in read_lines(self.folder / SAMPLES, Sample))

    def records(self) -> Iterator[Record]:
        """Streams the results: metric by metric, then step by step, each in the rows' order."""
        return (record for _, record in read_lines(self.folder / RESULTS, Record))

    def stopped_early(self) -> bool:
        """Whether any row is `not_reached`. The results are parsed only if they hold that word."""
        with suppress(FileNotFoundError), (self.folder / RESULTS).open("rb") as file:
            word = Code.NOT_REACHED.encode()
            if not any(word in line for line in iter(partial(file.readline, MAX_LINE_BYTES), b"")):
                return False
        return any(record.code == Code.NOT_REACHED for record in self.records())

    def how_to_complete(self) -> str:
        """The command that scores what it did not reach, and takes the rest from its cache."""
        return self._command("--repeat", "complete")

    def how_to_rescore(self) -> str:
        free = "judge replies in its cache are not paid for again"
        if self.config.protocol != "multiref":
            return f"To rescore {self.folder}, run the command that made it again; {free}."
        return f"Rescore {self.folder} ({free}):\n  {self._command('--rescore', 'rescored')}"

    def _command(self, flag: str, suffix: str) -> str:
        """Names the run's own cache, since that is where its judge's replies are."""
        words = [flag, str(self.folder), "--output", f"{self.folder.resolve()}-{suffix}"]
        if address := self.config.settings.get("judge_base_url"):
            words += ["--judge-base-url", address]
        if (cache := self.config.settings.get("result_cache")) and Path(cache).is_dir():
            words += ["--result-cache", cache]
        return f"multiref-compass evaluate {shlex.join(words)}"


def open_run(folder: Path) -> Run:
    settle(folder)
    path = folder / CONFIG
    try:
        stored = json.loads(config_bytes(folder))
    except InputError as error:
        raise InputError(f"{folder} is not a run folder: {error}") from None
    except (ValueError, RecursionError) as error:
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


def read_lines(path: Path, model: type[Line]) -> Iterator[tuple[bytes, Line]]:
    """Each as it is stored, and as it is understood."""
    if not path.is_file():
        raise InputError(f"{path} is missing")
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                limit = f"the limit of {MAX_LINE_BYTES >> 20} MB"
                raise InputError(f"{path}, line {number}, is damaged: it is longer than {limit}")
            try:
                yield line, model.model_validate_json(line)
            except ValidationError as error:
                raise InputError(f"{path}, line {number}, is damaged: {explain(error)}") from None
