"""Finds and reads a file of entries, or lists everything that is wrong with it."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from metric_tools.protocols.vgif.entry import Entry, Half
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.records import read_records, valid_records
from multiref_compass.locations import expanded

PUBLISHED_FILE = "vgif_bench.jsonl"
_KEYS: dict[Half, str] = {"questions": "original_qa_pairs", "rubric": "autorubric"}
_DATA_SET = re.compile(
    r"hf://datasets/(?P<repo>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?(?:/(?P<file>.+))?"
)


def entries_file(source: str) -> Path:
    """`source` is a path, or hf://datasets/OWNER/NAME[@REVISION][/FILE], which is downloaded."""
    if not source.startswith("hf://"):
        return expanded(source)
    address = _DATA_SET.fullmatch(source.rstrip("/"))
    if not address:
        raise InputError(f"{source}: write hf://datasets/OWNER/NAME, with /FILE if need be")

    import huggingface_hub  # slow to import

    where: dict[str, Any] = {"repo_type": "dataset", "revision": address["revision"]}
    try:
        name = address["file"] or _published_file(
            huggingface_hub.list_repo_files(address["repo"], **where)
        )
        return Path(huggingface_hub.hf_hub_download(address["repo"], name, **where))
    except Exception as error:  # the hub's client raises many kinds, and the cure is the same
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot download {source} ({cause}); download the file yourself and give its path"
        ) from None


def _published_file(names: list[str]) -> str:
    found = [name for name in names if Path(name).name == PUBLISHED_FILE]
    if len(found) != 1:
        raise LookupError(f"it has {len(found)} files called {PUBLISHED_FILE}, so add /FILE")
    return found[0]


def half_of(entries: Collection[Entry], only: Half | None, path: Path) -> Half | None:
    """The one half to score, if it is asked for or is all that the entries have; None for both."""
    given = {half for entry in entries for half in entry.halves}
    if not only and len(given) == 1:
        (only,) = given
        warn(f"{path} has only the {only}, so that half is scored, with no combined score")
    cure = "" if only else "; add it, or score the other half with --only"
    problems = [
        f"{entry.sample_id} has no {_KEYS[half]}{cure}"
        for entry in entries
        for half in ([only] if only else _KEYS)
        if half not in entry.halves
    ]
    refuse(path, problems)
    return only


def read_entries(path: Path) -> dict[str, Entry]:
    """By sample_id, in the file's order."""
    entries: dict[str, Entry] = {}
    first_places: dict[str, str] = {}
    problems: list[str] = []
    for place, entry in valid_records(read_records(path), Entry, problems):
        faults = entry.problems()
        for field, value in entry.model_dump(include={"sample_id", "index"}).items():
            key = f"the {field} {value}"
            if value is not None and key in first_places:
                faults.append(f"{key} is already in {first_places[key]}")
            first_places.setdefault(key, place)
        problems += [f"{place} ({entry.sample_id}): {fault}" for fault in faults]
        entries[entry.sample_id] = entry
    refuse(path, problems or ([] if entries else ["it has no entries"]))
    return entries
