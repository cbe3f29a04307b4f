"""checklists.json: what a run writes, and what a user edits and hands back."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from metric_tools.contract import Response, explain
from metric_tools.protocols.multiref.checklist import Checklist
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_text
from multiref_compass.files.sheets.records import check_json
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.output import write_checklists
from multiref_compass.runs.record import RunConfig


class SavedChecklist(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sample_id: str
    prompt: str
    checklist: Checklist


_CHECKLIST_FILE = TypeAdapter(list[SavedChecklist])


class Checklists:
    """The entries of checklists.json. A prompt that it lacks gets a new checklist."""

    def __init__(self, saved: Iterable[SavedChecklist] = ()) -> None:
        self._saved = {(entry.sample_id, entry.prompt): entry for entry in saved}

    def __call__(self, sample: Sample) -> Response | None:
        entry = self._saved.get((sample.sample_id, sample.prompt))
        return Response.done(entry.checklist) if entry else None

    def add(self, sample: Sample, checklist: Checklist) -> None:
        entry = SavedChecklist(
            sample_id=sample.sample_id, prompt=sample.prompt, checklist=checklist
        )
        self._saved[sample.sample_id, sample.prompt] = entry

    def write(self, folder: Path, config: RunConfig) -> None:
        if self._saved:
            entries = [entry.model_dump() for entry in self._saved.values()]
            text = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
            write_checklists(folder, config, text)


def read_checklists(path: Path, samples: Iterable[Sample]) -> Checklists:
    text = read_text(path)
    check_json(text, path)
    try:
        saved = _CHECKLIST_FILE.validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    checklists, ids = Checklists(saved), {entry.sample_id for entry in saved}
    stale = {s.sample_id for s in samples if s.sample_id in ids and not checklists(s)}
    cure = "was made for another prompt; correct its `prompt`, or remove it"
    problems = [f"the checklist of {sample_id} {cure}" for sample_id in sorted(stale)]
    if len(saved) > len({(entry.sample_id, entry.prompt) for entry in saved}):
        problems.append("it has two checklists for one prompt")
    refuse(path, problems)
    return checklists
