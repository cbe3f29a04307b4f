"""Clip health: plain faults of the picture and the sound, found with no model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from metric_tools.damage import motion
from metric_tools.media import Video, has_track, read_sound
from metric_tools.media.loudness import AUDIBLE_DB, SAMPLE_RATE, STEP, levels, loudness, spectra
from metric_tools.media.sound import stored_windows

# Where a pair of values bounds a fault, it counts in part between them: none, then all of it.
BLACK_LEVEL, BLACK_SHARE = 10, 0.98  # of 255; of a frame's cells
FLICKER = (0.01, 0.04)  # of the brightness, a frame
SILENT_BELOW_DB = (35, 50)  # under the track's own loudness
PAUSE_STEPS = 16  # half a second; a shorter silence is a pause
WHITE_SPREAD_DB = 1.0  # between the bands of white noise, over a pause
WHITE_BANDS = slice(13)  # of 16: up to 6.5 kHz, which resampling leaves alone
FAINT_DB = (-40.0, AUDIBLE_DB)
SHORT_BY_SEC = 0.1  # codecs end a track a little before or after its picture
WINDOWS_A_SECOND = 32  # in which clipping is looked for
SQUARE_KURTOSIS = 1.35  # a square wave has 1, a sine 1.5, and noise 3
NEAR_PEAK, PILE_UP, PILED_SHARE = 0.05, 4, 0.01  # a sine's pile-up is 2.4
AT_CEILING = 0.9  # of the track's peak
LEAST_PEAK = 1e-3  # of full scale; below it, rounding shapes the wave
FLAGGED = 0.1  # of the clip


@dataclass(frozen=True)
class PictureFaults:
    """Shares of the frames. None is counted twice."""

    black_share: float
    frozen_share: float
    flicker_share: float

    @property
    def health(self) -> float:
        return max(0.0, 1 - self.black_share - self.frozen_share - self.flicker_share)

    @property
    def flags(self) -> list[str]:
        shares = {
            "black_frames": self.black_share,
            "frozen_frames": self.frozen_share,
            "flicker": self.flicker_share,
        }
        return [flag for flag, share in shares.items() if share >= FLAGGED]


@dataclass(frozen=True)
class SoundFaults:
    """Shares of the picture's length."""

    silent_share: float
    missing_sound_share: float
    clipped_share: float
    loudness_db: float

    @property
    def faintness(self) -> float:
        return float(np.interp(-self.loudness_db, np.negative(FAINT_DB), [0, 1]))

    @property
    def health(self) -> float:
        """By the squares, a scene's own quiet costs little. Padding a short track earns nothing."""
        unheard = min(1.0, self.silent_share + self.missing_sound_share)
        return (1 - unheard**2) * (1 - self.faintness**2) * (1 - self.clipped_share)

    @property
    def flags(self) -> list[str]:
        found = {
            "silence": self.silent_share >= 0.5,
            "faint_sound": self.faintness >= 0.5 and self.missing_sound_share < 1,
            "short_sound": self.missing_sound_share >= FLAGGED,
            "clipping": self.clipped_share >= FLAGGED,
        }
        return [flag for flag, is_found in found.items() if is_found]


NO_TRACK = SoundFaults(0, 1, 0, AUDIBLE_DB)


def picture_faults(thumbnails: motion.Thumbnails, rate: float) -> PictureFaults:
    dark = (thumbnails < BLACK_LEVEL).mean(axis=(1, 2)) >= BLACK_SHARE
    black = np.maximum(motion.blank(thumbnails), dark)
    frozen = (1 - black) * motion.frozen(thumbnails, rate)
    flicker = (1 - black - frozen) * np.interp(motion.flicker(thumbnails, rate), FLICKER, [0, 1])
    return PictureFaults(float(black.mean()), float(frozen.mean()), float(flicker.mean()))


def hear(video: Video) -> SoundFaults:
    if not has_track(video.path):
        return NO_TRACK
    track = read_sound(video.path, generated=False)  # silence is a finding here, and no skip
    # As it is stored: mixing and resampling round a clipped wave off.
    clipped = clipped_windows(stored_windows(video.path, WINDOWS_A_SECOND))
    return sound_faults(track, clipped / WINDOWS_A_SECOND, video.duration)


def sound_faults(track: NDArray[np.float32], clipped: float, seconds: float) -> SoundFaults:
    """`track` is the mono mix, `clipped` is in seconds, and `seconds` is the picture's length."""
    track = track[: max(1, round(seconds * SAMPLE_RATE))]
    powers = spectra(track)
    level = loudness(powers)
    quiet = np.interp(level - levels(powers), SILENT_BELOW_DB, [0, 1])
    if level <= AUDIBLE_DB:
        quiet[:] = 1
    # Hiss is no cure for a silence.
    silent = _spread(np.maximum(_windows(quiet).min(axis=-1), _is_white(track)))
    heard_for = len(track) / SAMPLE_RATE
    missing = 1 - heard_for / seconds if seconds - heard_for > SHORT_BY_SEC else 0.0
    return SoundFaults(
        float(silent.mean()) * (1 - missing), missing, min(1.0, clipped / seconds), level
    )


def clipped_windows(windows: Iterable[NDArray[np.float32]]) -> int:
    """How many short windows of (samples, channels) are clipped, at whatever level.

    Hard clipping makes the wave square. A milder one piles samples up at the track's peak.
    """
    peaks, square, piled = [], [], []
    for window in windows:
        sizes = np.abs(window)
        peak = sizes.max(axis=0)
        top, below = ((sizes > (1 - n * NEAR_PEAK) * peak).sum(axis=0) for n in (1, 2))
        is_piled = (top > PILE_UP * (below - top + 1)) & (top >= PILED_SHARE * len(window))
        powers = np.square(window - window.mean(axis=0), dtype=np.float64)
        power = powers.mean(axis=0)
        is_square = np.square(powers).mean(axis=0) < SQUARE_KURTOSIS * power**2
        sounds = power > LEAST_PEAK**2
        peaks.append(peak.max())
        square.append((is_square & sounds).any())
        piled.append((peak * (is_piled & sounds)).max())
    at_ceiling = np.array(piled) > AT_CEILING * max(peaks, default=0)
    return int((np.array(square, bool) | at_ceiling).sum())


def score(health: float) -> float:
    return LOWEST_SCORE + (HIGHEST_SCORE - LOWEST_SCORE) * health


def _is_white(track: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For each run of steps as long as a pause."""
    steps = np.pad(track, (0, -len(track) % STEP)).reshape(-1, STEP)
    powers = np.abs(np.fft.rfft(steps * np.hanning(STEP))[:, 1:]) ** 2
    bands = powers.reshape(len(steps), 16, -1).mean(axis=2)[:, WHITE_BANDS]
    decibels = 10 * np.log10(_windows(bands).mean(axis=-1) + np.finfo(float).tiny)
    return np.asarray(decibels.std(axis=1) < WHITE_SPREAD_DB)


def _windows(by_step: NDArray[np.floating]) -> NDArray[np.floating]:
    return sliding_window_view(by_step, min(PAUSE_STEPS, len(by_step)), axis=0)


def _spread(by_run: NDArray[np.floating]) -> NDArray[np.floating]:
    """Gives each step the greatest value of the runs that hold it."""
    return np.asarray(_windows(np.pad(by_run, PAUSE_STEPS - 1)).max(axis=-1))
