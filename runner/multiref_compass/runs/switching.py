"""Puts a whole new run in the place of a folder's earlier one.

Every step after DRAFT becomes READY can be done again, so whoever next opens the folder finishes a
switch that was cut short.
"""

import json
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from metric_tools.storage.store import write_text
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import read_bytes
from multiref_compass.runs import contents
from multiref_compass.runs.contents import CONFIG
from multiref_compass.runs.ownership import DRAFT, LOCK, READY, remove_partials
from multiref_compass.runs.record import RunConfig

PATIENCE = 60  # seconds, for another process to end its switch

_SPARED = "spared.json"  # in READY until the earlier run is gone: those of its files that stay


def switch(folder: Path, spared: Iterable[str]) -> None:
    """The caller holds the folder's lock."""
    write_text(folder / DRAFT / _SPARED, json.dumps(sorted(spared)))
    (folder / DRAFT).rename(folder / READY)
    complete_switch(folder)


def settle(folder: Path) -> None:
    """For a reader: waits for a switch that is under way, or finishes one that was cut short."""
    deadline = time.monotonic() + PATIENCE
    while _is_switching(folder) and time.monotonic() < deadline:
        with suppress(Timeout), FileLock(folder / LOCK, timeout=0.1):
            complete_switch(folder)


def complete_switch(folder: Path) -> None:
    """The caller holds the lock. The state is `running` for as long as two runs' files mix."""
    ready = folder / READY
    if _is_switching(folder):
        config = stored_config(ready)
        if config is None:
            raise InputError(f"{ready} is damaged; remove it, and run the evaluation again")
        if (ready / _SPARED).exists():
            _remove_earlier_run(folder, config)
            (ready / _SPARED).unlink()
        write_config(folder, config.model_copy(update={"state": "running"}))
        for name in contents.files(ready, config):
            if (ready / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(ready / name, folder / name)  # a subfolder may be on another disk
        (ready / CONFIG).replace(folder / CONFIG)
    shutil.rmtree(ready, ignore_errors=True)


def write_config(folder: Path, config: RunConfig) -> None:
    write_text(folder / CONFIG, config.model_dump_json(indent=2) + "\n")


def stored_config(folder: Path) -> RunConfig | None:
    """None unless it is one of ours."""
    if not (folder / CONFIG).exists():
        return None
    try:
        config = RunConfig.model_validate_json(contents.config_bytes(folder))
    except ValidationError:
        return None
    return config if "format_version" in config.model_fields_set else None


def _is_switching(folder: Path) -> bool:
    return (folder / READY / CONFIG).is_file() and not (folder / READY).is_symlink()


def _remove_earlier_run(folder: Path, successor: RunConfig) -> None:
    """Also the folders that this leaves empty."""
    earlier, note = stored_config(folder), folder / READY / _SPARED
    if earlier is None:
        return
    try:
        spared = TypeAdapter(set[str]).validate_json(read_bytes(note)) | contents.logs(successor)
    except ValidationError:
        raise InputError(f"{note} is damaged; remove {note.parent}, and run again") from None
    write_config(folder, earlier.model_copy(update={"state": "running"}))
    names = [name for name in contents.files(folder, earlier) if name not in spared]
    for name in names:
        (folder / name).unlink(missing_ok=True)
    places = {folder / parent for name in names for parent in Path(name).parents}
    for place in sorted(places, reverse=True):
        remove_partials(place)
        with suppress(OSError):  # it holds the user's files
            place.rmdir()
