"""Silence and faintness: how much of the sound that a clip owes cannot be heard."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.contract import LEAST_COST, Finding
from metric_tools.media.loudness import AUDIBLE_DB, SAMPLE_RATE, STEP, levels, loudness, spectra
from metric_tools.media.runs import runs

# Where a pair of values bounds a fault, it counts in part between them: none, then all of it.
SILENT_BELOW_DB = (35, 50)  # under the track's own loudness
FAINT_DB = (-40.0, AUDIBLE_DB)
PAUSE_STEPS = 16  # half a second; a shorter silence is a pause
WHITE_SPREAD_DB = 1.0  # between the bands of white noise, over a pause
WHITE_BANDS = slice(13)  # of 16: up to 6.5 kHz, which resampling leaves alone
STEADY = 2  # power under this multiple of its frequency's median is taken for a hum's
HUM_BINS = 24  # on each side of a hum, 750 Hz, which give the level without it
TONE_BINS, TONE_SHARE = 32, 0.99  # so few frequencies hold so much of a bare tone or chord
TONE_SPREAD_DB = 1.5  # of its level, over a pause
SHORT_BY_SEC = 0.1  # codecs end a track a little before or after its picture
TURN_SEC = 1.5  # for which talk may pause without being flagged
FLAGGED = 0.5  # a shortfall or a faintness
_FILLED = "there is only hiss or a steady tone"


@dataclass(frozen=True)
class Quiet:
    seconds: float  # the picture's length
    silent_share: float  # of that, whether it is a fault or not
    missing_share: float  # of that: the part after the track's end
    shortfall: float  # the share of the owed sound that is silent or missing
    loudness_db: float
    silences: tuple[tuple[float, float, str], ...] = ()  # start and end in seconds, and a clause

    @property
    def faintness(self) -> float:
        return faintness(self.loudness_db)

    @property
    def long_shortfall(self) -> float:
        """`shortfall` without the short silences that lie between sounds."""
        end = self.seconds * (1 - self.missing_share) - SHORT_BY_SEC
        pauses = (e - s for s, e, _ in self.silences if 0 < s < e < end and e - s <= TURN_SEC)
        return self.shortfall - sum(pauses) / self.seconds

    @property
    def credit(self) -> float:
        return credit(self.shortfall, self.faintness)

    def findings(self, points: float) -> list[Finding]:
        """Their costs share out what `credit` takes from so many points."""
        spans = list(self.silences)
        if self.missing_share:
            ended = self.seconds * (1 - self.missing_share)
            what = "the sound track has ended" if ended else "there is no sound track"
            spans.append((ended, self.seconds, what))
        spans = spans or [(0, self.seconds, "the sound is nearly silent in places")]
        a_second = points * self.shortfall**2 / sum(end - start for start, end, _ in spans)
        found = [
            Finding(start=s, end=e, what=what, cost=a_second * (e - s)) for s, e, what in spans
        ]
        faint = points * (1 - self.shortfall**2) * self.faintness**2
        what = f"the sound is faint, at {self.loudness_db:.0f} dBFS"
        found.append(Finding(start=0, end=self.seconds, what=what, cost=faint))
        return sorted((f for f in found if f.cost >= LEAST_COST), key=lambda f: -f.cost)


def quiet_of(
    track: NDArray[np.float32] | None,
    seconds: float,
    owed: float = math.inf,
    *,
    hum_is_sound: bool = True,
) -> Quiet:
    """Of the mono mix, or of no track, under a picture that lasts `seconds`.

    `owed` is how many seconds of sound the row needs, above 0. Silence is no fault once they are
    heard, but a track that ends early always is. Unless `hum_is_sound`, so is one that ends in
    nothing but a tone or a loud hiss.
    """
    if track is None:
        return Quiet(seconds, 0, 1, 1, AUDIBLE_DB)
    track = track[: max(1, round(seconds * SAMPLE_RATE))]
    powers = spectra(track)
    as_it_is = levels(powers)
    is_tone = _is_tone(powers) & (not hum_is_sound)
    if not hum_is_sound:
        powers = np.where(powers > STEADY * np.median(powers, axis=0), powers, 0)
    level = loudness(powers)
    depth = np.interp(level - levels(powers), SILENT_BELOW_DB, [0, 1])
    if level <= AUDIBLE_DB:
        depth[:] = 1
    # Hiss is no cure for a silence.
    white = _is_white(track, hum_is_sound)
    silent = _spread(np.maximum(_windows(depth).min(axis=-1), white | is_tone))[: len(depth)]
    length = len(track) / SAMPLE_RATE
    missing = 1 - length / seconds if seconds - length > SHORT_BY_SEC else 0.0
    silent_share = float(silent.mean()) * (1 - missing)
    heard = (1 - silent_share - missing) * seconds
    silences, floor, ended = [], max(level - SILENT_BELOW_DB[0], AUDIBLE_DB), missing
    is_hiss = white & (_windows(as_it_is).min(axis=-1) > floor) & (not hum_is_sound)
    for first, end in runs(silent >= 0.5):
        if end == len(silent) and (is_tone | is_hiss)[first:].any():
            ended = 1 - first * STEP / SAMPLE_RATE / seconds
        what = _FILLED if np.median(as_it_is[first:end]) > floor else "the sound is silent"
        silences.append((first * STEP / SAMPLE_RATE, min(end * STEP / SAMPLE_RATE, length), what))
    shortfall = min(1.0, max(ended, 1 - heard / min(owed, seconds)))
    return Quiet(seconds, silent_share, missing, shortfall, level, tuple(silences))


def faintness(loudness_db: float) -> float:
    """From 0 at an ordinary loudness to 1 where nothing can be heard."""
    return float(np.interp(-loudness_db, np.negative(FAINT_DB), [0, 1]))


def credit(shortfall: float, faint: float) -> float:
    """The share of its points that a sound keeps. By the squares, a little quiet costs little."""
    return (1 - shortfall**2) * (1 - faint**2)


def _is_tone(powers: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For each run of steps as long as a pause. A tune moves, and a room's noise is broad."""
    held, level = np.sort(_windows(powers).mean(axis=-1)), _windows(levels(powers))
    is_bare = held[:, -TONE_BINS:].sum(axis=1) > TONE_SHARE * held.sum(axis=1)
    is_steady = (level.std(axis=-1) < TONE_SPREAD_DB) & (level.min(axis=-1) > AUDIBLE_DB)
    return np.asarray(is_bare & is_steady)


