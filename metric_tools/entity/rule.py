"""From similarities to the two scores. Nothing earns more than an ordinary good clip does."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class Gauge:
    """What one network's similarities mean. They are cosines, or else 1 less the distance."""

    unrelated: float  # earns nothing
    same: float  # from here on, two pictures are taken to show one subject
    genuine: float  # as alike as two true pictures of one subject; more earns nothing more
    clone: float  # two figures in one frame that are as alike as this are one subject twice
    by_distance: bool = False
    body_weight: float = 0.0  # for a network of faces: the body's share in a person's likeness

    def similarity(self, vector: Vector, references: Iterable[Vector]) -> float:
        """To the nearest of the references."""
        if self.by_distance:
            return 1 - min(float(np.linalg.norm(vector - other)) for other in references)
        return max(float(vector @ other) for other in references)

    def likeness(self, similarity: float) -> float:
        return float(np.interp(similarity, [self.unrelated, self.genuine], [0, 1]))

    def centre(self, vectors: Sequence[Vector]) -> Vector:
        mean: Vector = np.mean(vectors, axis=0)
        return mean if self.by_distance else mean / np.float32(np.linalg.norm(mean))

    def doubt(self, second: float, first: float | None) -> float:
        """From 0 to 1: whether a second face is the person too, from both faces' similarities.

        The worse the first is read, the less the second needs. None: the second is unreadable.
        """
        step = (self.genuine - self.same) / 2
        if first is None:
            bar = self.same - step
        else:
            bar = min(max(first - 4 * step, self.same + step), self.genuine + step)
        return float(np.interp(second, [bar - step, bar], [0, 1]))

    def certainty(self, second: float, first: float) -> float:
        """As `doubt`, where the second face must be nearly as good a likeness as the first."""
        step = (self.genuine - self.same) / 2
        bar = min(max(first - 4 * step, self.same + step), self.clone + 4 * step)
        return float(np.interp(second, [bar - step, bar], [0, 1]))


# The protocol's weight of the body, in a person and in a cartoon.
BODY_WEIGHT = 0.4
# Round dlib's own threshold, the distance 0.6: nine strangers in ten earn nothing.
DLIB = Gauge(0.32, 0.4, 0.46, 0.53, by_distance=True)
CURRICULARFACE = Gauge(0.1, 0.35, 0.6, 0.6, body_weight=BODY_WEIGHT)  # rules of thumb
# Near the medians of unrelated and of genuine pairs, in photographs of eight pets and things.
DINOV2 = Gauge(0.1, 0.6, 0.7, 0.85)
SIGLIP = Gauge(0.57, 0.85, 0.89, 0.95)

CLONE_SHARE = 0.5  # of its credit, for a subject that is shown twice
FULL_PRESENCE = 0.25  # share of the clip; a subject may rightly be out of the rest
CONSISTENCY_WEIGHT = 0.3
SPREAD_COST, DIP_COST, DECLINE_COST = 0.5, 0.3, 0.2
DIP_LEVEL = 0.7  # of the mean
NEGLIGIBLE = 1e-6
SMEARED = (0.012, 0.02)  # blur, as a share of the shorter side: from soft to ruined

TURNS, PROFILE_CLARITY = (0.7, 1.5), 0.1  # the nose's offset, from a three-quarter view on
FACE_SIDES = (16, 48)  # pixels: too small to tell anybody, and large enough

# Subject consistency: a frame that is only like the one before it, and one whose subject has
# merely changed its pose.
UNSTEADY, STEADY = 0.5, 0.85
# Damage makes frames more alike. Each fault's figures, and the shares of credit that they leave.
FAULTS = {
    "blur": ((0.004, 0.0125), (1, 2 / 3)),
    "noise": ((2.0, 20.0), (1, 0)),  # sigma
    "flicker": ((0.02, 0.06), (1, 0)),
    "disorder": ((0.2, 0.4), (1, 0)),  # a mouth that closes again and again has up to 0.18
}


