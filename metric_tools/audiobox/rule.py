"""From the ratings of a track's windows to its score."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from metric_tools.contract import LOWEST_SCORE, POINTS

# Content enjoyment, content usefulness, production complexity, production quality.
AXES = ("CE", "CU", "PC", "PQ")
# The rating that earns nothing, and that of ordinary good sound.
SCALES = {"PQ": (2.5, 6.5), "CU": (2.0, 6.0), "CE": (1.5, 5.0)}
# Listeners agree with the ratings above that too. So a little more is earned up to a studio's.
TO_STUDIO, STUDIO_SHARE = 1.5, 0.06
LOWEST_RATING, HIGHEST_RATING = 1.0, 10.0  # the raters' scale, which the network can overshoot

MUSIC_NOTES = (0.08, 0.2)  # `held_notes` where there is no music, and where there surely is
ONE_VOICE = 2.0  # the complexity of speech alone
# What each further part adds to a rating when it is music, and how far down that can be taken
# off. Both are shares of the scale.
MUSIC_PREMIUM, LEAST_UNDER_MUSIC = 0.18, 0.75

ALL_FAULTY = 0.5  # the share of its points that a sound loses if no part is free of faults
# The network may rate speech higher when it is muffled, echoes or runs backwards. Each pair of
# figures runs from those of nearly all speech to where the fault costs most.
TREBLE_DB, ATTACK = (-23, -35), (0, -0.2)
SPOILT_SPEECH = 0.25
LEAST_TO_TELL = 2.5  # seconds; a shorter line may have no "s", or say a syllable twice

ENOUGH_SPEECH = 0.5  # of the least time that the lines take; a detector misses some speech
SHORTEST_SPEECH = 0.4  # seconds; it may miss all of a shorter line
WITHOUT_SPEECH = 0.5  # the share of its points that a sound keeps in place of the asked speech


def track_ratings(
    windows: Sequence[Mapping[str, float]], lengths: Sequence[int]
) -> dict[str, float]:
    """Each axis's mean over the windows, weighted by their lengths."""
    weighted = list(zip(windows, lengths, strict=True))
    return {
        axis: sum(ratings[axis] * length for ratings, length in weighted) / sum(lengths)
        for axis in AXES
    }


def music_parts(complexity: float, held_notes: float) -> float:
    return max(0.0, complexity - ONE_VOICE) * float(np.interp(held_notes, MUSIC_NOTES, [0, 1]))


def earned(axis: str, rating: float, unasked_music: float = 0) -> float:
    """A share of the points. It levels off at good sound, so that little is won by going beyond.

    The network rates a poor recording well once music lies over it, so that gain is taken off.
    """
    poor, good = SCALES[axis]
    place = (rating - poor) / (good - poor)
    place = min(place, max(place - MUSIC_PREMIUM * unasked_music, LEAST_UNDER_MUSIC))
    beyond = float(np.interp((place - 1) * (good - poor), [0, TO_STUDIO], [0, STUDIO_SHARE]))
    return (1 - STUDIO_SHARE) * (1 - (1 - min(max(place, 0.0), 1.0)) ** 2) + beyond


def richness(complexity: float, production_quality: float) -> float:
    """Hiss and distortion pass for one more part of a sound, so parts count as its quality does."""
    shares = np.interp([complexity, production_quality], [LOWEST_RATING, HIGHEST_RATING], [0, 1])
    return float(shares.prod())


def fault_cost(share: float) -> float:
    """For clipping, noise and dropouts in that share of the time. The first moment costs most."""
    return ALL_FAULTY * math.sqrt(share)


def spoiling_cost(figure: float, scale: tuple[float, float]) -> float:
    usual, worst = scale
    return SPOILT_SPEECH * min(max((figure - usual) / (worst - usual), 0.0), 1.0)


def missing_speech(found: float, owed: float) -> float:
    """From 0 to 1. Both are in seconds."""
    return 0.0 if owed < SHORTEST_SPEECH else max(0.0, 1 - found / (ENOUGH_SPEECH * owed))


def speech_credit(missing: float) -> float:
    return 1 - (1 - WITHOUT_SPEECH) * missing


def score(share: float) -> float:
    return LOWEST_SCORE + POINTS * share
