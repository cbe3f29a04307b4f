"""Lays a record out for the page: its numbers, and where each prompt's lines lie."""

import math
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

from pydantic_core import from_json

from metric_tools.contract import Code, Usage
from multiref_compass.errors import InputError
from multiref_compass.leaderboard.report.losses import Losses
from multiref_compass.leaderboard.standings import Standings
from multiref_compass.manifest.sample import Identity, Sample
from multiref_compass.pages.playable import Clip
from multiref_compass.runs.folder import RESULTS, SAMPLES, read_lines
from multiref_compass.runs.grid import Source
from multiref_compass.runs.output import write_lines
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import FLAGS

RAW_SCORE = "raw_score"
REASONS_COUNTED = 100  # distinct ones for each cause; an error's reason is often unique
REASON_LENGTH = 2000

_UNANSWERED = f"error:{Code.INTERRUPTED}"
_MARK = ".multiref-report"  # in the folder of a table's report

Line = TypeVar("Line", Sample, Record)
Cell = float | str | None  # a score; "status:code" where there is none; None without a row


@dataclass
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    unpriced_calls: int = 0

    def add(self, usage: Usage) -> None:
        self.calls += usage.calls
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        if usage.cost_usd is None:
            self.unpriced_calls += usage.calls
        else:
            self.cost_usd += usage.cost_usd


@dataclass
class Table:
    """A metric's results: prompts by models by seeds, the seeds in the manifest's order."""

    cells: list[Cell]
    columns: dict[str, "array[float]"]  # NaN where a row has no such number
    reasons: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    flagged: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, place: int, record: Record) -> None:
        if isinstance(flags := record.details.get(FLAGS), list):
            for flag in flags:
                self.flagged[str(flag)].append(place)
        if record.status == "scored":
            self.cells[place] = record.score
            for key, column in self.columns.items():
                value = record.raw_score if key == RAW_SCORE else record.details.get(key)
                if isinstance(value, (int, float)) and abs(value) < 1e300:
                    column[place] = value
            return
        status = "skipped" if record.status == "skipped" else "error"
        self.cells[place] = cause = f"{status}:{record.code or ''}"
        counted, reason = self.reasons[cause], record.reason[:REASON_LENGTH]
        if reason and (reason in counted or len(counted) < REASONS_COUNTED):
            counted[reason] += 1


class Lines(Generic[Line]):
    """The lines of a JSON Lines file, by prompt."""

    def __init__(self, path: Path, model: type[Line]) -> None:
        self._path = path
        self._model: type[Line] = model
        self._offsets: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))

    def scan(self) -> Iterator[Line]:
        offset = 0
        for number, (text, line) in enumerate(read_lines(self._path, self._model), 1):
            if b"NaN" in text or b"Infinity" in text:  # a browser would not parse its part
                try:
                    from_json(text, allow_inf_nan=False)
                except ValueError as error:
                    raise InputError(f"{self._path}, line {number}, is damaged: {error}") from None
            self._offsets[line.sample_id].append(offset)
            offset += len(text)
            yield line

    def of(self, prompts: list[str]) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            for offset in sorted(o for prompt in prompts for o in self._offsets[prompt]):
                file.seek(offset)
                yield file.readline()


class Index:
    def __init__(self, folder: Path, standings: Standings) -> None:
        self.models = standings.models
        self.samples = Lines(folder / SAMPLES, Sample)
        self.results = Lines(folder / RESULTS, Record)
        self.size = sum((folder / name).stat().st_size for name in (SAMPLES, RESULTS))
        self.boards: dict[str, str] = {}  # of each prompt, in the manifest's order
        self.media_folders: set[str] = set()
        self.clips: set[Clip] = set()  # reference videos too
        self.costs: defaultdict[str, Cost] = defaultdict(Cost)
        self.losses = {model: Losses() for model in self.models}

        rows = self._read_samples()
        self.seeds = 1 + max((seed for _, seed in rows.values()), default=0)  # the most in a cell
        places = {row: cell * self.seeds + seed for row, (cell, seed) in rows.items()}
        blank: list[Cell] = [None] * (len(self.boards) * len(self.models) * self.seeds)
        for place in places.values():
            blank[place] = _UNANSWERED
        self.tables = {
            name: Table(
                blank.copy(),
                {key: array("d", [math.nan]) * len(blank) for key in (RAW_SCORE, *metric.columns)},
            )
            for name, metric in standings.overall.metrics.items()
        }
        for record in self.results.scan():
            if table := self.tables.get(record.metric):
                table.add(places[record.identity], record)
                self.losses[record.model_name].add(record)
            if record.usage:
                self.costs[record.metric].add(record.usage)

    def _read_samples(self) -> dict[Identity, tuple[int, int]]:
        """Each row's cell among the prompts by models, and its number in that cell."""
        models = {name: number for number, name in enumerate(self.models)}
        prompts: dict[str, int] = {}
        places, filled = {}, Counter[int]()
        for sample in self.samples.scan():
            prompt, model = sample.sample_id, sample.model_name
            cell = prompts.setdefault(prompt, len(prompts)) * len(models) + models[model]
            places[sample.identity] = cell, filled[cell]
            filled[cell] += 1
            self.boards[prompt] = self.boards.get(prompt) or sample.board
            if sample.video_path:
                self.clips.add((sample.video_path, sample.audio_path, sample.fps))
            self.clips.update((path, "", None) for path in sample.reference_video_path)
            self.media_folders.update(path.rpartition("/")[0] for path in sample.files())
        return places


@contextmanager
def as_record(source: Source) -> Iterator[Path]:
    """A folder with its samples and results, as a run stores them."""
    if source.config:
        yield source.path
        return
    with TemporaryDirectory() as folder:
        write_lines(Path(folder, SAMPLES), source.samples())
        write_lines(Path(folder, RESULTS), source.records())
        yield Path(folder)


def report_folder(path: Path) -> Path:
    """A folder holds its own report. That of step-1.csv goes into step-1-report, beside it."""
    if not path.is_file():
        return path
    folder = path.with_name(f"{path.stem}-report")
    is_free = not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_free or (folder / _MARK).is_file()):
        raise InputError(f"{folder} was not written by report; move it away, or give --bundle DIR")
    folder.mkdir(exist_ok=True)
    (folder / _MARK).touch()
    return folder
