"""One pass over a run's record, which keeps its numbers and notes where each prompt's lines lie.

The lines were checked when the standings were computed, so they are read without their models.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from metric_tools.contract import Code
from multiref_compass.errors import InputError
from multiref_compass.leaderboard.standings import Standings
from multiref_compass.manifest.sample import Identity, as_list, names_files
from multiref_compass.pages.playable import Clip
from multiref_compass.runs.folder import RESULTS, SAMPLES

RAW_SCORE = "raw_score"
REASONS_COUNTED = 100  # distinct ones for each cause; an error's reason is often unique
REASON_LENGTH = 2000

_UNANSWERED = f"error:{Code.INTERRUPTED}"

Line = dict[str, Any]
Cell = float | str | None  # a score; "status:code" where there is none; None without a row


@dataclass
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    unpriced_calls: int = 0

    def add(self, usage: Line) -> None:
        self.calls += usage.get("calls", 0)
        self.input_tokens += usage.get("input_tokens", 0)
        self.output_tokens += usage.get("output_tokens", 0)
        if usage.get("cost_usd") is None:
            self.unpriced_calls += usage.get("calls", 0)
        else:
            self.cost_usd += usage["cost_usd"]


@dataclass
class Table:
    """A metric's results: prompts by models by seeds, the seeds in the manifest's order."""

    cells: list[Cell]
    columns: dict[str, "array[float]"]  # NaN where a row has no such number
    reasons: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, place: int, record: Line) -> None:
        if record["status"] == "scored":
            self.cells[place] = record["score"]
            details = record.get("details", {})
            for key, column in self.columns.items():
                value = record.get(key) if key == RAW_SCORE else details.get(key)
                if isinstance(value, (int, float)) and abs(value) < 1e300:
                    column[place] = value
            return
        status = "skipped" if record["status"] == "skipped" else "error"
        self.cells[place] = cause = f"{status}:{record.get('code') or ''}"
        counted, reason = self.reasons[cause], record.get("reason", "")[:REASON_LENGTH]
        if reason and (reason in counted or len(counted) < REASONS_COUNTED):
            counted[reason] += 1


class Lines:
    """The lines of a JSON Lines file, by prompt."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))

    def scan(self) -> Iterator[Line]:
        offset = 0
        with self._path.open("rb") as file:
            for number, text in enumerate(file, 1):
                try:
                    line = from_json(text, allow_inf_nan=False, cache_strings="keys")
                except ValueError as error:
                    raise InputError(f"{self._path}, line {number}, is damaged: {error}") from None
                self._offsets[line["sample_id"]].append(offset)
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
        self.samples, self.results = Lines(folder / SAMPLES), Lines(folder / RESULTS)
        self.size = sum((folder / name).stat().st_size for name in (SAMPLES, RESULTS))
        self.boards: dict[str, str] = {}  # of each prompt, in the manifest's order
        self.media_folders: set[str] = set()
        self.clips: set[Clip] = set()  # reference videos too
        self.costs: defaultdict[str, Cost] = defaultdict(Cost)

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
            if table := self.tables.get(record["metric"]):
                table.add(places[_identity(record)], record)
            if usage := record.get("usage"):
                self.costs[record["metric"]].add(usage)

    def _read_samples(self) -> dict[Identity, tuple[int, int]]:
        """Each row's cell among the prompts by models, and its number in that cell."""
        models = {name: number for number, name in enumerate(self.models)}
        prompts: dict[str, int] = {}
        places, filled = {}, Counter[int]()
        for sample in self.samples.scan():
            prompt, model = sample["sample_id"], sample["model_name"]
            cell = prompts.setdefault(prompt, len(prompts)) * len(models) + models[model]
            places[_identity(sample)] = cell, filled[cell]
            filled[cell] += 1
            self.boards[prompt] = self.boards.get(prompt) or sample.get("board", "")
            if clip := sample.get("video_path"):
                self.clips.add((clip, sample.get("audio_path", ""), sample.get("fps")))
            self.clips.update((p, "", None) for p in as_list(sample.get("reference_video_path")))
            for name in filter(names_files, sample):
                self.media_folders.update(p.rpartition("/")[0] for p in as_list(sample[name]))
        return places


def _identity(line: Line) -> Identity:
    return line["sample_id"], line["model_name"], line.get("seed", "")
