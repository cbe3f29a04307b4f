"""Compares mouths with the sound: the offset between them, and which mouth speaks when."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metric_tools.lips import rule
from metric_tools.lips.features import FPS, Mouth, Series, smoothed, with_context
from metric_tools.media.runs import runs

Mask = NDArray[np.bool_]

MAX_LAG = 25  # frames
NEARBY = 8  # frames; the sigma over which movement is averaged
EDGE = 3  # frames; lips move this long before and after a voice
MIN_VOICE = 5  # frames; anything shorter is a cough or a click
MIN_PAUSE = 6  # frames
TURN_COST = 4  # in frames of full agreement: what a change of speaker must gain
MOVING_GAIN = 0.1  # a frame; a mouth that moves comes before a still one, even if out of step


@cache
def fitted_map() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The matrices that take lips and sound to the components in which they agree."""
    stored = tomllib.loads(Path(__file__).with_name("map.toml").read_text(encoding="utf-8"))
    return np.array(stored["lips"]), np.array(stored["sound"])


def ranges(mask: Mask, gap: int = 0) -> list[range]:
    return [range(*run) for run in runs(mask, gap)]


def utterances(voiced: Mask) -> list[range]:
    """Stretches of speech between pauses, with their edges."""
    spoken = (run for run in ranges(voiced, MIN_PAUSE - 1) if len(run) >= MIN_VOICE)
    return [range(max(0, run.start - EDGE), min(len(voiced), run.stop + EDGE)) for run in spoken]


def overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


@dataclass(frozen=True)
class Turn:
    frames: range
    mouth: Mouth | None  # None: no face is in view


