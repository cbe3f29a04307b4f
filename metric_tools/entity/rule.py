"""From similarities to the score. A similarity is a cosine, with negative values counted as 0."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, pstdev

FACE_WEIGHT = 0.6  # in a person's frame score; the body has the rest
MATCH_FACE_WEIGHT = 0.4  # in deciding who is who
CONSISTENCY_WEIGHT = 0.3
SPREAD_COST, DIP_COST, DECLINE_COST = 0.5, 0.3, 0.2
DIP_LEVEL = 0.7  # of the mean
FULL_PRESENCE = 0.25  # share of frames; a subject may rightly be out of the other shots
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


def entity_score(similarities: Sequence[float], frame_count: int) -> float:
    """0-1, from the entity's similarity in each of the sampled frames where it was found."""
    if not similarities:
        return 0.0
    steadiness = 1 - CONSISTENCY_WEIGHT * (1 - consistency(similarities))
    presence = len(similarities) / frame_count
    return fmean(similarities) * steadiness * min(1.0, presence / FULL_PRESENCE)


def branch_scores(entities: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The mean score of each role that has an entity, from (role, score) pairs."""
    branches: dict[str, list[float]] = {}
    for role, score in entities:
        branches.setdefault(role, []).append(score)
    return {role: fmean(scores) for role, scores in branches.items()}


def base_score(branches: Mapping[str, float]) -> float:
    return fmean(branches.values())


def one_to_five(fidelity: float) -> float:
    return 1 + 4 * fidelity
