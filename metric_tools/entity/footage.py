"""A cheap look at every frame of a clip, and the moments at which the networks will look."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Effect
from metric_tools.damage import detail, motion, watching
from metric_tools.damage.motion import Series
from metric_tools.entity import life, rule
from metric_tools.entity.appearance import Box, Picture
from metric_tools.entity.matching import Timeline
from metric_tools.media import Video

HOLD_SECONDS = 0.5  # a picture that is held for longer is frozen


@dataclass(frozen=True)
class Footage:
    watched: watching.Watched[float]  # each frame's blur
    places: list[int]  # of the moments, among the watched frames
    full_size: tuple[int, int]  # width and height, with the bars
    seed: int

    @property
    def duration(self) -> float:
        return len(self.watched.indices) / self.watched.rate

    @property
    def picture(self) -> Box:
        """What lies within the bars."""
        rows, columns = self.watched.box
        return Box(columns.start, rows.start, columns.stop, rows.stop)

    @cached_property
    def intact(self) -> Series:
        """For every frame: 0 if it is blank or smeared."""
        sharp = np.interp(self.watched.seen, rule.SMEARED, [1, 0])
        return np.asarray(sharp * (1 - motion.blank(self.watched.thumbnails)))

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(
            [place / self.watched.rate for place in self.places],
            self.shots[self.places].tolist(),
            self.intact[self.places].tolist(),
            (self.picture.width, self.picture.height),
        )

    @cached_property
    def frozen(self) -> Series:
        return motion.frozen(self.watched.thumbnails, self.watched.rate, HOLD_SECONDS)

    @cached_property
    def shots(self) -> NDArray[np.intp]:
        return np.cumsum(motion.cuts(self.watched.thumbnails))

    @cached_property
    def unwarped(self) -> Series:
        sketches, lives = self.watched.sketches, np.ones(len(self.shots))
        for shot, places in groupby(sketches, self.shots.__getitem__):
            lives[self.shots == shot] = life.of_shot([sketches[place] for place in places])
        return lives

    def life(self, asked: Collection[Effect]) -> Series:
        """For every frame: 1 if anything in the picture has motion of its own."""
        if Effect.STILLNESS in asked:
            return np.ones(len(self.intact))
        watched = self.watched
        # A drawing is held for long, so one sign of life covers the clip.
        if Effect.ANIMATION in asked:
            held = motion.frozen(watched.thumbnails, watched.rate, motion.DRAWN_HOLD_SECONDS)
            return np.full(len(held), 1 - np.maximum(watched.still, held).min())
        return np.minimum(1 - np.maximum(watched.still, self.frozen), self.unwarped)

    def frames(self, video: Video, moments: Sequence[int]) -> Iterator[Picture]:
        for frame in video.frames(self.watched.indices[self.places[m]] for m in moments):
            yield np.ascontiguousarray(self.picture.crop(frame))

    def some_moments(self, count: int) -> list[int]:
        """One from each of `count` equal stretches, drawn by content and seed."""
        drawn = self.watched.draw(min(count, len(self.places)), self.seed)
        stretches = np.array_split(np.arange(len(self.places)), len(drawn))
        return [
            int(own[np.abs(np.take(self.places, own) - place).argmin()])
            for own, place in zip(stretches, drawn, strict=True)
        ]

    def onset(self, moment: int, box: Box | None) -> float:
        """When what a moment shows began: at the box's greatest change since the moment before."""
        if not 0 < moment < len(self.places):
            return self.duration if moment else 0.0
        first = self.places[moment - 1]
        cells = self.watched.thumbnails[first : self.places[moment] + 1]
        if box:
            sides = np.multiply(box.shares(self.timeline.size), watching.CELLS)
            (left, top), (right, bottom) = sides[:2].astype(int), np.ceil(sides[2:]).astype(int)
            cells = cells[:, top:bottom, left:right]
        changes = np.abs(np.diff(cells, axis=0)).mean(axis=(1, 2))
        return (first + 1 + int(changes.argmax())) / self.watched.rate

    def on_screen(self, box: Box) -> tuple[float, float, float, float]:
        """A box of the picture, as shares of the whole frame."""
        x, y = self.picture.left, self.picture.top
        moved = Box(box.left + x, box.top + y, box.right + x, box.bottom + y)
        return moved.shares(self.full_size)


def survey(video: Video, seed: int, moments: int) -> Footage:
    watched = watching.watch(video, _blur, seed)
    height, width, _ = next(video.frames([0])).shape
    return Footage(watched, watched.draw(moments, seed), (width, height), seed)


def is_blank(picture: Picture) -> bool:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    cells = cv2.resize(grey, (watching.CELLS, watching.CELLS), interpolation=cv2.INTER_AREA)
    return bool(motion.blank(np.asarray([cells], np.float32))[0])


def _blur(frame: watching.Frame) -> float:
    lines = min(watching.SKETCH_LINES, *frame.small.shape)
    return detail.focus(detail.bands(watching.resized(frame.small, lines))).blur
