"""From the cosine between two voices to a score."""

from bisect import bisect_right

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE

ECAPA = "speechbrain/spkrec-ecapa-voxceleb"
GE2E = "ge2e"

# The least cosine that earns 2, 3, 4 and 5. Cosines of different encoders are not comparable.
THRESHOLDS = {
    ECAPA: (0.075, 0.150, 0.225, 0.300),  # the protocol's
    GE2E: (0.626, 0.703, 0.780, 0.857),  # equal steps, fitted by benchmarks/check_speaker.py
}
MIN_SPEECH_SEC = 2.5
MIN_TURN_SEC = 1.0  # of each of several voices, which share one clip
MIN_REPLAY_SEC = 1.0  # of speech
NO_LIKENESS = 0.0  # the least cosine that GE2E can give


def score(cosine: float, encoder: str) -> float:
    if encoder == ECAPA:
        return 1 + bisect_right(THRESHOLDS[ECAPA], cosine)
    return between_levels(cosine, THRESHOLDS[encoder])


def between_levels(cosine: float, thresholds: tuple[float, ...]) -> float:
    """A line through equally spaced thresholds, so that a slight change costs no whole level."""
    step = thresholds[1] - thresholds[0]
    return round(min(max(2 + (cosine - thresholds[0]) / step, LOWEST_SCORE), HIGHEST_SCORE), 4)
