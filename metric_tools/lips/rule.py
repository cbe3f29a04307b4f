"""From how well mouths agree with the sound to the two scores. docs/backends/lips.md explains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log, sqrt
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Person = TypeVar("Person")

TOLERATED_LAG = 2  # frames
FAR_LAG = 8  # frames; a mouth that is further out of step earns nothing for matching there
# Frames of offset -> the share of the credit that is left. People notice early sound sooner.
TIMING = {-FAR_LAG: 0, -3: 0.35, -2: 1, 2.5: 1, 4: 0.35, FAR_LAG: 0}
SPEAKERS_LAG = 5  # frames; a mouth this far out of step is still seen to be the speaker's
# The swing of a mouth's opening, over the distance between the eyes. Talk swings by about 0.04.
STILL, MOVING = 0.006, 0.014
REAL_AGREEMENT = 0.45  # of ordinary footage; more earns no more
BEST_AGREEMENT = 0.55  # a window counts for no more, so that it cannot cover for a bad one
NO_SHAPING, REAL_SHAPING = 0.015, 0.03  # of a puppet's jaw; of nearly all ordinary footage
SHAPING_FRAMES = 50, 100  # in fewer than the first, real lips may show none
FLAPPING_CREDIT = 0.5  # the most for a mouth that only opens and shuts
# What luck gives over n frames is this over the root of n: by the choice of a lag, and of a face.
LAG_LUCK, FACE_LUCK = 1.1, 0.7
RARE_LUCK = 2  # in place of LAG_LUCK: other speech matches so well in about one clip of 40
MIN_SPAN = 0.18  # from luck to full credit
FULL_EVIDENCE = 40  # frames of speech from a visible mouth
# The share of the speech that may be off screen at no cost.
OFF_SCREEN_IF_ALONE, OFF_SCREEN, OFF_SCREEN_IF_ASKED = 0.1, 1 / 3, 2 / 3
# In units of luck: a peak must be so high to be the offset, and a far one higher by the second.
CLEAR_PEAK, FAR_DOUBT = 1.7, 0.3
TALKING = 0.4  # the activity, over a line, of a mouth that may be its speaker's
# A line's speaker moves her lips throughout it, or else plainly follows it; a listener's only stir.
THROUGHOUT, PLAINLY_FOLLOWS = (0.7, 0.85), (0.25, 0.35)  # activity; agreement
AMONG_OTHERS = 0.15, 0.25  # the agreement that tells her from other mouths that move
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
    faces: float = 1  # that move meanwhile, of which it is the best


@dataclass(frozen=True)
class Credit:
    """The parts of lip sync. All but the first run from 0 to 1."""

    beyond_luck: float  # the agreement, less what luck gives
    in_step: float
    shaped: float  # a ceiling on `in_step`
    on_time: float
    evidence: float

    @property
    def share(self) -> float:
        return min(self.in_step, self.shaped) * self.on_time * self.evidence


def luck(windows: Sequence[Window], by_lag: float = LAG_LUCK) -> float:
    """The agreement that mouths which ignore the sound would seem to have."""
    frames = sum(window.frames for window in windows)
    by_faces = sum(log(window.faces) * sqrt(window.frames) for window in windows) / frames
    return by_lag / sqrt(frames) + FACE_LUCK * by_faces


def credit(windows: Sequence[Window], offset: float | None, shown: float = 1) -> Credit:
    """`shown` is the share of the owed speech that the windows cover. The rest counts as out of
    step, so that hiding the worst part gains nothing."""
    frames = [window.frames for window in windows]
    agreements = np.clip([window.agreement for window in windows], 0, BEST_AGREEMENT)
    agreement = shown * float(np.average(agreements, weights=frames))
    least = luck(windows, RARE_LUCK)
    shaping = np.average([window.shaping for window in windows], weights=frames)
    flaps = (1 - ramp(shaping, NO_SHAPING, REAL_SHAPING)) * ramp(sum(frames), *SHAPING_FRAMES)
    timing = on_time(offset)
    return Credit(
        beyond_luck=min(agreement - least, (agreement - least) * timing),
        in_step=min(shown, float(ramp(agreement, least, max(REAL_AGREEMENT, least + MIN_SPAN)))),
        shaped=float(1 - flaps * (1 - FLAPPING_CREDIT)),
        on_time=timing,
        evidence=min(1, sum(frames) / FULL_EVIDENCE),
    )


def on_time(offset: float | None) -> float:
    return float(np.interp(offset or 0, list(TIMING), list(TIMING.values())))


def best_lag(by_lag: Mapping[int, float], within: int) -> int:
    return max((lag for lag in by_lag if abs(lag) <= within), key=by_lag.__getitem__)


def offset(by_lag: Mapping[int, float], least: float) -> float | None:
    """In frames, between two lags too. None if no lag stands out from luck, which is `least`."""
    near = by_lag[best_lag(by_lag, TOLERATED_LAG)]
    # Most clips are nearly in step, so a far peak must make up for the match that it passes over.
    doubt = max(FAR_DOUBT * least, 2 * (near - least))
    likely = {lag: x - doubt * float(ramp(abs(lag), 4, FAR_LAG)) for lag, x in by_lag.items()}
    peak = max(likely, key=likely.__getitem__)
    if likely[peak] < CLEAR_PEAK * least:
        return None
    before, after = (by_lag[peak] - by_lag.get(peak + step, by_lag[peak]) for step in (-1, 1))
    return peak + ((before - after) / (before + after) / 2 if min(before, after) > 0 else 0)


def speaking(by_lag: Mapping[int, float], frames: int) -> float:
    """How well one mouth matches a line, in units of luck. A far lag is doubted."""
    least = LAG_LUCK / sqrt(frames)
    doubts = FAR_DOUBT * ramp(np.abs(list(by_lag)), TOLERATED_LAG, TOLERATED_LAG + 1)
    return float((np.array(list(by_lag.values())) / least - doubts).max())


def spoke(activity: float, agreement: float, *, among_others: bool) -> float:
    """From 0 to 1: how surely a mouth spoke a line. Without this, spoiling the lips of the wrong
    speaker would hand the line to the right one."""
    sure = max(float(ramp(activity, *THROUGHOUT)), float(ramp(agreement, *PLAINLY_FOLLOWS)))
    return min(sure, float(ramp(agreement, *AMONG_OTHERS))) if among_others else sure


def speakers(matches: Mapping[Person, float]) -> list[Person]:
    """Who of those whose mouths move speaks a line, best first. Where none matches it, all seem
    to."""
    ranked = sorted(matches, key=matches.__getitem__, reverse=True)
    if not ranked or matches[ranked[0]] < 1:
        return ranked
    also = max(2, CHORUS * matches[ranked[0]])
    return [ranked[0], *(person for person in ranked[1:] if matches[person] >= also)]
