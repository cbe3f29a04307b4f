"""Tells a pasted copy of a reference from a subject that moves, and covers the copy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from metric_tools.entity import rule, shots
from metric_tools.entity.appearance import Box, Picture
from metric_tools.entity.placements import Grey, Original, Placement, blurred, placements
from metric_tools.media import Video

COMPARABLE_AREA = 2.0  # the ratio within which two placements may be one thing
COMPARED_FRAMES = 8  # at most
UNMOVING_SHARE = 2 / 3  # of the other frames; a speaker may close their lips in many
GRAIN, SPOT = 0.8, 1.5  # pixels: the blur that removes grain, and the size of a movement
EDGE_SLACK, EDGE_REACH = 0.15, 2  # pixels: how far off the fit may be, and how far that shows
# In grey levels. Coding leaves differences all over a picture; moving lips leave them in one spot.
LEAST_MOVEMENT, PLAIN_MOVEMENT = 2, 12
SPOT_OVER_REST, REST_PERCENTILE, QUIET, LOSS_WEIGHT = 2.5, 95, 0.5, 0.5
MIN_OVERLAP = 0.05  # of the reference
MARGIN = 2  # pixels round a copy


def unmoving(frames: Sequence[Sequence[Placement]]) -> list[list[Box]]:
    """Of one reference's placements in each frame, those within which nothing moves."""
    return [
        [one.box for one in own if _is_unmoving(one, [*frames[:n], *frames[n + 1 :]])]
        for n, own in enumerate(frames)
    ]


def _is_unmoving(one: Placement, other_frames: Sequence[Sequence[Placement]]) -> bool:
    """With nothing to compare it with, it has not been seen to move."""
    comparable = ([other for other in frame if _is_near_size(one, other)] for frame in other_frames)
    frames = [others for others in comparable if others]
    spread = frames[:: 1 + len(frames) // COMPARED_FRAMES]
    loss = _changes(one.patch, one.reference, one.sharpness)[1]
    same = [not all(_has_moved(one, other, loss) for other in others) for others in spread]
    return sum(same) >= UNMOVING_SHARE * len(same)


def _is_near_size(one: Placement, other: Placement) -> bool:
    return max(one.box.area, other.box.area) <= COMPARABLE_AREA * min(one.box.area, other.box.area)


def _has_moved(one: Placement, other: Placement, loss: float) -> bool:
    """`loss` is how far blur and coding have taken the picture from the reference."""
    peak, rest = _changes(one.patch, other.patch, min(one.sharpness, other.sharpness))
    noise = SPOT_OVER_REST * (max(rest, LOSS_WEIGHT * loss) + QUIET)
    return peak > min(max(noise, LEAST_MOVEMENT), PLAIN_MOVEMENT)


def _changes(one: Grey, other: Grey, scale: float) -> tuple[float, float]:
    """The difference in the worst spot and in the rest, whatever the brightness and contrast."""
    size = [max(2, round(side * scale)) for side in one.shape[::-1]]
    first, second = (cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in (one, other))
    shown = np.isfinite(first + second)
    if shown.mean() < MIN_OVERLAP or not second[shown].std():  # as in a long pan
        return 0, 0
    second = (second - second[shown].mean()) * first[shown].std() / second[shown].std()
    difference = blurred(first - first[shown].mean() - second, GRAIN)
    slope = blurred(np.hypot(*np.gradient(blurred(first, GRAIN))), EDGE_REACH)
    change = blurred(np.abs(difference), SPOT) / (1 + EDGE_SLACK * slope)
    return float(np.nanmax(change)), float(np.nanpercentile(change, REST_PERCENTILE))


def covered(frame: Picture, copies: Sequence[Box]) -> Picture:
    """The frame with each copy painted over, in the median colour of what is left."""
    if not copies:
        return frame
    hidden = np.zeros(frame.shape[:2], bool)
    for box in copies:
        top, left = max(0, box.top - MARGIN), max(0, box.left - MARGIN)
        hidden[top : box.bottom + MARGIN, left : box.right + MARGIN] = True
    frame = frame.copy()
    frame[hidden] = 0 if hidden.all() else np.median(frame[~hidden], axis=0)
    return frame


@dataclass(frozen=True)
class CountedFrames:
    video: Video
    pasted: list[tuple[int, list[Box]]]  # each frame that counts: its index, and the copies in it
    picture: Box  # within the bars
    copied: list[str]  # the placeholders of the references that are pasted in

    def frames(self) -> Iterator[tuple[Picture, bool]]:
        """Each frame, and whether part of it is covered. Decoded again, to bound the memory."""
        decoded = self.video.frames(index for index, _ in self.pasted)
        for frame, (_, boxes) in zip(decoded, self.pasted, strict=True):
            yield self.picture.crop(covered(frame, boxes)), bool(boxes)


def view(video: Video, count: int, originals: Mapping[str, Sequence[Original]]) -> CountedFrames:
    """The sampled frames as the networks see them: without bars, and with copies covered."""
    indices = video.even_indices(count)
    names = [name for name, own in originals.items() for _ in own]
    wanted = [original for own in originals.values() for original in own]
    levels, found = [], []
    for frame in video.frames(indices):
        levels.append(shots.line_levels(frame))
        found.append(placements(wanted, frame))

    by_original = [unmoving(frames) for frames in zip(*found, strict=True)]
    by_frame = [[box for frames in by_original for box in frames[n]] for n in range(count)]
    counted = rule.counted_frames([bool(boxes) for boxes in by_frame])
    copied = [
        name
        for name, frames in zip(names, by_original, strict=True)
        if any(frames[n] for n in counted)
    ]
    return CountedFrames(
        video,
        pasted=[(indices[n], by_frame[n]) for n in counted],
        picture=shots.inside_bars([levels[n] for n in counted]),
        copied=list(dict.fromkeys(copied)),
    )
