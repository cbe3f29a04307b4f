"""Finds two voices at once, by a line through the encoder's states.

benchmarks/inside/fit_overlap.py fits that line for one recogniser, and credits its data.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metric_tools.protocols.multiref.timing import Times, merged
from metric_tools.whisper.network import FRAMES_PER_SEC

SMOOTH_FRAMES = 25
MIN_OVERLAP_SEC = 0.5
_LINES = json.loads(Path(__file__).with_name("overlap.json").read_bytes())


def overlaps(states: NDArray[np.float32], recogniser: str) -> list[Times]:
    """From (frames, width). Under a recogniser that has no fitted line, none is found."""
    if recogniser not in _LINES or len(states) < SMOOTH_FRAMES:
        return []
    bias, *weights = _LINES[recogniser]
    logits = np.convolve(states @ weights + bias, np.ones(SMOOTH_FRAMES), "same")
    frames = merged(((n, n + 1) for n in np.flatnonzero(logits > 0).tolist()), SMOOTH_FRAMES)
    found = [(start / FRAMES_PER_SEC, end / FRAMES_PER_SEC) for start, end in frames]
    return [(start, end) for start, end in found if end - start >= MIN_OVERLAP_SEC]