def _is_white(track: NDArray[np.float32], hum_is_sound: bool) -> NDArray[np.bool_]:
    """For each run of steps as long as a pause."""
    steps = np.pad(track, (0, -len(track) % STEP)).reshape(-1, STEP)
    powers = np.abs(np.fft.rfft(steps * np.hanning(STEP))[:, 1:]) ** 2
    if not hum_is_sound:  # or a hum and a hiss would each hide the other
        steady = np.median(powers, axis=0) + np.finfo(float).tiny
        around = sliding_window_view(np.pad(steady, HUM_BINS, "reflect"), 2 * HUM_BINS + 1)
        floor = np.median(around, axis=1)
        powers = powers * np.where(steady > STEADY * floor, floor / steady, 1)
    bands = powers.reshape(len(steps), 16, -1).mean(axis=2)[:, WHITE_BANDS]
    decibels = 10 * np.log10(_windows(bands).mean(axis=-1) + np.finfo(float).tiny)
    return np.asarray(decibels.std(axis=1) < WHITE_SPREAD_DB)


def _windows(by_step: NDArray[np.floating]) -> NDArray[np.floating]:
    return sliding_window_view(by_step, min(PAUSE_STEPS, len(by_step)), axis=0)


def _spread(by_run: NDArray[np.floating]) -> NDArray[np.floating]:
    """Gives each step the greatest value of the runs that hold it."""
    return np.asarray(_windows(np.pad(by_run, PAUSE_STEPS - 1)).max(axis=-1))
