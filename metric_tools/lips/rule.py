"""From how well mouths agree with the sound to the two scores. docs/backends/lips.md explains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log, sqrt
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Person = TypeVar("Person")

TOLERATED_LAG = 2  # frames
ON_TIME, OFF_TIME = 2.5, 4  # frames of offset, between which the credit goes
SPEAKERS_LAG = 5  # frames; a mouth this far out of step is still seen to be the speaker's
# The swing of a mouth's opening, over the distance between the eyes. Talk swings by about 0.04.
STILL, MOVING = 0.006, 0.014
REAL_AGREEMENT = 0.35  # of ordinary footage; more earns no more
REAL_SHAPING = 0.15  # the least that ordinary footage has
FLAPPING_CREDIT = 0.5  # the most for a mouth that only opens and shuts
# What luck gives over n frames is this over the root of n: by the choice of a lag, and of a face.
LAG_LUCK, FACE_LUCK = 1.1, 0.8
MIN_SPAN = 0.18  # from luck to full credit
FULL_EVIDENCE = 40  # frames of speech from a visible mouth
# The share of the speech that may be off screen at no cost.
OFF_SCREEN, OFF_SCREEN_IF_ASKED = 1 / 3, 2 / 3
FAR_LAG = 10  # frames; from here on, a peak must lead by half of luck to be the offset
CLEAR_PEAK = 1.9  # times luck
CHORUS = 0.8  # a second mouth that agrees this nearly as well as the best speaks the line too


def ramp(value: ArrayLike, low: float, high: float) -> NDArray[np.float64]:
    return np.clip((np.asarray(value, float) - low) / (high - low), 0, 1)


def activity(movement: ArrayLike) -> NDArray[np.float64]:
    return ramp(movement, STILL, MOVING)


@dataclass(frozen=True)
class Window:
    """A stretch in which one mouth is held against the sound."""

    frames: int
    agreement: float
    shaping: float
    faces: int = 1  # that move meanwhile, of which it is the best


@dataclass(frozen=True)
class Credit:
    """The parts of lip sync. All but the first run from 0 to 1."""

    beyond_luck: float  # the agreement, less what luck gives
    in_step: float
    shaped: float  # a ceiling on `in_step`
    evidence: float
    seen: float

    @property
    def share(self) -> float:
        return min(self.in_step, self.shaped) * self.evidence * self.seen


def luck(windows: Sequence[Window]) -> float:
    """The agreement that mouths which ignore the sound would seem to have."""
    frames = sum(window.frames for window in windows)
    by_faces = sum(sqrt(log(window.faces) * window.frames) for window in windows) / frames
    return LAG_LUCK / sqrt(frames) + FACE_LUCK * by_faces


def on_time(offset: float | None) -> float:
    """A peak just past the tolerated lags still lifts them. One far from them does not."""
    if offset is None or abs(offset) > FAR_LAG:
        return 1
    return 1 - float(ramp(abs(offset), ON_TIME, OFF_TIME))


def credit(
    windows: Sequence[Window], offset: float | None, seen_share: float, off_screen: float
) -> Credit:
    """`seen_share` is the part of the speech that the windows cover."""
    if not windows:
        return Credit(beyond_luck=0, in_step=1, shaped=1, evidence=1, seen=0)
    frames = [window.frames for window in windows]
    agreement = float(np.average([window.agreement for window in windows], weights=frames))
    agreement *= on_time(offset)
    shaping = np.average([window.shaping for window in windows], weights=frames)
    least = luck(windows)
    return Credit(
        beyond_luck=agreement - least,
        in_step=float(ramp(agreement, least, max(REAL_AGREEMENT, least + MIN_SPAN))),
        shaped=float(np.interp(shaping, [REAL_SHAPING / 2, REAL_SHAPING], [FLAPPING_CREDIT, 1])),
        evidence=min(1, sum(frames) / FULL_EVIDENCE),
        seen=min(1, seen_share / (1 - off_screen)),
    )


def best_lag(by_lag: Mapping[int, float], within: int) -> int:
    return max((lag for lag in by_lag if abs(lag) <= within), key=by_lag.__getitem__)


def offset(by_lag: Mapping[int, float], least: float) -> float | None:
    """In frames, between two lags too. None if no lag stands out from luck, which is `least`."""
    likely = {lag: x - least / 2 * min(1, abs(lag) / FAR_LAG) for lag, x in by_lag.items()}
    peak = max(likely, key=likely.__getitem__)
    if likely[peak] < CLEAR_PEAK * least:
        return None
    before, after = (likely[peak] - likely.get(peak + step, likely[peak]) for step in (-1, 1))
    return peak + ((before - after) / (before + after) / 2 if before and after else 0)


def speakers(agreements: Mapping[Person, float], frames: int) -> list[Person]:
    """Who speaks a line, best first: nobody, one person, or several at once."""
    least = LAG_LUCK / sqrt(frames)
    ranked = sorted(agreements, key=agreements.__getitem__, reverse=True)
    if not ranked or agreements[ranked[0]] < least:
        return []
    also = max(2 * least, CHORUS * agreements[ranked[0]])
    return [ranked[0], *(person for person in ranked[1:] if agreements[person] >= also)]
