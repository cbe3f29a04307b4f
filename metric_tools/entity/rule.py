"""From similarities to the score. A similarity is a cosine, with negative values counted as 0."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, pstdev

FACE_WEIGHT = 0.6  # in a person's frame score; the body has the rest
MATCH_FACE_WEIGHT = 0.4  # in deciding who is who
CONSISTENCY_WEIGHT = 0.3
SPREAD_COST, DIP_COST, DECLINE_COST = 0.5, 0.3, 0.2
DIP_LEVEL = 0.7  # of the mean
FULL_PRESENCE = 0.25  # share of frames; a subject may rightly be out of the other shots
# Shares of the frames in which a clip may show a reference itself: as its opening, or anywhere.
OPENING_COPIES, PASSING_COPIES = 1 / 4, 1 / 8
COPY_PENALTY = 0.65  # what the paste judge gives a clip that is blatantly composited
TWIN_RATIO, TWIN_LIKENESS = 0.85, 0.5  # to the better one's similarity; the better one's body
DUPLICATED = 0.25  # share of an entity's sightings
NEGLIGIBLE = 1e-6


def person_similarity(face: float | None, body: float) -> float:
    return body if face is None else FACE_WEIGHT * face + (1 - FACE_WEIGHT) * body


def match_strength(face: float | None, body: float) -> float:
    return MATCH_FACE_WEIGHT * (face or 0) + (1 - MATCH_FACE_WEIGHT) * body


def one_to_one(strengths: Mapping[tuple[int, int], float]) -> dict[int, int]:
    """Takes (left, right) pairs, strongest first, so that neither side is used twice."""
    taken: dict[int, int] = {}
    for left, right in sorted(strengths, key=strengths.__getitem__, reverse=True):
        if left not in taken and right not in taken.values():
            taken[left] = right
    return taken


def consistency(similarities: Sequence[float]) -> float:
    """Long-term consistency, 0-1, of values in time order: spread, dips and decline lower it."""
    mean = fmean(similarities)
    if mean <= NEGLIGIBLE:
        return 0.0
    spread = min(1.0, pstdev(similarities) / mean)
    dips = fmean(value < DIP_LEVEL * mean for value in similarities)
    third = max(1, len(similarities) // 3)
    early, late = fmean(similarities[:third]), fmean(similarities[-third:])
    decline = max(0.0, 1 - late / early) if early > NEGLIGIBLE else 0.0
    return max(0.0, 1 - SPREAD_COST * spread - DIP_COST * dips - DECLINE_COST * decline)


def entity_score(similarities: Sequence[float], frame_count: int, lost: int = 0) -> float:
    """0-1, from the similarity in each sampled frame that counts; in `lost`, it was not found."""
    if not similarities:
        return 0.0
    steadiness = 1 - CONSISTENCY_WEIGHT * (1 - consistency(similarities))
    presence = (len(similarities) - lost) / frame_count
    return fmean(similarities) * steadiness * min(1.0, presence / FULL_PRESENCE)


def counted_frames(has_copy: Sequence[bool]) -> list[int]:
    """A clip may start from a reference or pass through it: those frames neither earn nor cost."""
    count, copies = len(has_copy), sum(has_copy)
    opens = all(has_copy[:copies]) and copies <= max(1, OPENING_COPIES * count)
    excused = opens or copies <= PASSING_COPIES * count
    return [n for n in range(count) if not (excused and has_copy[n])]


def branch_scores(entities: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The mean score of each role that has an entity, from (role, score) pairs."""
    branches: dict[str, list[float]] = {}
    for role, score in entities:
        branches.setdefault(role, []).append(score)
    return {role: fmean(scores) for role, scores in branches.items()}


def base_score(branches: Mapping[str, float], *, copied: bool = False) -> float:
    return fmean(branches.values()) * (COPY_PENALTY if copied else 1)


def paste_penalty(judged: float, *, copied: bool) -> float:
    """The part of the judge's penalty that the base score has not paid already."""
    return min(1.0, judged / COPY_PENALTY) if copied else judged


def one_to_five(fidelity: float) -> float:
    return 1 + 4 * fidelity
