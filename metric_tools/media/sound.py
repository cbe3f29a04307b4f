"""A file's sound as float samples: mixed down for the tools, or with its own rate and channels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any, NamedTuple, Self

import av
import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Unscored
from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    bad_media,
    decodable_sound,
    opened,
    picture_stream,
    sound_stream,
    too_long,
)
from metric_tools.media.headroom import amplified, fitting_gain
from metric_tools.media.loudness import SAMPLE_RATE, is_audible
from metric_tools.media.mixing import mix_without_cancelling
from metric_tools.media.timeline import picture_start, read_timeline

INT16_SCALE = 32_768
MAX_JITTER = 0.04  # seconds; sound whose stamps stray no further is played without a break

Piece = tuple[int, NDArray[Any]]  # its first sample's place on the file's clock; its samples


class Hearing(NamedTuple):
    audible: bool
    channels_cancel: bool  # the plain mix would lose sound, so `read_sound` gives another
    samples: NDArray[np.float32] | None  # as `read_sound` gives them; None if they are damaged


@dataclass(frozen=True)
class Soundtrack:
    """Sample 0 plays with the first frame."""

    samples: NDArray[np.float32]  # (channels, samples)
    rate: int
    layout: str

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.square(self.samples).mean(dtype=np.float64)))

    def having(self, samples: NDArray[np.floating]) -> Self:
        return replace(self, samples=samples.astype(np.float32, copy=False))


class _Form(NamedTuple):
    """What a track is converted to. Packed, since PyAV cannot address eight planes."""

    layout: av.AudioLayout | None = None  # None: the plain mix
    rate: int = SAMPLE_RATE
    sample_format: str = "s16"


def has_track(path: str) -> bool:
    with opened(path) as container:
        if picture_stream(container) is not None or not container.streams.audio:
            read_timeline(path)  # a damaged clip must not pass for a silent one
        return bool(container.streams.audio)


def has_sound(path: str) -> bool:
    """Whether a listener would hear anything. A damaged track counts: `read_sound` reports it."""
    return has_track(path) and listen(path).audible


def listen(path: str) -> Hearing:
    """To a file that has a track. Damage is left for `read_sound` to report."""
    try:
        mix, cancels = _mixed(path, generated=False)
    except Unscored as fault:
        if fault.code == Code.TOOL_FAILED:
            raise
        return Hearing(audible=True, channels_cancel=False, samples=None)
    samples = np.divide(mix, INT16_SCALE, dtype=np.float32)
    return Hearing(is_audible(samples), cancels, samples)


def read_sound(path: str, *, generated: bool = True) -> NDArray[np.float32]:
    """Mono 16 kHz samples in [-1, 1), at 16-bit precision. Sample 0 plays with the first frame.

    A generated clip with no sound track, or with nothing audible in it, is a skip. A reference
    with no track is an error.
    """
    samples = np.divide(_mixed(path, generated=generated)[0], INT16_SCALE, dtype=np.float32)
    if generated and not is_audible(samples):
        raise Unscored(Code.OUTPUT_MISSING, "nothing can be heard in the clip's sound track")
    return samples


def read_plain_mix(path: str) -> NDArray[np.float32]:
    """A clip's channels as they add up, audible or not, for a task that does not rate sound."""
    return np.divide(_decode(path, _Form(), generated=True)[0][:, 0], INT16_SCALE, dtype=np.float32)


def read_track(path: str) -> Soundtrack | None:
    """At its own rate, and with its own channels. None if the file has no sound."""
    with opened(path) as container:
        if (stream := decodable_sound(path, container)) is None:
            return None
        form = _Form(stream.layout, stream.rate, "flt")
        samples = _lay_out(path, container.decode(stream), form, picture_start(path, container))
        track = Soundtrack(np.nan_to_num(samples.T, copy=False), form.rate, stream.layout.name)
    return track if len(samples) else None


