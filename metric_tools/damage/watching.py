"""One pass through a clip, without its black bars: every frame is seen, and a few are drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Generic, TypeVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.damage import motion, stillness
from metric_tools.damage.motion import Series, Thumbnails
from metric_tools.damage.screen import MIN_SIDE, Bars, Box, Grey
from metric_tools.media import Video
from metric_tools.media.container import bad_media

Seen = TypeVar("Seen")

LINES = 288  # the shorter side at which every frame is measured, unless it is smaller
SKETCH_LINES = 144  # the shorter side at which motion is followed
LONGEST = 4  # times the shorter side; a sliver is squeezed to this
CELLS = 64  # along each side of a thumbnail
LEAST_RATE = 10  # frames a second; a slower clip repeats them, as its holds would show
MOST_FRAMES = 7200  # bounds memory; a longer clip is thinned out
SPAN_SECONDS, LEAST_SPANS, MOST_SPANS = 0.5, 4, 240  # one frame is drawn from each span
DRAW_LEVELS = 32  # a picture that differs by so many levels is drawn a whole span later
BAR_SLACK = 0.01  # of a side; bars that are out by no more are not worth a second pass

STEPS = 4  # sketches in a span
STILL_SECONDS = 1.5  # a living picture may rest for less
OWN_MOTION = (0.002, 0.005)  # shares of the picture: from still to moving


@dataclass(frozen=True)
class Frame:
    colour: NDArray[np.uint8]  # RGB, at its stored size
    grey: Grey
    small: Grey  # at most LINES on its shorter side
    is_drawn: bool  # for the measures that are too costly for every frame


@dataclass(frozen=True)
class Watched(Generic[Seen]):
    indices: list[int]  # of the frames that were watched; every series has a value for each
    rate: float  # of those, a second
    box: Box  # what lies inside the bars
    thumbnails: Thumbnails
    sketches: dict[int, Grey]  # by place among those frames; about SPAN_SECONDS apart
    between: dict[int, Grey]  # more of them, to time the start of a stillness
    seen: list[Seen]  # what `look` made of each frame

    @cached_property
    def still(self) -> Series:
        """1 where, for STILL_SECONDS or throughout, the picture has no motion of its own."""
        shots = np.cumsum(motion.cuts(self.thumbnails))
        pairs = [(a, b) for a, b in pairwise(self.sketches) if shots[a] == shots[b]]
        if not pairs:
            return np.zeros(len(self.indices))
        run = min(round(STILL_SECONDS / SPAN_SECONDS), len(self.sketches) - 1)
        if len(pairs) < run:
            return np.zeros(len(self.indices))
        moving = np.zeros(len(pairs))
        for start in range(len(pairs) - run + 1):  # one lively pair settles every run that holds it
            for n in reversed(range(start, start + run)):
                if not moving[n] and moving[start : start + run].max() < OWN_MOTION[1]:
                    moving[n] = max(OWN_MOTION[0], self._own_motion(pairs, n))
        liveliest = sliding_window_view(moving, run).max(axis=1)
        stillest = [liveliest[max(0, n - run + 1) : n + 1].min() for n in range(len(pairs))]
        by_pair = np.interp(stillest, OWN_MOTION, [1, 0])
        still = np.interp(np.arange(len(self.indices)), np.ravel(pairs), by_pair.repeat(2))
        for _, group in groupby(pairs, lambda pair: shots[pair[0]]):  # each shot, up to its cuts
            seen = np.ravel(list(group))
            shot = np.flatnonzero(shots == shots[seen[0]])
            still[shot] = still[shot.clip(seen[0], seen[-1] - 1)]
        for start, end in pairs:
            if start and still[start - 1] < 0.5 <= still[start]:
                still[self._onset(start, end) : start] = still[start]
        return still

    def _own_motion(self, pairs: Sequence[tuple[int, int]], number: int) -> float:
        """The least that any explanation leaves of the change in this pair of sketches."""
        start, end = pairs[number]
        moved = stillness.own_motion(self.sketches[start], self.sketches[end])
        if moved <= OWN_MOTION[0]:
            return moved
        steps = [self.between[place] for place in range(start, end) if place in self.between]
        waved = stillness.motion_under_a_wave(self.sketches[start], *steps, self.sketches[end])
        threes = [(a, b, c) for (a, b), (also_b, c) in pairwise(pairs) if b == also_b]
        if three := next((three for three in threes if start in three[:2]), None):
            sketches = (self.sketches[place] for place in three)
            moved = min(moved, stillness.motion_under_an_overlay(*sketches))
        return min(moved, waved)

    def _onset(self, start: int, end: int) -> int:
        """How early a stillness that is seen from `start` to `end` began."""
        earlier = [place for place in self.between if place < start]
        for place in earlier[:-STEPS:-1]:
            if stillness.own_motion(self.between[place], self.sketches[end]) > OWN_MOTION[1]:
                break
            start = place
        return start

    def draw(self, count: int, seed: int) -> list[int]:
        """The places of up to `count` frames, one from each equal span of the clip."""
        spans = _spans(len(self.indices), count)
        return [_drawn(span, self.thumbnails[span.start], seed) for span in spans]


def watch(video: Video, look: Callable[[Frame], Seen], seed: int = 0) -> Watched[Seen]:
    """The first frame's bars are taken for the clip's, and it is watched again if they are not."""
    watched, box = _watch(video, look, seed, None)
    slack = BAR_SLACK * min(part.stop - part.start for part in box)
    for guess, found in zip(watched.box, box, strict=True):
        if max(abs(guess.start - found.start), abs(guess.stop - found.stop)) > slack:
            return _watch(video, look, seed, box)[0]
    return watched


def resized(picture: Grey, lines: int) -> Grey:
    """With so many pixels on its shorter side."""
    shorter = min(picture.shape)
    size = [min(round(side * lines / shorter), LONGEST * lines) for side in picture.shape[::-1]]
    method = cv2.INTER_AREA if lines < shorter else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def _watch(
    video: Video, look: Callable[[Frame], Seen], seed: int, box: Box | None
) -> tuple[Watched[Seen], Box]:
    count = min(max(video.frame_count, round(video.duration * LEAST_RATE)), MOST_FRAMES)
    indices = (np.arange(count) * video.frame_count // count).tolist()
    parts = max(1, round(video.duration / SPAN_SECONDS))
    sketched = {part * (count - 1) // parts for part in range(parts + 1)}
    steps = STEPS * min(parts, MOST_SPANS)
    stepped = {step * (count - 1) // steps for step in range(steps)} - sketched
    spans = {span.start: span for span in _spans(count, min(max(parts, LEAST_SPANS), MOST_SPANS))}

    bars, drawn, sketches, between, seen = Bars(), 0, {}, {}, []
    thumbnails = np.empty((count, CELLS, CELLS), np.float32)
    for place, colour in enumerate(video.frames(indices)):
        if min(colour.shape[:2]) < MIN_SIDE:
            raise bad_media(video.path, f"its frames are under {MIN_SIDE} pixels on a side")
        whole = np.asarray(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), np.uint8)
        bars.show(whole)
        box = box or bars.box
        grey = whole[box]
        small = resized(grey, min(LINES, *grey.shape))
        levels = small.astype(np.float32)
        thumbnails[place] = cv2.resize(levels, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        if place in sketched:
            sketches[place] = resized(small, SKETCH_LINES)
        if place in stepped:
            between[place] = resized(small, SKETCH_LINES)
        if place in spans:
            drawn = _drawn(spans[place], thumbnails[place], seed)
        seen.append(look(Frame(colour[box], grey, small, place == drawn)))
    assert box is not None
    rate = count / video.duration
    return Watched(indices, rate, box, thumbnails, sketches, between, seen), bars.box


def _spans(frames: int, count: int) -> list[range]:
    edges = sorted({part * frames // count for part in range(count + 1)})
    return [range(start, stop) for start, stop in pairwise(edges)]


def _drawn(span: range, thumbnail: NDArray[np.float32], seed: int) -> int:
    """By the seed and the span's first picture.

    The draw moves smoothly with the picture's level and contrast, so a copy that is encoded again
    or mirrored draws the same frame, or the next.
    """
    chance = np.random.RandomState([seed % 2**32, span.start]).random_sample()  # a frozen stream
    turn = (chance + float(thumbnail.mean() + thumbnail.std()) / DRAW_LEVELS) % 2
    return span[min(int(abs(turn - 1) * len(span)), len(span) - 1)]
