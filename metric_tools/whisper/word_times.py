"""When each word is said, from where Whisper's decoder listens as it writes that word."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.protocols.multiref.timing import Times, within

SMOOTH_FRAMES = 7
# A token lies this near to where it listens most. So sound that Whisper passes over is no word's.
REACH_FRAMES = 25
SNAP_SEC = 0.2  # a pause marks an edge better than attention does


def token_frames(attention: NDArray[np.float32]) -> list[tuple[int, int]]:
    """From (heads, tokens + 1, frames), by dynamic time warping, as Whisper's authors do it."""
    weights = (attention - attention.mean(1, keepdims=True)) / (attention.std(1)[:, None] + 1e-9)
    padded = np.pad(weights, [(0, 0), (0, 0), (SMOOTH_FRAMES // 2,) * 2], "edge")
    gains = np.median(sliding_window_view(padded, SMOOTH_FRAMES, axis=2), axis=-1).mean(0)

    # The best way to give each token a run of frames, in order. best[j]: so far, up to frame j.
    sums = np.pad(gains.cumsum(1), [(0, 0), (1, 0)])
    best, openings = sums[0], []
    for row in sums[1:]:
        openings.append(best - row)
        best = np.maximum.accumulate(openings[-1]) + row
    edges = [gains.shape[1]]
    for opening in reversed(openings):
        edges.append(int(opening[: edges[-1] + 1].argmax()))
    edges = [0, *edges[:1:-1], edges[0]] if openings else [0]  # the text's end needs no frames

    frames = []
    for heard, start, end in zip(attention.mean(0), edges, edges[1:], strict=False):
        peak = start + int(heard[start:end].argmax()) if start < end else start
        frames.append((max(start, peak - REACH_FRAMES), min(end, peak + REACH_FRAMES)))
    return frames


def snapped(times: Times, speech: Sequence[Times]) -> list[Times]:
    """The speech between those times. An edge that is near a pause moves to it."""

    def moved(time: float) -> float:
        near = [edge for phrase in speech for edge in phrase if abs(edge - time) <= SNAP_SEC]
        return min(near, key=lambda edge: abs(edge - time), default=time)

    return within([(moved(times[0]), moved(times[1]))], speech) or within([times], speech)
