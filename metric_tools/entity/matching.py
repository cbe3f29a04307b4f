"""Finds each entity in each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from metric_tools.entity import rule
from metric_tools.entity.appearance import Appearance, Observation, Vector, similarity
from metric_tools.entity.boxes import Box
from metric_tools.entity.inference import Kind
from metric_tools.protocols.multiref.roles import Entity


@dataclass(frozen=True)
class Sighting:
    frame: int  # among those sampled
    box: Box
    face: float | None  # or a cartoon's head; None where the references have none
    whole: float

    @property
    def similarity(self) -> float:
        return rule.person_similarity(self.face, self.whole)


@dataclass(frozen=True)
class Subject:
    """An entity, and how its references look."""

    entity: Entity
    references: list[Appearance]

    @property
    def kind(self) -> Kind:
        is_cartoon = self.entity.role == "human" and self.entity.cartoon
        return "cartoon" if is_cartoon else self.entity.role

    @cached_property
    def faces(self) -> list[Vector]:
        faces = (reference.identity(self.entity.cartoon) for reference in self.references)
        return [face for face in faces if face is not None and self.entity.role == "human"]

    def compare(self, candidate: Appearance, frame: int) -> Sighting | None:
        whole = similarity(candidate.whole, (reference.whole for reference in self.references))
        if not self.faces:
            return Sighting(frame, candidate.box, None, whole)
        face = candidate.identity(self.entity.cartoon)
        if face is None:  # on the body alone, a hidden or melted face would beat a wrong one
            return None
        return Sighting(frame, candidate.box, similarity(face, self.faces), whole)


@dataclass(frozen=True)
class Track:
    """A subject's sightings in a clip, in time order."""

    subject: Subject
    frame_count: int
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def similarities(self) -> list[float]:
        return [sighting.similarity for sighting in self.sightings]

    @property
    def presence(self) -> float:
        return len(self.sightings) / self.frame_count

    @property
    def score(self) -> float:
        return rule.entity_score(self.similarities, self.frame_count)


def follow(subjects: Sequence[Subject], frames: Sequence[Observation]) -> list[Track]:
    """People take one figure each; an object takes the box most like it; a scene, the frame."""
    tracks = [Track(subject, len(frames)) for subject in subjects]
    people = [track for track in tracks if track.subject.entity.role == "human"]
    others = [track for track in tracks if track.subject.entity.role != "human"]
    for n, frame in enumerate(frames):
        _assign(people, frame.human, n)
        for track in others:
            _assign([track], frame.object if track.subject.kind == "object" else frame.scene, n)
    return tracks


def branches(tracks: Sequence[Track]) -> dict[str, float]:
    return rule.branch_scores((track.subject.entity.role, track.score) for track in tracks)


def _assign(rivals: Sequence[Track], candidates: Sequence[Appearance], frame: int) -> None:
    pairs = {
        (r, c): sighting
        for r, rival in enumerate(rivals)
        for c, candidate in enumerate(candidates)
        if (sighting := rival.subject.compare(candidate, frame))
    }
    strengths = {pair: rule.match_strength(s.face, s.whole) for pair, s in pairs.items()}
    for r, c in rule.one_to_one(strengths).items():
        rivals[r].sightings.append(pairs[r, c])
