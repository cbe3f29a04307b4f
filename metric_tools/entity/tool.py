"""Embed the references, find them in the clip, credit likeness where it is alive, and average."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, get_args

import numpy as np
from pydantic import BaseModel, Field

from metric_tools.contract import (
    POINTS,
    Code,
    Effect,
    Finding,
    Options,
    Request,
    Response,
    Sample,
    Unscored,
)
from metric_tools.entity import doubles, findings, insets, marks, matching, over_time, rule
from metric_tools.entity.appearance import Box, Observation
from metric_tools.entity.embedders import Dinov2, load_embedder
from metric_tools.entity.evidence import evidence
from metric_tools.entity.following import Followed, Lives, follow, identities
from metric_tools.entity.mentions import asks_for_a_photograph
from metric_tools.entity.networks import TOOL, Networks
from metric_tools.entity.references import ReferenceLibrary
from metric_tools.entity.subjects import Cast, Reference, Subject, cast_of
from metric_tools.media import Video
from metric_tools.media.by_content import memoised_by_content
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.intent import intended
from metric_tools.protocols.multiref.roles import Role, declared_entities, placeholders
from metric_tools.serving.serve import Service

PASTE_STEP = "paste_artifact"
PASTE_MOMENTS = 4  # at which every reference is sought, pasted in large
CACHED_CLIPS = 4  # about 2 MB for each second


class EntityOptions(Options):
    frames: int = Field(32, ge=2, le=256)  # that the detector and the embedder see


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
            self.follow = memoised_by_content(CACHED_CLIPS, partial(follow, self.networks))

    def cast(self, sample: Sample) -> tuple[Cast, dict[str, Reference]]:
        if self.library is None:
            raise Unscored(Code.CANNOT_START, "models: this task needs the detector")
        declared, references = declared_entities(sample), self.library.of(sample)
        prompt = f"{sample.prompt}\n{sample.chinese_prompt}"
        return cast_of(declared, references, prompt), references


def entity_fidelity(model: Model, request: Request, options: EntityOptions) -> Response:
    sample = request.sample
    if not placeholders(sample):
        raise Unscored(Code.NOT_APPLICABLE, "the row has no reference picture or video")
    paste, video = request.input(PASTE_STEP, PasteOutput), Video(sample.video_path)
    cast, references = model.cast(sample)
    if not cast.subjects or model.networks is None:
        reason = f"no reference can be used: {cast.unusable}"
        named = {"unusable_references": cast.unusable, "flags": ["unusable_reference"]}
        return Response.unscored(Code.NOT_APPLICABLE, reason, details=named)

    people = [subject for subject in cast.subjects if subject.faces]
    others = [subject for subject in cast.subjects if not subject.faces]
    asked = set(intended(sample))
    if any(subject.kind == "cartoon" for subject in others):
        asked.add(Effect.ANIMATION)
    clip = model.follow(sample.video_path, options.seed, options.frames, bool(people))
    footage, lives = clip.footage, Lives(clip, asked, references.values())
    lifeless = {} if Effect.STILLNESS in asked else references
    frames, pasted = _observe(model.networks, video, clip, cast.subjects, lifeless, options)
    timeline, cuts_asked = footage.timeline, Effect.CUTS in asked
    prompt = sample.prompt or sample.chinese_prompt
    photograph_asked = Effect.STILLNESS in asked or asks_for_a_photograph(prompt)
    accounts = [
        *matching.by_face(
            people,
            clip.tracks,
            lives.of_track,
            frames,
            timeline,
            faint=clip.faint,
            cuts_asked=cuts_asked,
            photograph_asked=photograph_asked,
        ),
        *(matching.by_looks(others, frames, lives.of_picture(), timeline) if others else ()),
    ]
    if not photograph_asked:
        cover = doubles.pasted_picture(_inset_sides(clip, lives, references))
        accounts = [account.beside(cover) for account in accounts]
    if (
        people
        and Effect.ANIMATION not in asked
        and _has_covered_figure(model.networks, video, clip)
    ):
        covered = doubles.Double(1, "covered")
        accounts = [a.beside(covered) if a.subject.faces else a for a in accounts]
    accounts.sort(key=lambda account: [id(s) for s in cast.subjects].index(id(account.subject)))

    roles = [account.subject.entity.role for account in accounts]
    intact = float(footage.intact.mean())
    shares, base, found = rule.shares(roles), 0.0, []
    for account, share in zip(accounts, shares, strict=True):
        # Ruined frames count also where they fall between the moments that were looked at.
        kept = rule.unseen_intact(intact, [timeline.intact[m] for m in account.moments])
        base += share * account.score * kept
        found += findings.of_account(account, share, footage.onset, footage.on_screen)
    whole = partial(Finding, start=0, end=footage.duration)
    unseen = float(np.dot(shares, [account.score for account in accounts])) - base
    found.append(whole(what="some frames are blank or smeared", cost=max(0, POINTS * unseen)))
    fidelity = base * (paste.paste_penalty if paste else 1)
    cost = POINTS * (base - fidelity)
    found = findings.greatest([*found, whole(what="the judge finds it pasted on", cost=cost)])

    remarks = findings.remarks(cast, accounts, pasted, intact)
    said = [str(found[0]) if found else "Every subject is alive, and like its reference."]
    said += [*remarks.values(), *([] if paste else ["Base score: no paste penalty was applied."])]
    by_role = {
        role: fmean(a.score for a in accounts if a.subject.entity.role == role) for role in roles
    }
    presences = [account.presence for account in accounts if account.subject.kind != "scene"]
    details: dict[str, Any] = {
        "base_score": base,
        "paste_penalty": paste.paste_penalty if paste else None,
        "base_only": paste is None,
        **{f"{role}_score": by_role.get(role) for role in get_args(Role)},
        "presence": fmean(presences) if presences else None,
        "doubtful_roles": cast.doubts,
        "unusable_references": cast.unusable,
        "entities": [findings.figures(account) for account in accounts],
        "items": [findings.item(account) for account in accounts],
        "findings": [finding.model_dump(mode="json") for finding in found],
        **({"flags": list(remarks)} if remarks else {}),
    }
    rows = [
        findings.evidence_row(account, references, clip.thumbnails, timeline.size)
        for account in accounts
    ]
    score, artifacts = rule.one_to_five(fidelity), [evidence(rows)]
    return Response.scored(
        score, fidelity, reason=" ".join(said), details=details, artifacts=artifacts
    )


def _observe(
    networks: Networks,
    video: Video,
    clip: Followed,
    subjects: Sequence[Subject],
    lifeless: Mapping[str, Reference],
    options: EntityOptions,
) -> tuple[dict[int, Observation], list[str]]:
    """The costly look at a few moments, if faces do not say all; and the references pasted in.

    Those in `lifeless` earn nothing where they are pasted.
    """
    others = [subject for subject in subjects if not subject.faces]
    has_bodies = any(subject.faces and subject.faces.gauge.body_weight for subject in subjects)
    moments = clip.footage.some_moments(options.frames) if others or has_bodies else []
    names = [name for s in others for name in s.entity.references if name in lifeless]
    kinds = {subject.kind for subject in others}
    frames, pasted = {}, dict[str, None]()
    for moment, frame in zip(moments, clip.footage.frames(video, moments), strict=True):
        small, boxes = clip.greys[moment], []
        for name in names:
            if box := insets.find(small, lifeless[name].pattern):
                pasted[name] = None
                sides = np.multiply(box.shares(small.shape[::-1]), frame.shape[1::-1] * 2)
                boxes.append(Box.within(frame, sides))
        faces = [face.box for face in clip.faces[moment]] if has_bodies else []
        frames[moment] = networks.observe(insets.covered(frame, boxes), kinds, faces)
    return frames, list(pasted)


def _inset_sides(clip: Followed, lives: Lives, references: Mapping[str, Reference]) -> list[float]:
    """At a few moments, the longer side of the largest pasted reference, over the frame's shorter.

    A panel in which a face is alive is no photograph, however like one it is.
    """
    sides, size = [], clip.footage.timeline.size
    for moment in clip.footage.some_moments(PASTE_MOMENTS):
        grey, side = clip.greys[moment], 0.0
        least, scale = doubles.PASTED_PICTURE[0] * min(grey.shape), size[0] / grey.shape[1]
        for reference in references.values():
            box = insets.find_surely(grey, reference.pattern, least)
            if box and not lives.is_face_alive(moment, box.scaled(scale)):
                side = max(side, max(box.width, box.height) / min(grey.shape))
        sides.append(side)
    return sides


def _has_covered_figure(networks: Networks, video: Video, clip: Followed) -> bool:
    """Beside a face, at two of a few moments. The detector is asked only where there is a patch."""
    patched, width = {}, clip.footage.picture.width
    for moment in clip.footage.some_moments(PASTE_MOMENTS):
        small, sides = np.asarray(clip.thumbnails[moment]), [f.box.side for f in clip.faces[moment]]
        scale = width / small.shape[1]
        if sides and (patches := marks.plain_patches(small, doubles.BEHIND * max(sides) / scale)):
            patched[moment] = [patch.scaled(scale) for patch in patches]
    if len(patched) < doubles.LEAST_TOGETHER:
        return False
    covered = (
        doubles.is_covered(
            patched[moment], networks.detect(frame).people, [f.box for f in clip.faces[moment]]
        )
        for moment, frame in zip(patched, clip.footage.frames(video, list(patched)), strict=True)
    )
    return sum(covered) >= doubles.LEAST_TOGETHER


def face_identity(model: Model, request: Request, options: EntityOptions) -> Response:
    if model.networks is None or model.networks.face_embedder is None:
        raise Unscored(
            Code.CANNOT_START, "models: face identity needs the detector and face models"
        )
    sample = request.sample
    cast, references = model.cast(sample)
    people = [subject for subject in cast.subjects if subject.faces]
    clip = model.follow(sample.video_path, options.seed, options.frames, True)
    lives = Lives(clip, intended(sample), references.values())
    return Response.done(identities(people, clip, lives))


def subject_consistency(model: Model, request: Request, options: EntityOptions) -> Response:
    if not isinstance(model.embedder, Dinov2):
        cure = "set models.embedder to facebook/dinov2-small"
        raise Unscored(Code.BAD_REQUEST, f"subject consistency is measured with DINOv2; {cure}")
    return over_time.measure(model.embedder, request.sample, options.seed)


service = Service(
    name=TOOL,
    options=EntityOptions,
    load=Model,
    tasks={
        "entity_fidelity": entity_fidelity,
        "face_identity": face_identity,
        "subject_consistency": subject_consistency,
    },
    max_in_flight=2,
)
