"""Paste penalties that come from a file or an earlier run, not from a judge."""

from pathlib import Path

from metric_tools.contract import Code, Response
from multiref_compass.errors import refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.folder import Run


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
