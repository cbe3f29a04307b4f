"""The metric `vgif`, its judge, and an entry as the rest of the runner sees it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from metric_tools.contract import Code, Response
from metric_tools.protocols.vgif.entry import DIMENSIONS, Entry, Half
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.judges import require_judge
from multiref_compass.catalogue.metrics import Judging, Metric
from multiref_compass.catalogue.profiles import Choice, Profile
from multiref_compass.evaluation.default_judges import JUDGE_OPTIONS, with_folders_judges
from multiref_compass.manifest.sample import Sample
from multiref_compass.settings import Settings

NAME = "vgif"
METRIC = Metric(
    group="vgif",
    summary="VGIF-Score: the share of questions passed, averaged with four ratings",
    fields=["video_path", "prompt", "questions", "autorubric", "question_mode"],
    judge=Judging(tier="pro"),
    paper_scale="raw_score",
    columns=["objective", "subjective", "unpropagated_accuracy", *DIMENSIONS],
    notes=["first_failure", "blocked_by_first_failure"],
)
# A half has a name of its own, so that no table or gate takes it for the combined score.
NAMES: dict[Half | None, str] = {
    None: NAME,
    "questions": "vgif_objective",
    "rubric": "vgif_subjective",
}
METRICS: dict[Half | None, Metric] = {
    None: METRIC,
    "questions": METRIC.model_copy(
        update={
            "summary": "Half of VGIF-Score: the share of questions passed",
            "fields": ["video_path", "only", "questions", "question_mode"],
            "columns": ["objective", "unpropagated_accuracy"],
        }
    ),
    "rubric": METRIC.model_copy(
        update={
            "summary": "Half of VGIF-Score: the four ratings",
            "fields": ["video_path", "only", "prompt", "autorubric", "demands"],
            "columns": ["subjective", *DIMENSIONS],
            "notes": [],
        }
    ),
}

_NO_KEY = "VGIF_BASE_URL names a gateway, but there is no key for it; set VGIF_API_KEY"
_NO_ADDRESS = "VGIF_API_KEY is a gateway's key; set VGIF_BASE_URL too, or set GEMINI_API_KEY"


def sample_of(
    entry: Entry, model: str, seed: str, video: str, row: int, only: Half | None, **fields: Any
) -> Sample:
    """Its board is the macro domain, so that each domain gets a leaderboard with intervals."""
    questions = [q.model_dump(exclude={"node_id"}) for q in entry.original_qa_pairs]
    rubric = entry.autorubric.model_dump() if entry.autorubric else None
    asked: dict[str, Any] = {"questions": questions, "autorubric": rubric}
    if only == "questions":
        asked = {"only": only, "questions": questions}
    elif only == "rubric":
        demands = [question.question for question in entry.original_qa_pairs]
        asked = {"only": only, "questions": [], "autorubric": rubric, "demands": demands}
    return Sample(
        sample_id=entry.sample_id,
        model_name=model,
        seed=seed,
        board=entry.domain_info.macro_domain,
        prompt=entry.prompt,
        video_path=video,
        row=row,
        extra={"micro_domain": entry.domain_info.micro_domain, **asked, **fields},
    )


def caveat(entries: Iterable[Entry]) -> str:
    if any(entry.model_written for entry in entries):
        return "Uses model-written entries: not comparable with published VGIF figures."
    return ""


def judged(
    name: str, metric: Metric, label: str, flags: Mapping[str, Any]
) -> tuple[Settings, dict[str, Backend]]:
    """Chooses the judge, behind the original's Bearer gateway if one is set.

    A gateway speaks Gemini's format. It gets its own key alone, and nobody else gets that.
    """
    address, key = (os.environ.get(f"VGIF_{v}", "").strip() for v in ("BASE_URL", "API_KEY"))
    asked = flags.get("judge_base_url")
    is_gemini = (flags.get("judge") or "gemini").partition(":")[0] == "gemini"
    if not is_gemini or (asked and address and asked.rstrip("/") != address.rstrip("/")):
        address = key = ""
    settings = Settings.parse(**{**flags, "judge_base_url": asked or address}, profile="vgif")
    kept = with_folders_judges(settings, settings.output)
    if kept.judge != settings.judge:  # it may be one that the gateway does not serve
        return judged(name, metric, label, {**flags, **kept.model_dump(include=JUDGE_OPTIONS)})
    require_judge(settings)
    profile = Profile(metrics={name: metric}, backends={name: Choice(label=label)})
    backend = choose_backends([name], profile, settings)[name]
    if key and settings.judge_base_url:
        backend = replace(backend, secrets={"bearer": key}, blocked=None)
    elif address or (key and backend.blocked):
        no_key = Response.unscored(Code.CREDENTIALS, _NO_KEY if address else _NO_ADDRESS)
        backend = replace(backend, secrets={}, blocked=no_key)
    return settings, {name: backend}