def clarity(turn: float, side: float) -> float:
    """A face's weight in a mean. It is never 0, so a clip of profiles is judged on those."""
    frontal = np.interp(turn, TURNS, [1, PROFILE_CLARITY])
    return float(frontal * np.interp(side, FACE_SIDES, [PROFILE_CLARITY, 1]))


def settled(values: Sequence[float]) -> list[float]:
    """The median of each with its neighbours, since a blink or a blur misleads for a moment."""
    inner = [sorted(three)[1] for three in zip(values, values[1:], values[2:], strict=False)]
    return [values[0], *inner, values[-1]] if inner else list(values)


def with_body(face: float, body: float, weight: float) -> float:
    return (1 - weight) * face + weight * body


def one_to_one(strengths: Mapping[tuple[int, int], float]) -> dict[int, int]:
    """Takes (left, right) pairs, strongest first, so that neither side is used twice."""
    taken: dict[int, int] = {}
    for left, right in sorted(strengths, key=strengths.__getitem__, reverse=True):
        if left not in taken and right not in taken.values():
            taken[left] = right
    return taken


def consistency(credits: Sequence[float], weights: Sequence[float]) -> float:
    """Long-term consistency, 0-1, of values in time order: spread, dips and decline lower it."""
    values = np.asarray(credits)

    def mean(of: NDArray[np.floating | np.bool_], part: slice = slice(None)) -> float:
        return float(np.average(of[part].astype(float), weights=weights[part]))

    if (level := mean(values)) <= NEGLIGIBLE:
        return 0.0
    spread = min(1.0, mean((values - level) ** 2) ** 0.5 / level)
    dips = mean(values < DIP_LEVEL * level)
    third = max(1, len(values) // 3)
    early, late = mean(values, slice(third)), mean(values, slice(-third, None))
    decline = max(0.0, 1 - late / early) if early > NEGLIGIBLE else 0.0
    return max(0.0, 1 - SPREAD_COST * spread - DIP_COST * dips - DECLINE_COST * decline)


def entity_score(credits: Sequence[float], weights: Sequence[float], presence: float) -> float:
    """0-1, from the moments that count, and the share of the clip in which it is seen."""
    if not credits:
        return 0.0
    steadiness = 1 - CONSISTENCY_WEIGHT * (1 - consistency(credits, weights))
    mean = float(np.average(credits, weights=weights))
    return mean * steadiness * min(1.0, presence / FULL_PRESENCE)


def unseen_intact(of_all_frames: float, at_moments: Sequence[float]) -> float:
    """What is left after the ruined frames that fell between the moments."""
    return min(1.0, (of_all_frames + NEGLIGIBLE) / (float(np.mean(at_moments)) + NEGLIGIBLE))


def shares(roles: Sequence[str]) -> list[float]:
    """Each entity's share of the base score: the roles have equal parts, and split them evenly."""
    return [1 / (len(set(roles)) * roles.count(role)) for role in roles]


def losses(factors: Mapping[str, float]) -> dict[str, float]:
    """Splits what a product falls short of 1 among its factors: each takes from what is left."""
    values = list(factors.values())
    return {name: prod(values[:n]) * (1 - values[n]) for n, name in enumerate(factors)}


def likenesses(
    vectors: Sequence[Vector], shots: Sequence[int] | None = None, camera_moves: bool = False
) -> dict[int, float]:
    """Each later frame's mean cosine with the first and with the one before it, as in VBench.

    Given `shots`, each starts anew. A camera that moves leaves the first frame behind.
    """
    found, first = {}, 0
    for n in range(1, len(vectors)):
        if shots and shots[n] != shots[n - 1]:
            first = n
        else:
            earlier = vectors[n - 1], vectors[n - 1 if camera_moves else first]
            found[n] = sum(max(0.0, float(vectors[n] @ other)) for other in earlier) / 2
    return found


def intactness(**figures: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    return {fault: np.interp(figure, *FAULTS[fault]) for fault, figure in figures.items()}


def steadiness(likeness: float) -> float:
    return float(np.interp(likeness, [UNSTEADY, STEADY], [0, 1]))


def one_to_five(share: float) -> float:
    return 1 + 4 * min(1.0, share)