class Comparison:
    """A clip's mouths and its sound, in the map's components. At a positive lag, sound is late."""

    def __init__(self, mouths: Sequence[Mouth], sound_features: Series) -> None:
        to_lips, to_sound = fitted_map()
        self.mouths, self.frames = mouths, range(len(sound_features))
        self._sound = np.pad(sound_features @ to_sound, [(MAX_LAG, MAX_LAG), (0, 0)])
        self._lips = {mouth: mouth.features @ to_lips for mouth in mouths}
        self._movement = {m: np.sqrt(smoothed(np.square(m.opening), NEARBY)) for m in mouths}

    def movement(self, mouth: Mouth, frames: range) -> Series:
        """How far its opening swings about each frame, over the distance between the eyes."""
        return self._movement[mouth][_within(mouth, frames)]

    def activity(self, mouth: Mouth, frames: range) -> float:
        """From 0 for a still mouth to 1 for one that moves throughout."""
        return float(rule.activity(self.movement(mouth, frames)).mean())

    def rivalry(self, mouth: Mouth, frames: range) -> float:
        """How many mouths could be taken for the speaker's. One that moves less counts in part."""
        swings = {m: np.square(m.opening[_within(m, f)]).sum() for m, f in self.in_view(frames)}
        return 1 + sum(
            min(1, x / (swings[mouth] or 1)) for m, x in swings.items() if m is not mouth
        )

    def talks_sideways(self, frames: range) -> bool:
        """Whether a mouth moves through most of them, in a face that is turned too far."""
        return any(
            2 * mouth.sideways[_within(mouth, seen)].sum() > len(frames)
            and self.activity(mouth, seen) >= rule.TALKING
            for mouth, seen in self.in_view(frames)
        )

    def agreement(self, mouth: Mouth, frames: range, lag: int) -> float:
        """A correlation. It ignores size, so it is scaled by how much the mouth moves."""
        correlation = _products(*self._pair(mouth, frames, lag)).sum()
        return float(correlation) * self.activity(mouth, frames)

    def by_frame(self, mouth: Mouth, frames: range, lag: int) -> Series:
        """Each frame's agreement. Their mean is the correlation."""
        return _products(*self._pair(mouth, frames, lag)) * len(frames)

    def shaping(self, mouth: Mouth, frames: range, lag: int) -> float:
        """The correlation that is left when all that follows the jaw is taken out, scaled by the
        share of the mouth's movement that is left then."""
        own = _within(mouth, frames)
        jaw = np.linalg.svd(mouth.changes, full_matrices=False)[0][:, :1]
        jaw = with_context(np.hstack([jaw, np.square(jaw)]))[own]
        lips, sound, changes = (
            side - jaw @ np.linalg.lstsq(jaw, side)[0]
            for side in (*self._pair(mouth, frames, lag), mouth.changes[own])
        )
        left = np.linalg.norm(changes) / (np.linalg.norm(mouth.changes[own]) or 1)
        return float(_products(lips, sound).sum() * left)

    def in_view(self, frames: range) -> list[tuple[Mouth, range]]:
        return [(mouth, both) for mouth in self.mouths if (both := overlap(mouth.frames, frames))]

    def by_lag(self, speech: Sequence[range]) -> dict[int, float]:
        """The mean agreement at each lag, of the best mouth in each part of the speech."""
        parts = [seen for said in speech for part in split(said) if (seen := self.in_view(part))]
        length = sum(max(len(frames) for _, frames in seen) for seen in parts) or 1
        return {
            lag: sum(max(self.agreement(m, f, lag) * len(f) for m, f in seen) for seen in parts)
            / length
            for lag in sorted(range(-MAX_LAG, MAX_LAG + 1), key=abs)
        }

    def turns(self, utterance: range, lag: int) -> Iterator[Turn]:
        """Gives each frame to a face in view, changing face only where that pays (Viterbi)."""
        gains: dict[int, dict[Mouth | None, float]] = {frame: {} for frame in utterance}
        for mouth, frames in self.in_view(utterance):
            agrees = self.by_frame(mouth, frames, lag)
            gain = rule.activity(self.movement(mouth, frames)) * (agrees + MOVING_GAIN)
            for frame, value in zip(frames, gain, strict=True):
                gains[frame][mouth] = value
        totals: dict[Mouth | None, float] = {None: 0}
        came_from = []
        for frame in utterance:
            leader = max(totals, key=totals.__getitem__)
            changed = totals[leader] - TURN_COST
            here = gains[frame] or {None: 0}
            came_from.append({m: m if totals.get(m, -np.inf) >= changed else leader for m in here})
            totals = {m: max(totals.get(m, changed), changed) + here[m] for m in here}
        path = [max(totals, key=totals.__getitem__)]
        for step in reversed(came_from[1:]):
            path.append(step[path[-1]])
        start = utterance.start
        for speaker, run in groupby(reversed(path)):
            stop = start + len(list(run))
            yield Turn(range(start, stop), speaker)
            start = stop

    def _pair(self, mouth: Mouth, frames: range, lag: int) -> tuple[Series, Series]:
        first = frames.start + MAX_LAG + lag
        return self._lips[mouth][_within(mouth, frames)], self._sound[first : first + len(frames)]


def worst_stretch(values: Series, level: float) -> range:
    """The run of values that falls short of `level` by most in all. It may be empty."""
    short = np.concatenate([[0], np.cumsum(level - values)])
    stop = int(np.argmax(short - np.minimum.accumulate(short)))
    return range(int(np.argmin(short[: stop + 1])), stop)


def split(frames: range) -> list[range]:
    """Into equal parts of about two seconds, so that a loud part cannot cover for the rest."""
    count = max(1, round(len(frames) / FPS / 2))
    return [frames[n * len(frames) // count : (n + 1) * len(frames) // count] for n in range(count)]


def _within(mouth: Mouth, frames: range) -> slice:
    return slice(frames.start - mouth.start, frames.stop - mouth.start)


def _evened(series: Series) -> Series:
    """Of length 1, with its largest frames damped, so that one jolt cannot decide a window."""
    power = np.square(series).sum(axis=1, keepdims=True)
    if power.sum() < 1e-18:
        return np.zeros_like(series)
    damped = series / np.sqrt(power + power.mean())
    return np.asarray(damped / np.linalg.norm(damped))


def _products(lips: Series, sound: Series) -> Series:
    """Each frame's part in the correlation."""
    return np.asarray((_evened(lips) * _evened(sound)).sum(axis=1))
