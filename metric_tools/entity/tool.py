"""Embed the references, find them in the clip's frames, average, and apply the paste penalty."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import get_args

from pydantic import BaseModel, Field

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.entity import findings, rule
from metric_tools.entity.evidence import evidence, thumbnail
from metric_tools.entity.inference import infer_entities
from metric_tools.entity.matching import Subject, Track, branches, follow
from metric_tools.entity.networks import TOOL, Networks
from metric_tools.entity.references import Reference, ReferenceLibrary
from metric_tools.media import Video
from metric_tools.models.device import torch_device
from metric_tools.protocols.multiref.roles import Entity, Role, declared_entities, placeholders
from metric_tools.serving.serve import Service

PASTE_STEP = "paste_artifact"


class EntityOptions(Options):
    frames: int = Field(32, ge=2, le=256)


class PasteOutput(BaseModel):
    paste_penalty: float = Field(gt=0, le=1, strict=True)


class Model:
    def __init__(self, options: EntityOptions) -> None:
        self.device = torch_device(options.device)
        self.networks = Networks(options.models, self.device)
        self.library = ReferenceLibrary(self.networks)

    def subjects(
        self, declared: Sequence[Entity], references: Mapping[str, Reference]
    ) -> tuple[list[Subject], list[str]]:
        """The declared entities, then those inferred for the other references, with the doubts."""
        looks = {name: [v.appearance for v in found.views] for name, found in references.items()}
        covered = {name for entity in declared for name in entity.references}
        guesses = {name: found.guess for name, found in references.items() if name not in covered}
        inferred, doubts = infer_entities(guesses, looks, self.networks.embedder.same_subject)
        return [
            Subject(entity, [look for name in entity.references for look in looks[name]])
            for entity in [*declared, *inferred]
        ], doubts


def entity_fidelity(model: Model, request: Request, options: EntityOptions) -> Response:
    sample = request.sample
    if not placeholders(sample):
        raise Unscored(Code.NOT_APPLICABLE, "the row has no reference picture or video")
    penalty = _paste_penalty(request)
    declared = declared_entities(sample)
    video = Video(sample.video_path)
    references = model.library.of(sample)
    subjects, doubts = model.subjects(declared, references)

    frames, thumbnails = [], []
    for frame in video.frames(video.even_indices(options.frames)):
        frames.append(model.networks.observe(frame, {subject.kind for subject in subjects}))
        thumbnails.append(thumbnail(frame))
    tracks = follow(subjects, frames)

    by_role = branches(tracks)
    base = rule.base_score(by_role)
    fidelity = base if penalty is None else base * penalty
    presences = [track.presence for track in tracks if track.subject.kind != "scene"]
    details = {
        "base_score": base,
        "paste_penalty": penalty,
        "base_only": penalty is None,
        **{f"{role}_score": by_role.get(role) for role in get_args(Role)},
        "presence": fmean(presences) if presences else None,
        "doubtful_roles": "; ".join(doubts),
        "entities": [
            findings.figures(t, inferred=n >= len(declared)) for n, t in enumerate(tracks)
        ],
        "items": [findings.item(track) for track in tracks],
    }
    rows = [findings.evidence_row(track, references, frames, thumbnails) for track in tracks]
    return Response.scored(
        rule.one_to_five(fidelity),
        fidelity,
        reason=_reason(tracks, penalty, doubts),
        details=details,
        artifacts=[evidence(rows)],
    )


def _paste_penalty(request: Request) -> float | None:
    paste = request.input(PASTE_STEP, PasteOutput)
    return paste.paste_penalty if paste else None


def _reason(tracks: Sequence[Track], penalty: float | None, doubts: Sequence[str]) -> str:
    sentences = []
    if penalty is None:
        sentences.append("Base score: no paste penalty was applied.")
    if absent := [findings.name(track) for track in tracks if not track.sightings]:
        sentences.append(f"Never found: {', '.join(absent)}.")
    if doubts:
        sentences.append(f"Doubtful roles: {'; '.join(doubts)}. Give them in reference_json_path.")
    return " ".join(sentences)


service = Service(TOOL, EntityOptions, Model, {"entity_fidelity": entity_fidelity}, max_in_flight=2)
