"""Cuts speech into windows, links detections into tracks, and picks each window's tracks.

Times are frame numbers at SyncNet's 25 frames a second.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]  # rows of (left, top, right, bottom), in pixels

MIN_IOU = 0.30
MAX_MISSES = 5  # frames in a row
MIN_FRAMES = 20
MIN_COVERAGE = 0.80
MIN_SIDE = 64  # pixels, the mean of the box's longer side
SMOOTHING_RADIUS = 2  # frames

FPS = 25
SAMPLES_PER_FRAME = 640  # at 16 kHz
WINDOW_TENTHS = 20  # the protocol rounds speech to tenths of a second
# A frame at 25 fps is the one on screen just before the middle of its 40 ms. That is the nearest
# in time, and at 50 fps the earlier of two.
_PHASE = 0.45


@dataclass(frozen=True)
class FaceTrack:
    """One face, with a box in every one of its frames."""

    frames: range
    boxes: Boxes

    def during(self, window: range) -> "FaceTrack":
        start = max(self.frames.start, window.start)
        frames = range(start, max(start, min(self.frames.stop, window.stop)))
        return FaceTrack(frames, self.boxes[start - self.frames.start :][: len(frames)])

    def smoothed(self) -> "FaceTrack":
        medians = [
            np.median(self.boxes[max(0, n - SMOOTHING_RADIUS) : n + SMOOTHING_RADIUS + 1], axis=0)
            for n in range(len(self.frames))
        ]
        return FaceTrack(self.frames, np.array(medians))

    @property
    def mean_side(self) -> float:
        return float((self.boxes[:, 2:] - self.boxes[:, :2]).max(axis=1).mean())


def link(detections: Iterable[tuple[int, Boxes]]) -> list[FaceTrack]:
    """Tracks from the boxes of ascending frames. Frames missed or left out are interpolated."""
    tracks: list[list[tuple[int, Boxes]]] = []
    live: list[list[tuple[int, Boxes]]] = []
    for frame, boxes in detections:
        last_boxes = np.array([track[-1][1] for track in live]).reshape(-1, 4)
        owners = _match(iou(last_boxes, boxes))
        for n, box in enumerate(boxes):
            if n in owners:
                live[owners[n]].append((frame, box))
            else:
                tracks.append([(frame, box)])
                live.append(tracks[-1])
        live = [track for track in live if frame - track[-1][0] <= MAX_MISSES]
    return [_filled(track) for track in tracks]


def candidates(tracks: Iterable[FaceTrack], window: range) -> list[FaceTrack]:
    """The smoothed part in `window` of each track that is long and large enough there."""
    needed = max(MIN_FRAMES, MIN_COVERAGE * len(window))
    parts = (track.during(window) for track in tracks)
    return [p.smoothed() for p in parts if len(p.frames) >= needed and p.mean_side >= MIN_SIDE]


def iou(some: Boxes, others: Boxes) -> NDArray[np.float64]:
    """Intersection over union, with a row for each of `some` and a column for each of `others`."""
    a, b = some[:, None], others[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(min=0).prod(axis=-1)
    area_a, area_b = ((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (a, b))
    return shared / (area_a + area_b - shared)


def _match(overlaps: NDArray[np.float64]) -> dict[int, int]:
    """Detection -> track, one to one, the best overlap first."""
    owners: dict[int, int] = {}
    pairs = np.argwhere(overlaps >= MIN_IOU).tolist()
    for track, detection in sorted(pairs, key=lambda pair: -overlaps[tuple(pair)]):
        if detection not in owners and track not in owners.values():
            owners[detection] = track
    return owners


def _filled(sightings: list[tuple[int, Boxes]]) -> FaceTrack:
    seen, boxes = zip(*sightings, strict=True)
    frames = range(seen[0], seen[-1] + 1)
    corners = [np.interp(frames, seen, corner) for corner in np.array(boxes).T]
    return FaceTrack(frames, np.column_stack(corners))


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
