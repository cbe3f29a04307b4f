"""Takes a folder for one search. Files that no search wrote there are never touched."""

import os
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from metric_tools.storage.store import write_text
from multiref_compass.errors import InputError
from multiref_compass.files.digests import MadeFiles
from multiref_compass.files.sheets.text import read_bytes
from multiref_compass.locations import cache_root
from multiref_compass.manifest.sample import Identity
from multiref_compass.runs.ownership import Owner, remove_partials

STATE = "search.json"
TABLE, CHAINS, PAGE, COPIES = "search.csv", "search_chains.csv", "search.html", "copies"

_FINDINGS = (TABLE, CHAINS, PAGE)
_OWN = (STATE, *_FINDINGS, COPIES)
_OWNER = Owner("search")


class Terms(BaseModel):
    chains: int
    seed: int
    families: list[str]
    metrics: dict[str, str]  # each with its judge or back end
    clips: list[Identity]


class State(BaseModel):
    written_by: Literal["multiref-compass probe --search"]
    state: Literal["running", "complete"]
    terms: Terms


def check_folder(folder: Path, inputs: Iterable[Path | str]) -> None:
    """Refuses a folder in which a search would replace a user's file, or one that it reads."""
    _OWNER.refuse_inputs(folder, _OWN, {os.path.realpath(path) for path in inputs})
    _OWNER.refuse_foreign(folder, _OWN, _OWN if _state(folder) else ())


def refuse_other(folder: Path, terms: Terms) -> None:
    """Only the same search, or a longer one, finds again all that the earlier one found."""
    if not (earlier := _state(folder)) or earlier.state != "complete":
        return
    before = earlier.terms.model_copy(update={"chains": max(earlier.terms.chains, terms.chains)})
    if differing := [name for name, value in before if getattr(terms, name) != value]:
        raise InputError(
            f"{folder} holds a search that differs in its {' and '.join(differing)}, whose "
            "findings would be deleted. To go on, choose another --output, or add --overwrite"
        )


@contextmanager
def claimed(folder: Path, terms: Terms) -> Iterator[None]:
    """The earlier findings go first, and the state is `complete` only if the block ends well."""
    with _OWNER.holding(folder):
        state = State(written_by="multiref-compass probe --search", state="running", terms=terms)
        write_text(folder / STATE, state.model_dump_json(indent=2) + "\n")
        _remove_findings(folder)
        (folder / COPIES).mkdir(exist_ok=True)
        remove_partials(folder, folder / COPIES)
        try:
            yield
        except BaseException:
            _remove_findings(folder)
            raise
        state.state = "complete"
        write_text(folder / STATE, state.model_dump_json(indent=2) + "\n")


def copies_in(folder: Path) -> set[Path]:
    return set((folder.resolve() / COPIES).iterdir())


def remove_copies(folder: Path, *, but: Set[Path]) -> None:
    """A file is ours only if it has the checksum that was noted when it was written."""
    made = MadeFiles(cache_root())
    for path in filter(made.is_intact, copies_in(folder) - but):
        path.unlink()


def _remove_findings(folder: Path) -> None:
    for name in _FINDINGS:
        (folder / name).unlink(missing_ok=True)


def _state(folder: Path) -> State | None:
    try:
        return State.model_validate_json(read_bytes(folder / STATE, 2**24))
    except (InputError, ValidationError):
        return None
