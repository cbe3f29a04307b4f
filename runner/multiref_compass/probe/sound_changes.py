"""What the probe does to a sound track. Levels are set against the track's own."""

from dataclasses import dataclass

import numpy as np

from metric_tools.media.sound import Soundtrack

VOICE_BAND = (200, 3400)  # Hz
WINDOW_SECONDS = 0.05
FADE_SECONDS = 0.01  # so that a cut adds no click


@dataclass(frozen=True)
class Take:
    """What a change of the sound works on."""

    own: Soundtrack | None
    seconds: float  # the picture's length
    random: np.random.Generator
    other: Soundtrack | None = None  # another row's, or a reference

    @property
    def track(self) -> Soundtrack:
        assert self.own is not None
        return self.own


def volume(take: Take, decibels: float) -> Soundtrack:
    return take.track.having(take.track.samples * 10 ** (decibels / 20))


def silence(take: Take, _: float) -> Soundtrack:
    return take.track.having(np.zeros_like(take.track.samples))


def no_track(take: Take, _: float) -> None:
    return None


def short_sound(take: Take, share: float) -> Soundtrack:
    track = take.track
    return track.having(track.samples[:, : max(1, round(share * track.samples.shape[1]))])


def polarity(take: Take, _: float) -> Soundtrack:
    return take.track.having(-take.track.samples)


def channel_polarity(take: Take, _: float) -> Soundtrack:
    samples = take.track.samples.copy()
    samples[1] *= -1
    return take.track.having(samples)


def hiss(take: Take, decibels_below: float) -> Soundtrack:
    """White noise, the same in every channel, so that mixing down does not weaken it."""
    track = take.track
    white = take.random.standard_normal(track.samples.shape[1], np.float32)
    return track.having(track.samples + white * (track.rms * 10 ** (-decibels_below / 20)))


def clipping(take: Take, ceiling: float) -> Soundtrack:
    """Cut off at this multiple of the RMS level, then made as loud as before."""
    rms = take.track.rms
    clipped = take.track.having(take.track.samples.clip(-ceiling * rms, ceiling * rms))
    return clipped.having(clipped.samples * (rms / clipped.rms))


def shifted(take: Take, seconds: float) -> Soundtrack:
    """Late by this much. The end moves to the start, so that no sound is lost."""
    track = take.track
    return track.having(np.roll(track.samples, round(seconds * track.rate), axis=1))


def dropped_line(take: Take, share: float) -> Soundtrack:
    """Mutes the shortest stretch that holds this share of the energy in the band of speech."""
    track = take.track
    window, length = round(WINDOW_SECONDS * track.rate), track.samples.shape[1]
    hertz = np.fft.rfftfreq(window, 1 / track.rate)
    band = (hertz >= VOICE_BAND[0]) & (hertz <= VOICE_BAND[1])
    parts = (track.samples[:, start : start + window] for start in range(0, length, window))
    energies = [np.square(np.abs(np.fft.rfft(part, window)[:, band])).sum() for part in parts]
    before = np.cumsum([0, *energies])
    ends = np.searchsorted(before, before + share * before[-1])
    first = int(np.where(ends < len(before), ends - np.arange(len(before)), length).argmin())
    start, end, fade = first * window, ends[first] * window, FADE_SECONDS * track.rate
    gain = np.interp(np.arange(length), [start - fade, start, end, end + fade], [1, 0, 0, 1])
    return track.having(track.samples * gain.astype(np.float32))


def other_sound(take: Take, _: float) -> Soundtrack:
    """Cut or looped to the clip's length."""
    other = take.other
    assert other is not None
    places = np.arange(max(1, round(take.seconds * other.rate)))
    return other.having(other.samples.take(places, axis=1, mode="wrap"))
