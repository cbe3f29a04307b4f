"""Steps' results that come from a file, not from a judge: checklists and paste penalties."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from metric_tools.checklist import Checklist
from metric_tools.contract import Code, Response, explain
from multiref_compass.errors import InputError, refuse
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.folder import Run
from multiref_compass.runs.output import write_checklists
from multiref_compass.runs.record import RunConfig
from multiref_compass.sheets import read_sheet, read_text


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
    try:
        saved = _CHECKLIST_FILE.validate_json(read_text(path))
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


class PastePenalties:
    """The penalties of a paste_artifact_per_sample.csv. A row that it lacks is an error."""

    def __init__(self, penalties: dict[tuple[str, str], float]) -> None:
        self._penalties = penalties

    def __call__(self, sample: Sample) -> Response:
        penalty = self._penalties.get((sample.sample_id, sample.model_name))
        if penalty is None:
            return Response.unscored(
                Code.BAD_REQUEST, "--paste-per-sample has no penalty for this row"
            )
        return Response(status="done", output={"paste_penalty": penalty})


def read_paste_penalties(path: Path) -> PastePenalties:
    penalties: dict[tuple[str, str], float] = {}
    problems = []
    for row in read_sheet(path, ("sample_id", "model_name", "paste_penalty")).rows:
        key = (row.cells["sample_id"].strip(), row.cells["model_name"].strip())
        text = row.cells["paste_penalty"].strip()
        if not text or row.cells.get("error", "").strip():
            continue
        try:
            penalty = float(text.replace(",", "."))
        except ValueError:
            penalty = 0
        if not 0 < penalty <= 1:
            problems.append(f"row {row.number}: paste_penalty is '{text}', not above 0 and up to 1")
        elif penalties.setdefault(key, penalty) != penalty:
            problems.append(f"row {row.number}: {', '.join(key)} has two penalties")
    refuse(path, problems)
    return PastePenalties(penalties)


def paste_penalties_of(run: Run) -> PastePenalties:
    """Those that a run used; the file that it read them from may be gone."""
    used = (r for r in run.records() if r.metric == "paste_artifact" and r.output)
    return PastePenalties(
        {(r.sample_id, r.model_name): (r.output or {})["paste_penalty"] for r in used}
    )
