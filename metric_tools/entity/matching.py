"""Finds each entity in each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from metric_tools.entity import rule, shots
from metric_tools.entity.appearance import Appearance, Box, Observation, Vector, similarity
from metric_tools.entity.inference import SAME_FACE
from metric_tools.entity.mentions import Kind
from metric_tools.protocols.multiref.roles import Entity

APART = 0.2  # the overlap up to which two boxes hold two things


@dataclass(frozen=True)
class Sighting:
    frame: int  # among those sampled
    box: Box
    face: float | None  # or a cartoon's head; None where the references have none
    whole: float
    body: Vector
    has_twin: bool = False

    @property
    def similarity(self) -> float:
        return rule.person_similarity(self.face, self.whole)


@dataclass(frozen=True)
class Subject:
    """An entity, and how its references look."""

    entity: Entity
    references: list[Appearance]
    same_subject: float = 1.0  # the embedder's cosine from which two crops show one subject
    inferred: bool = False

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
            return Sighting(frame, candidate.box, None, whole, candidate.whole)
        face = candidate.identity(self.entity.cartoon)
        if face is None:  # on the body alone, a hidden or melted face would beat a wrong one
            return None
        return Sighting(frame, candidate.box, similarity(face, self.faces), whole, candidate.whole)


@dataclass(frozen=True)
class SubjectTrack:
    """A subject's sightings in a clip, in time order."""

    subject: Subject
    frame_count: int
    sightings: list[Sighting] = field(default_factory=list)
    lost: dict[int, float] = field(default_factory=dict)  # frame -> what it counts, unfound

    @property
    def similarities(self) -> list[float]:
        by_frame = {sighting.frame: sighting.similarity for sighting in self.sightings} | self.lost
        return [by_frame[frame] for frame in sorted(by_frame)]

    @property
    def is_duplicated(self) -> bool:
        twins = sum(sighting.has_twin for sighting in self.sightings)
        return twins > 0 and twins >= rule.DUPLICATED * len(self.sightings)

    @property
    def presence(self) -> float:
        return len(self.sightings) / self.frame_count

    @property
    def score(self) -> float:
        return rule.entity_score(self.similarities, self.frame_count, len(self.lost))


def follow(subjects: Sequence[Subject], frames: Sequence[Observation]) -> list[SubjectTrack]:
    """People take one figure each; an object takes the box most like it; a scene, the frame."""
    tracks = [SubjectTrack(subject, len(frames)) for subject in subjects]
    people = [track for track in tracks if track.subject.entity.role == "human"]
    others = [track for track in tracks if track.subject.entity.role != "human"]
    for n, frame in enumerate(frames):
        _assign(people, frame.human, n)
        for track in others:
            _assign([track], frame.object if track.subject.kind == "object" else frame.scene, n)
    for track in tracks:
        track.lost.update(_lost(track, frames))
    return tracks


def branches(tracks: Sequence[SubjectTrack]) -> dict[str, float]:
    return rule.branch_scores((track.subject.entity.role, track.score) for track in tracks)


def _assign(rivals: Sequence[SubjectTrack], candidates: Sequence[Appearance], frame: int) -> None:
    pairs = {
        (r, c): sighting
        for r, rival in enumerate(rivals)
        for c, candidate in enumerate(candidates)
        if (sighting := rival.subject.compare(candidate, frame))
    }
    strengths = {pair: rule.match_strength(s.face, s.whole) for pair, s in pairs.items()}
    taken = rule.one_to_one(strengths)
    for r, c in taken.items():
        spare = [s for (rival, n), s in pairs.items() if rival == r and n not in taken.values()]
        twins = [other for other in spare if _are_twins(rivals[r].subject, pairs[r, c], other)]
        # The worst of them counts, or a second try at the subject would pay.
        worst = min([pairs[r, c], *twins], key=lambda sighting: sighting.similarity)
        rivals[r].sightings.append(replace(worst, has_twin=bool(twins)))


def _are_twins(subject: Subject, best: Sighting, other: Sighting) -> bool:
    return (
        best.box.overlap(other.box) <= APART
        and best.whole >= rule.TWIN_LIKENESS
        and other.similarity >= rule.TWIN_RATIO * best.similarity
        and similarity(other.body, [best.body]) >= subject.same_subject
        and (other.face is None or other.face >= SAME_FACE)
    )


def _lost(track: SubjectTrack, frames: Sequence[Observation]) -> dict[int, float]:
    """The frames without a sighting that count all the same: all but those of other shots."""
    subject, seen = track.subject, {sighting.frame for sighting in track.sightings}
    bodies = [r.whole for r in subject.references] + [s.body for s in track.sightings]
    own_shots = [layout for n in seen if (layout := frames[n].layout) is not None]
    lost = {}
    for n, frame in enumerate(frames):
        if n in seen:
            continue
        faceless = [
            similarity(figure.whole, (reference.whole for reference in subject.references))
            for figure in (frame.human if subject.faces else [])
            if figure.identity(subject.entity.cartoon) is None
            and similarity(figure.whole, bodies) >= subject.same_subject
        ]
        if faceless:
            lost[n] = rule.person_similarity(0, max(faceless))
        elif (
            frame.covered
            or frame.layout is None
            or any(shots.is_same_shot(frame.layout, shot) for shot in own_shots)
        ):
            lost[n] = 0.0
    return lost
