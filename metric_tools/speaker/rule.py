"""From the cosine between two voices to a score."""

import math
from bisect import bisect_right

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE

ECAPA = "speechbrain/spkrec-ecapa-voxceleb"
GE2E = "ge2e"

# The least cosine, less its doubt, that earns 2, 3, 4 and 5. Encoders' cosines are not comparable.
THRESHOLDS = {
    ECAPA: (0.075, 0.150, 0.225, 0.300),  # the protocol's
    GE2E: (0.068, 0.214, 0.360, 0.506),  # equal steps, fitted by benchmarks/check_speaker.py
}
# GE2E's cosines fall as speech gets shorter. By its seconds: the mean for a stranger, and for
# another recording of the same reader. benchmarks/check_speaker.py measures them.
GE2E_BY_LENGTH = (
    (0.4, -0.144, 0.141),
    (0.8, -0.110, 0.323),
    (1.2, -0.094, 0.418),
    (1.6, -0.091, 0.484),
    (2.2, -0.086, 0.536),
    (4.0, -0.077, 0.629),
)
MIN_SPEECH_SEC = 2.5  # the protocol's, for its own figure
MIN_VOICE_SEC = 0.1  # the briefest word
MIN_TURN_SEC = 0.5  # of each of several voices that are told apart by their sound alone
NO_LIKENESS = 0.0  # the cosine of unrelated voices
NOISE_DOUBT, DAMAGE_DOUBT = 0.4, 0.3  # of a cosine


def score(cosine: float, encoder: str, seconds: float = math.inf) -> float:
    """The top is reached within the range of genuine pairs, so a nearer copy earns no more."""
    if encoder == ECAPA:
        return 1 + bisect_right(THRESHOLDS[ECAPA], cosine)
    return between_levels(at_full_length(cosine, seconds), THRESHOLDS[encoder])


def doubt(noise: float, damage: float) -> float:
    """What is taken from a cosine, since damage moves a voice towards a reference as often as not.

    `noise` is a share of the speech's power, and `damage` runs from 0 to about 1.
    """
    return NOISE_DOUBT * math.sqrt(noise) + DAMAGE_DOUBT * damage


def at_full_length(cosine: float, seconds: float) -> float:
    """The cosine that lies as far from a stranger's to the reader's own, for long speech."""
    lengths, strangers, owns = zip(*GE2E_BY_LENGTH, strict=True)
    stranger, own = (float(np.interp(seconds, lengths, means)) for means in (strangers, owns))
    return strangers[-1] + (cosine - stranger) / (own - stranger) * (owns[-1] - strangers[-1])


def between_levels(cosine: float, thresholds: tuple[float, ...]) -> float:
    """A line through equally spaced thresholds, so that a slight change costs no whole level."""
    step = thresholds[1] - thresholds[0]
    return round(min(max(2 + (cosine - thresholds[0]) / step, LOWEST_SCORE), HIGHEST_SCORE), 4)
