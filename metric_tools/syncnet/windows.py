"""Cuts speech into windows. Times are frame numbers at SyncNet's 25 frames a second."""

from collections.abc import Iterable, Iterator

FPS = 25
SAMPLES_PER_FRAME = 640  # at 16 kHz
WINDOW_TENTHS = 20  # the protocol rounds speech to tenths of a second

# A frame at 25 fps is the one on screen just before the middle of its 40 ms. That is the nearest
# in time, and at 50 fps the earlier of two.
_PHASE = 0.45


def speech_windows(start: float, end: float, frame_count: int) -> list[range]:
    """The frames of each window of one stretch of speech, given in seconds.

    Neighbours share a frame where their border falls inside it.
    """
    first, last = round(start * 10), round(end * 10)
    windows = []
    for opening in range(first, last, WINDOW_TENTHS):
        closing = min(opening + WINDOW_TENTHS, last)
        windows.append(range(opening * FPS // 10, min(-(-closing * FPS // 10), frame_count)))
    return [window for window in windows if window]


def detection_frames(windows: list[range], every: int) -> list[int]:
    """Where to look for faces in consecutive windows: the last frame too, so tracks reach it."""
    if not windows:
        return []
    frames = range(windows[0].start, windows[-1].stop)
    return sorted({*frames[::every], frames[-1]})


def frame_times(frames: Iterable[int]) -> Iterator[float]:
    return ((frame + _PHASE) / FPS for frame in frames)
