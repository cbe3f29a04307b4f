"""The metric `vgif`, and an entry as the rest of the runner sees it."""

from collections.abc import Iterable
from typing import Any

from metric_tools.protocols.vgif.entry import DIMENSIONS, Entry
from multiref_compass.backends.catalogue import Judging, Metric
from multiref_compass.manifest.sample import Sample

NAME = "vgif"
METRIC = Metric(
    group="vgif",
    summary="VGIF-Score: the share of questions passed, averaged with four ratings",
    fields=["video_path", "prompt", "questions", "autorubric", "question_mode"],
    judge=Judging(tier="pro", family="VGIF"),
    paper_scale="raw_score",
    columns=["objective", "subjective", "unpropagated_accuracy", *DIMENSIONS],
    notes=["first_failure", "blocked_by_first_failure"],
    columns_follow_score=True,
)


def sample_of(entry: Entry, model: str, video: str, row: int, **fields: Any) -> Sample:
    """Its board is the macro domain, so that each domain gets a leaderboard with intervals."""
    return Sample(
        sample_id=entry.sample_id,
        model_name=model,
        board=entry.domain_info.macro_domain,
        prompt=entry.prompt,
        video_path=video,
        row=row,
        extra={
            "micro_domain": entry.domain_info.micro_domain,
            "questions": [q.model_dump(exclude={"node_id"}) for q in entry.original_qa_pairs],
            "autorubric": entry.autorubric.model_dump(),
            **fields,
        },
    )


def caveat(entries: Iterable[Entry]) -> str:
    if any(entry.model_written for entry in entries):
        return "Uses model-written entries: not comparable with published VGIF figures."
    return ""