def stored_windows(path: str, a_second: int) -> Iterator[NDArray[np.float32]]:
    """(samples, channels) of a file that has a track, neither mixed nor resampled."""
    with opened(path) as container:
        stream = sound_stream(container)
        assert stream is not None
        for (_, layout, rate), run in groupby(container.decode(stream), _format):
            cutter = av.AudioResampler("flt", layout, rate, max(1, rate // a_second))
            for frame in chain(run, [None]):
                if frame is not None:
                    frame.pts = None
                for window in cutter.resample(frame):
                    samples = np.nan_to_num(window.to_ndarray().astype(np.float32))
                    yield samples.reshape(window.samples, -1)


def _mixed(path: str, *, generated: bool) -> tuple[NDArray[np.int16], bool]:
    """The mono samples, and whether the channels would have cancelled in the plain mix."""
    plain, layout = _decode(path, _Form(), generated=generated)
    if layout.nb_channels > 1:
        channels, _ = _decode(path, _Form(layout), generated=generated)
        if (mix := mix_without_cancelling(channels, _weights(layout))) is not None:
            return mix, True
    return plain[:, 0], False


def _decode(path: str, form: _Form, *, generated: bool) -> tuple[NDArray[np.int16], av.AudioLayout]:
    """(samples, channels) in that form, and the track's widest layout."""
    samples, widest = _converted(path, form, 1, generated=generated)
    if max(int(samples.max()), -int(samples.min())) < INT16_SCALE - 1:
        return samples, widest
    with opened(path) as container:
        stream = sound_stream(container)
        assert stream is not None
        gain = fitting_gain(container.decode(stream), stream.codec_context.name)
    return (samples, widest) if gain == 1 else _converted(path, form, gain, generated=generated)


def _converted(
    path: str, form: _Form, gain: float, *, generated: bool
) -> tuple[NDArray[np.int16], av.AudioLayout]:
    widest = av.AudioLayout("mono")

    def noted(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        nonlocal widest
        for frame in frames:
            if frame.layout.nb_channels > widest.nb_channels:
                widest = frame.layout
            yield frame

    with opened(path) as container:
        start = read_timeline(path).start if generated else picture_start(path, container)
        stream = decodable_sound(path, container)
        if stream is None:
            if generated:
                raise Unscored(Code.OUTPUT_MISSING, "the clip has no sound track")
            raise bad_media(path, "it has no sound")
        frames = noted(container.decode(stream))
        samples = _lay_out(path, frames if gain == 1 else amplified(frames, gain), form, start)
        if container.format.name == "flac":  # only its stated length tells that it is cut short
            stated = (container.duration or 0) / av.time_base
            if len(samples) / SAMPLE_RATE < stated - MAX_JITTER:
                raise bad_media(path, "it is damaged or cut short")
    if not len(samples):
        raise bad_media(path, "its sound track is empty")
    return samples, widest


def _weights(layout: av.AudioLayout) -> NDArray[np.float64]:
    """Each channel's part in the plain mix, found by mixing a sample from each in turn."""
    count, level = layout.nb_channels, INT16_SCALE // 2
    each_alone = np.eye(count, dtype=np.int16).reshape(1, -1) * level
    frame = av.AudioFrame.from_ndarray(each_alone, "s16", layout.name)
    frame.sample_rate = SAMPLE_RATE
    return np.vstack([piece for _, piece in _pieces([frame], _Form(), timed=False)])[:, 0] / level


def _lay_out(
    path: str, frames: Iterable[av.AudioFrame], form: _Form, start: float | None
) -> NDArray[Any]:
    """Puts each piece at its time. Gaps are silent, and what precedes `start` is dropped."""
    limit = (MAX_CLIP_SECONDS + 1) * form.rate  # codecs pad the end
    placed, end, total = [], 0, 0
    for position, piece in _pieces(frames, form, timed=start is not None):
        offset = position - round((start or 0) * form.rate)
        total += len(piece)
        if max(total, offset + len(piece)) > limit:
            raise too_long(path, MAX_CLIP_SECONDS)
        placed.append((max(0, offset), piece[max(0, -offset) :]))
        end = max(end, offset + len(piece))
    channels = form.layout.nb_channels if form.layout else 1
    track = np.zeros((end, channels), np.int16 if form.sample_format == "s16" else np.float32)
    for offset, piece in placed:
        track[offset : offset + len(piece)] = piece
    return track


def _pieces(frames: Iterable[av.AudioFrame], form: _Form, *, timed: bool) -> Iterator[Piece]:
    run = None
    for frame in frames:
        if not timed:  # no picture to keep up with, and a raw stream's stamps are FFmpeg's guesses
            frame.pts = None
        if run is None:
            run = _Run(frame, frame.time or 0, form)
        elif run.breaks_before(frame) or _format(frame) != run.format:
            yield from run.convert(None)
            run = _Run(frame, (frame.time or 0) if run.breaks_before(frame) else run.end, form)
        yield from run.convert(frame)
    if run is not None:
        yield from run.convert(None)


class _Run:
    """A stretch of sound in one format and without gaps, which one resampler can convert."""

    def __init__(self, first: av.AudioFrame, time: float, form: _Form) -> None:
        self.end = time
        self.format = _format(first)
        self._position = round(time * form.rate)
        # FFmpeg mixes channels down by their roles. Those without one count equally.
        unlabelled = "channels" in first.layout.name and first.layout.nb_channels > 2
        self._averaged = unlabelled and form.layout is None
        target = None if self._averaged else form.layout or "mono"
        self._resampler = av.AudioResampler(form.sample_format, target, form.rate, threads=1)

    def breaks_before(self, frame: av.AudioFrame) -> bool:
        return frame.time is not None and abs(frame.time - self.end) > MAX_JITTER

    def convert(self, frame: av.AudioFrame | None) -> Iterator[Piece]:
        """None ends the run."""
        if frame is not None:
            self.end += frame.samples / frame.sample_rate
        for out in self._resampler.resample(frame):
            channels = out.to_ndarray().reshape(out.samples, -1)
            if self._averaged:
                channels = channels.mean(axis=1, keepdims=True).round().astype(np.int16)
            yield self._position, channels
            self._position += out.samples


def _format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
