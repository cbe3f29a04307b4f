"""Infers from pixels and words what undeclared references show, and which show the same subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from metric_tools.entity.appearance import Box, Detections, Face, Picture, Vector
from metric_tools.entity.mentions import Kind
from metric_tools.entity.rule import Gauge
from metric_tools.protocols.multiref.roles import Entity

# What SigLIP chooses between.
CAPTIONS: dict[str, Kind] = {
    "a photo of a person.": "human",
    "a photo of a man.": "human",
    "a photo of a woman.": "human",
    "a photo of a child.": "human",
    "a portrait of a face.": "human",
    "a photo of a man wearing clothes.": "human",
    "a photo of a woman wearing clothes.": "human",
    "a cartoon character.": "cartoon",
    "an anime character.": "cartoon",
    "a 3d animated character.": "cartoon",
    "a photo of an object.": "object",
    "a product photo.": "object",
    "a photo of a piece of clothing.": "object",
    "a photo of food or drink.": "object",
    "a photo of a vehicle.": "object",
    "a photo of an animal.": "object",
    "a photo of a place.": "scene",
    "a photo of a landscape.": "scene",
    "a photo of a room.": "scene",
    "a photo of a street.": "scene",
    "a photo of the ground.": "scene",
    "a background scene.": "scene",
}
SURE_KIND = 0.8  # SigLIP's probability
PROMINENT = 0.1  # share of the picture
PLAIN_BORDER, CENTRE_CONTRAST = 12, 40  # grey levels
PORTRAIT = 0.005  # share of the picture that a face fills, also in a picture of the whole body
FACE_DOUBT = 0.125  # of the gauge's range, on either side of `same`


@dataclass(frozen=True)
class Guess:
    kind: Kind
    doubt: str = ""


@dataclass(frozen=True)
class Looks:
    """What tells one subject from another."""

    gauge: Gauge
    vectors: Sequence[Vector]

    def similarity(self, other: Vector) -> float:
        return self.gauge.similarity(other, self.vectors)


def guess_picture(
    picture: Picture,
    found: Detections,
    faces: Sequence[Face],
    kinds: Mapping[Kind, float] | None,
    sure_person: float,
) -> Guess:
    """SigLIP's `kinds` decide, and the detector may object; `sure_person` is on its own scale."""
    has_person = _has_prominent([b for b in found.people if b.confidence >= sure_person], picture)
    # Two detectors must agree: YuNet alone finds a face in some pets and toys.
    has_face = bool(found.people) and any(f.box.share_of(picture) >= PORTRAIT for f in faces)
    if kinds is None:
        if has_face:
            return Guess("human")
        has_thing = _has_prominent(found.things, picture) or _has_plain_backdrop(picture)
        kind: Kind = "human" if has_person else "object" if has_thing else "scene"
        return Guess(kind, "only the detector was asked")
    first, second, *_ = sorted(kinds, key=kinds.__getitem__, reverse=True)
    if kinds[first] < SURE_KIND and not (first == "human" and has_face):
        return Guess(first, f"it may be {second}")
    if first == "human" and not found.people:
        return Guess(first, "no person was detected in it")
    if first in ("object", "scene") and has_person:
        return Guess(first, "it shows a person")
    return Guess(first)


def guess_video(stills: Sequence[Guess], *, shows_person: bool) -> Guess:
    """The protocol takes every reference video for one person."""
    if 2 * sum(still.kind == "cartoon" for still in stills) > len(stills):
        return Guess("cartoon")
    return Guess("human", "" if shows_person else "no person was detected in it")


def weigh_words(seen: Guess, named: Sequence[Kind], *, shows_person: bool) -> Guess:
    """The pixels' guess, weighed against the kinds that the prompt calls the reference."""
    if not named:
        return seen
    if seen.kind == "cartoon":  # which a prompt may well call a girl
        named = ["cartoon" if kind == "human" else kind for kind in named]
    if seen.kind in named:
        others = [kind for kind in named if kind != seen.kind]
        return Guess(seen.kind, f"the prompt also calls it {others[0]}" if others else "")
    # "The woman in @Image2" may be a woman in that dress, or in that place.
    possible = [kind for kind in named if kind != "human" or shows_person]
    if not possible:
        return Guess(seen.kind, "the prompt calls it human, but no person was detected in it")
    return Guess(possible[0], f"so the prompt says, but it looks like {seen.kind}")


def infer_entities(
    guesses: Mapping[str, Guess], wholes: Mapping[str, Looks], faces: Mapping[str, Looks]
) -> tuple[list[Entity], list[str]]:
    """Entities for the references in `guesses`, and the doubts about them, in words."""
    doubts = [f"{name} taken as {g.kind} ({g.doubt})" for name, g in guesses.items() if g.doubt]
    leader = {name: name for name in guesses}
    unsure = []
    for one, other in combinations(guesses, 2):
        kind = guesses[one].kind
        if kind != guesses[other].kind:
            continue
        by_face = kind == "human" and faces.keys() >= {one, other}
        looks = faces if by_face else wholes
        gauge, best = looks[one].gauge, max(map(looks[one].similarity, looks[other].vectors))
        same = best >= gauge.same
        sure = by_face and abs(best - gauge.same) >= FACE_DOUBT * (gauge.genuine - gauge.unrelated)
        if same:
            old, new = leader[other], leader[one]
            leader = {name: new if lead == old else lead for name, lead in leader.items()}
        # Only people compete for boxes, so a missed grouping of anything else costs little.
        if not sure and (same or kind in ("human", "cartoon")):
            unsure.append((one, other))
    for one, other in unsure:
        verdict = "one subject" if leader[one] == leader[other] else "different subjects"
        doubts.append(f"{one} and {other} taken as {verdict}")

    entities = []
    for lead in dict.fromkeys(leader.values()):
        kind, names = guesses[lead].kind, [name for name in guesses if leader[name] == lead]
        role = "human" if kind == "cartoon" else kind
        entities.append(Entity(role=role, references=names, cartoon=kind == "cartoon"))
    return entities, doubts


def _has_prominent(boxes: Sequence[Box], picture: Picture) -> bool:
    return any(box.share_of(picture) >= PROMINENT for box in boxes)


def _has_plain_backdrop(picture: Picture) -> bool:
    """As in a product photo: an even border, round something that differs from it."""
    step = max(1, min(picture.shape[:2]) // 64)
    grey = picture[::step, ::step].mean(axis=2)
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    contrast = np.percentile(np.abs(grey - border.mean()), 95)
    return bool(border.std() <= PLAIN_BORDER and contrast >= CENTRE_CONTRAST)
