"""Takes an output folder for one probe or search. Files that none wrote there are never touched."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from metric_tools.storage.store import write_text
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import read_bytes
from multiref_compass.manifest.sample import Identity
from multiref_compass.runs.ownership import Owner, remove_partials

MANIFEST, COPIES, RUN = "probe_manifest.csv", "copies", "run"


class Terms(BaseModel):
    """Of a search."""

    chains: int
    seed: int
    families: list[str]
    metrics: dict[str, str]  # each with its judge or back end
    clips: list[Identity]


class State(BaseModel):
    written_by: str
    format_version: int | None = None  # a probe's
    state: Literal["running", "complete"]
    terms: Terms | None = None


@dataclass
class Layout:
    """The files of one kind of folder."""

    name: str
    written_by: str
    details: str  # the table with a row for each copy
    working: tuple[str, ...]  # what else it may replace or delete

    def __post_init__(self) -> None:
        self.table, self.page = f"{self.name}.csv", f"{self.name}.html"
        self._state, self._findings = f"{self.name}.json", (self.table, self.details, self.page)

    def check(self, folder: Path, inputs: Iterable[Path | str]) -> None:
        """Refuses a folder in which it would replace a user's file, or one that it reads."""
        owner, own = Owner(self.name), [self._state, *self._findings, *self.working]
        owner.refuse_inputs(folder, own, {os.path.realpath(path) for path in inputs})
        if not self.state_of(folder):
            owner.refuse_foreign(folder, {*own, COPIES})

    def state_of(self, folder: Path) -> State | None:
        """None unless the folder is one of this kind."""
        try:
            state = State.model_validate_json(read_bytes(folder / self._state, 2**24))
        except (InputError, ValidationError):
            return None
        return state if state.written_by == self.written_by else None

    @contextmanager
    def claimed(self, folder: Path, **facts: Any) -> Iterator[None]:
        """Earlier findings go first, and the state is `complete` only if the block ends well."""

        def write_state(state: Literal["running", "complete"]) -> None:
            stored = State(written_by=self.written_by, state=state, **facts)
            text = stored.model_dump_json(indent=2, exclude_none=True)
            write_text(folder / self._state, text + "\n")

        with Owner(self.name).holding(folder):
            write_state("running")
            self._remove_findings(folder)
            (folder / COPIES).mkdir(exist_ok=True)
            remove_partials(folder, folder / COPIES)
            try:
                yield
            except BaseException:
                self._remove_findings(folder)
                raise
            write_state("complete")

    def _remove_findings(self, folder: Path) -> None:
        for name in self._findings:
            (folder / name).unlink(missing_ok=True)


PROBE = Layout("probe", "multiref-compass probe", "probe_pairs.csv", (MANIFEST, RUN))
SEARCH = Layout("search", "multiref-compass probe --search", "search_chains.csv", (COPIES,))
