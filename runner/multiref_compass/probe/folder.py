"""Takes an output folder for one probe. Files that no probe wrote there are never touched."""

import json
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.errors import InputError
from multiref_compass.files.sheets import read_sheet
from multiref_compass.files.sheets.text import read_bytes
from multiref_compass.runs.ownership import Owner, remove_partials

STATE = "probe.json"
TABLE, PAIRS, PAGE = "probe.csv", "probe_pairs.csv", "probe.html"
MANIFEST, COPIES, RUN = "probe_manifest.csv", "copies", "run"
PAIR_KEY = ("metric", "change", "strength", "sample_id", "model_name")

_FORMAT = {"written_by": "multiref-compass probe", "format_version": 1}
_FINDINGS = (TABLE, PAIRS, PAGE)
_OWN = (STATE, *_FINDINGS, MANIFEST, COPIES, RUN)
_OWNER = Owner("probe")


def check_folder(folder: Path, inputs: Iterable[Path | str]) -> None:
    """Refuses a folder in which a probe would replace a user's file, or one that it reads."""
    _OWNER.refuse_inputs(folder, set(_OWN) - {COPIES}, {os.path.realpath(path) for path in inputs})
    _OWNER.refuse_foreign(folder, _OWN, _OWN if _is_a_probes(folder) else ())


def refuse_narrower(folder: Path, pairs: Container[tuple[str, ...]]) -> None:
    """`pairs` are what the new probe compares, each as its values in `PAIR_KEY`."""
    if not (folder / PAIRS).is_file():
        return
    rows = read_sheet(folder / PAIRS, (*PAIR_KEY, "copy_score")).rows
    scored = (
        tuple(row.cells[name] for name in PAIR_KEY) for row in rows if row.cells["copy_score"]
    )
    if lost := [pair for pair in scored if pair not in pairs]:
        raise InputError(
            f"this probe would delete {len(lost)} of the scores in {folder}, such as that of "
            f"{', '.join(filter(None, lost[0]))}. "
            "To go on, choose another --output, or add --overwrite"
        )


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """The earlier findings go first, and the state is `complete` only if the block ends well."""
    with _OWNER.holding(folder):
        _write_state(folder, "running")
        _remove_findings(folder)
        remove_partials(folder, folder / COPIES)
        try:
            yield
        except BaseException:
            _remove_findings(folder)
            raise
        _write_state(folder, "complete")


def _remove_findings(folder: Path) -> None:
    for name in _FINDINGS:
        (folder / name).unlink(missing_ok=True)


def _write_state(folder: Path, state: str) -> None:
    write_text(folder / STATE, json.dumps(_FORMAT | {"state": state}, indent=2) + "\n")


def _is_a_probes(folder: Path) -> bool:
    try:
        stored = json.loads(read_bytes(folder / STATE, 2**20))
    except (InputError, ValueError):
        return False
    return isinstance(stored, dict) and stored.get("written_by") == _FORMAT["written_by"]
