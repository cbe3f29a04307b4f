"""From the cosine between two voices to a level."""

from bisect import bisect_right

ECAPA = "speechbrain/spkrec-ecapa-voxceleb"
GE2E = "ge2e"

# The least cosine that earns 2, 3, 4 and 5. Cosines of different encoders are not comparable.
THRESHOLDS = {
    ECAPA: (0.075, 0.150, 0.225, 0.300),  # the protocol's
    GE2E: (0.59, 0.65, 0.70, 0.76),  # derived by benchmarks/check_speaker.py
}
MIN_SPEECH_SEC = 2.5


def level(cosine: float, encoder: str) -> int:
    return 1 + bisect_right(THRESHOLDS[encoder], cosine)
