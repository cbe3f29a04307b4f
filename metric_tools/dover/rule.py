"""Which frames DOVER++ looks at, and how its output t becomes a score."""

import math

import numpy as np

from metric_tools.contract import LOWEST_SCORE, POINTS

CLIPS = 3
CLIP_FRAMES = 32
FRAME_STEP = 2

# Upstream's constants. They seem to be those of its other branch, which squeezes scores towards 0,
# but published figures use them.
T_MEAN = 0.1107
T_DEVIATION = 0.07355


def protocol_frames(frame_count: int, seed: int) -> list[list[int]]:
    """A clip from each third of the video. One that runs past the end wraps round to the start."""
    starts = _starts(frame_count, seed)
    return [[(s + FRAME_STEP * j) % frame_count for j in range(CLIP_FRAMES)] for s in starts]


def unbroken_frames(frame_count: int, seed: int) -> list[list[int]]:
    """The same clips, with no false cut.

    One that would run past the end starts earlier. If the whole video is shorter than a clip, it
    turns back at the last frame.
    """
    last = frame_count - 1
    latest = max(0, last - FRAME_STEP * (CLIP_FRAMES - 1))
    starts = [min(start, latest) for start in _starts(frame_count, seed)]
    turns = [[(s + FRAME_STEP * j) % max(1, 2 * last) for j in range(CLIP_FRAMES)] for s in starts]
    return [[last - abs(last - turn) for turn in clip] for clip in turns]


def _starts(frame_count: int, seed: int) -> list[int]:
    third = frame_count // CLIPS
    slack = third - CLIP_FRAMES * FRAME_STEP
    # Upstream's generator, whose stream numpy has frozen.
    delays = np.random.RandomState(seed).randint(max(1, slack), size=CLIPS)
    return [clip * third + int(delay) for clip, delay in enumerate(delays)]


def quality(t: float) -> float:
    """The sigmoid of t's z-score, from 0 to 1; written with tanh, which cannot overflow."""
    return (1 + math.tanh((t - T_MEAN) / T_DEVIATION / 2)) / 2


def score(quality: float) -> float:
    return LOWEST_SCORE + POINTS * quality
