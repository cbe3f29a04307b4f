"""Paste penalties that come from a file or an earlier run, not from a judge."""

from pathlib import Path

from metric_tools.contract import Code, Response
from multiref_compass.errors import refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.files.sheets.reading import number_in
from multiref_compass.manifest.sample import Identity, Sample, describe, identity_in
from multiref_compass.runs.folder import Run


class PastePenalties:
    """The penalties of a paste_artifact_per_sample.csv. A row that it lacks is an error."""

    def __init__(self, penalties: dict[Identity, float]) -> None:
        self._penalties = penalties

    def __call__(self, sample: Sample) -> Response:
        penalty = self._penalties.get(sample.identity)
        if penalty is None:
            cause = "--paste-per-sample has no penalty for this row"
            cure = "; it needs the row's seed in a column `seed`" * bool(sample.seed)
            return Response.unscored(Code.BAD_REQUEST, cause + cure)
        return Response(status="done", output={"paste_penalty": penalty})


def read_paste_penalties(path: Path) -> PastePenalties:
    penalties: dict[Identity, float] = {}
    problems = []
    for row in read_sheet(path, ("sample_id", "model_name", "paste_penalty")).rows:
        key, text = identity_in(row.cells), row.cells["paste_penalty"].strip()
        if not text or row.cells.get("error", "").strip():
            continue
        if not 0 < (penalty := number_in(text) or 0) <= 1:
            problems.append(f"row {row.number}: paste_penalty is '{text}', not above 0 and up to 1")
        elif penalties.setdefault(key, penalty) != penalty:
            problems.append(f"row {row.number}: {describe(key)} has two penalties")
    refuse(path, problems)
    return PastePenalties(penalties)


def paste_penalties_of(run: Run) -> PastePenalties:
    """Those that a run used; the file that it read them from may be gone."""
    used = (r for r in run.records() if r.metric == "paste_artifact" and r.output)
    return PastePenalties({r.identity: (r.output or {})["paste_penalty"] for r in used})
