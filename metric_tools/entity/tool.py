"""Embed the references, find them in the clip's frames, average, and apply the paste penalty."""

from statistics import fmean
from typing import Any, get_args

from pydantic import BaseModel, Field

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.entity import findings, over_time, rule
from metric_tools.entity.copies import view
from metric_tools.entity.embedders import Dinov2, load_embedder
from metric_tools.entity.evidence import evidence, thumbnail
from metric_tools.entity.matching import branches, follow
from metric_tools.entity.networks import TOOL, Networks
from metric_tools.entity.references import ReferenceLibrary
from metric_tools.entity.subjects import cast_of
from metric_tools.media import Video
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.roles import Role, declared_entities, placeholders
from metric_tools.serving.serve import Service

PASTE_STEP = "paste_artifact"


class EntityOptions(Options):
    frames: int = Field(32, ge=2, le=256)


class PasteOutput(BaseModel):
    paste_penalty: float = Field(gt=0, le=1, strict=True)


class Model:
    def __init__(self, options: EntityOptions) -> None:
        self.device = torch_device(options.device)
        self.networks = self.library = None
        if options.models.keys() == {"embedder"}:  # all that subject consistency needs
            folder = model_folder(TOOL, options.required_model("embedder"))
            self.embedder = load_embedder(folder, self.device)
        else:
            self.networks = Networks(options.models, self.device)
            self.library = ReferenceLibrary(self.networks)
            self.embedder = self.networks.embedder


def entity_fidelity(model: Model, request: Request, options: EntityOptions) -> Response:
    if model.networks is None or model.library is None:
        raise Unscored(Code.CANNOT_START, "models: entity fidelity needs the detector")
    sample = request.sample
    if not placeholders(sample):
        raise Unscored(Code.NOT_APPLICABLE, "the row has no reference picture or video")
    paste = request.input(PASTE_STEP, PasteOutput)
    declared = declared_entities(sample)
    video = Video(sample.video_path)
    references = model.library.of(sample)
    cast = cast_of(
        declared,
        references,
        f"{sample.prompt}\n{sample.chinese_prompt}",
        model.networks.embedder.same_subject,
        by_face=model.networks.face_detector is not None,
    )
    if not cast.subjects:
        reason = f"no reference can be used: {cast.unusable}"
        named = {"unusable_references": cast.unusable, "flags": ["unusable_reference"]}
        return Response.unscored(Code.NOT_APPLICABLE, reason, details=named)

    originals = {name: [v.original for v in references[name].views] for name in cast.references}
    viewing = view(video, options.frames, originals)
    kinds = {subject.kind for subject in cast.subjects}
    frames, thumbnails = [], []
    for frame, covered in viewing.frames():
        frames.append(model.networks.observe(frame, kinds, covered=covered))
        thumbnails.append(thumbnail(frame))
    tracks = follow(cast.subjects, frames)

    by_role, copied = branches(tracks), bool(viewing.copied)
    base = rule.base_score(by_role, copied=copied)
    penalty = rule.paste_penalty(paste.paste_penalty, copied=copied) if paste else None
    fidelity = base if penalty is None else base * penalty
    remarks = findings.remarks(cast, viewing.copied, frames, tracks)
    notices = [] if paste else ["Base score: no paste penalty was applied."]
    if absent := [findings.name(track) for track in tracks if not track.sightings]:
        notices.append(f"Never found: {', '.join(absent)}.")
    presences = [track.presence for track in tracks if track.subject.kind != "scene"]
    details: dict[str, Any] = {
        "base_score": base,
        "paste_penalty": penalty,
        "base_only": penalty is None,
        **{f"{role}_score": by_role.get(role) for role in get_args(Role)},
        "presence": fmean(presences) if presences else None,
        "doubtful_roles": cast.doubts,
        "unusable_references": cast.unusable,
        "entities": [findings.figures(track) for track in tracks],
        "items": [findings.item(track) for track in tracks],
        **({"flags": list(remarks)} if remarks else {}),
    }
    rows = [findings.evidence_row(track, references, frames, thumbnails) for track in tracks]
    return Response.scored(
        rule.one_to_five(fidelity),
        fidelity,
        reason=" ".join([*notices, *remarks.values()]),
        details=details,
        artifacts=[evidence(rows)],
    )


def subject_consistency(model: Model, request: Request, options: EntityOptions) -> Response:
    if not isinstance(model.embedder, Dinov2):
        cure = "set models.embedder to facebook/dinov2-small"
        raise Unscored(Code.BAD_REQUEST, f"subject consistency is measured with DINOv2; {cure}")
    return over_time.measure(model.embedder, request.sample)


service = Service(
    name=TOOL,
    options=EntityOptions,
    load=Model,
    tasks={"entity_fidelity": entity_fidelity, "subject_consistency": subject_consistency},
    max_in_flight=2,
)
