"""Faults that have a time, which one rating of a whole track neither places nor weighs enough."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.audiobox.content import Sound
from metric_tools.damage.clipping import WINDOWS_A_SECOND
from metric_tools.media import SAMPLE_RATE
from metric_tools.media.loudness import STEP
from metric_tools.media.runs import runs
from metric_tools.protocols.multiref.spectrogram import sizes
from metric_tools.protocols.multiref.timing import Times, merged

TICK = SAMPLE_RATE // 100  # samples
SHORTEST_SEC = 0.15  # of a dropout, or of clipping
JOINED_SEC = 0.5  # only the loud syllables of a stretch are clipped
# In dB below the loud parts of the track: a hole, a sound that is cut off, and a room's own noise.
HOLE_DB, CUT_DB, ROOM_DB = 65, 15, 50
EDGE_TICKS = 5  # over which a codec smears a cut

HISS_BINS = slice(64, 224)  # 2-7 kHz
BURST_STEPS = 12  # 0.38 s, which outlasts an "s"
# In dB: the range of a steady noise, its rise out of the track, and how far below it may be heard.
STEADY_DB, RISE_DB, HEARD_DB = 3, 10, 20


def dropouts(track: Sound) -> list[Times]:
    """Holes between sounds: one that cuts a sound off, or any in a track with a room's noise."""
    if len(track) < SAMPLE_RATE // 2:
        return []
    level = _decibels(track[: len(track) // TICK * TICK].reshape(-1, TICK).var(axis=1))
    below = np.percentile(level, 95) - level
    holes = [
        (s, e) for s, e in runs(below > HOLE_DB) if (e - s) * TICK >= SHORTEST_SEC * SAMPLE_RATE
    ]
    rest = np.ones(len(below), bool)
    for start, end in holes:
        rest[max(0, start - EDGE_TICKS) : end + EDGE_TICKS] = False
    inner = [(start, end) for start, end in holes if start >= EDGE_TICKS and end < len(below)]
    has_room = inner == holes and rest.any() and np.percentile(below[rest], 95) < ROOM_DB
    return [
        (start * TICK / SAMPLE_RATE, end * TICK / SAMPLE_RATE)
        for start, end in inner
        if has_room or below[start - EDGE_TICKS : start].min() < CUT_DB
    ]


def noise_bursts(track: Sound) -> list[Times]:
    """Stretches of steady hiss, that start and stop at once."""
    if len(track) < 2 * BURST_STEPS * STEP:
        return []
    powers = sizes(track, STEP, STEP) ** 2
    # The median passes over a voice's harmonics.
    hiss = _decibels(np.median(powers[:, HISS_BINS], axis=1))
    loud = np.percentile(_decibels(powers[:, 1:].mean(axis=1)), 95)
    around = sliding_window_view(hiss, BURST_STEPS)
    is_steady = np.subtract(*np.percentile(around, [75, 0], axis=1)) < STEADY_DB
    least = max(loud - HEARD_DB, np.percentile(hiss, 10) + RISE_DB)
    found = []
    for first, _ in runs(is_steady & (around.min(axis=1) > least)):
        floor = around[first].min()
        start, end = next(run for run in runs(hiss > floor - STEADY_DB) if run[1] > first)
        beside = hiss[max(0, start - 3) : start], hiss[end : end + 3]
        if any(side.size and side.min() < floor - RISE_DB for side in beside):
            found.append((start * STEP / SAMPLE_RATE, end * STEP / SAMPLE_RATE))
    return merged(found)


def clipped(windows: NDArray[np.bool_]) -> list[Times]:
    """Of `clipped_windows`. A peak or two that touch the ceiling are not heard."""
    peaks = [(start / WINDOWS_A_SECOND, end / WINDOWS_A_SECOND) for start, end in runs(windows)]
    return [
        (start, end)
        for start, end in merged(peaks, JOINED_SEC)
        if sum(e - s for s, e in peaks if start <= s < end) >= SHORTEST_SEC
    ]


def _decibels(powers: NDArray[np.floating]) -> NDArray[np.floating]:
    return 10 * np.log10(powers + 1e-14)
