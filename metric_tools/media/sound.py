"""A file's sound as mono float samples."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Unscored
from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    bad_media,
    opened,
    picture_stream,
    sound_stream,
    too_long,
)
from metric_tools.media.loudness import SAMPLE_RATE, is_audible
from metric_tools.media.mixing import mix_without_cancelling
from metric_tools.media.timeline import read_timeline

INT16_SCALE = 32_768
MAX_JITTER = 0.04  # seconds; sound whose stamps stray no further is played without a break

Piece = tuple[int, NDArray[np.int16]]  # its first sample's place on the file's clock; its samples


class Hearing(NamedTuple):
    audible: bool
    channels_cancel: bool  # the plain mix would lose sound, so `read_sound` gives another
    samples: NDArray[np.float32] | None  # as `read_sound` gives them; None if they are damaged


def has_track(path: str) -> bool:
    with opened(path) as container:
        if picture_stream(container) is not None or not container.streams.audio:
            read_timeline(path, MAX_CLIP_SECONDS)  # a damaged clip must not pass for a silent one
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
    return np.divide(_decode(path, None, generated=True)[0][:, 0], INT16_SCALE, dtype=np.float32)


def _mixed(path: str, *, generated: bool) -> tuple[NDArray[np.int16], bool]:
    """The mono samples, and whether the channels would have cancelled in the plain mix."""
    plain, layout = _decode(path, None, generated=generated)
    if layout.nb_channels > 1:
        channels, _ = _decode(path, layout, generated=generated)
        if (mix := mix_without_cancelling(channels, _weights(layout))) is not None:
            return mix, True
    return plain[:, 0], False


def _decode(
    path: str, layout: av.AudioLayout | None, *, generated: bool
) -> tuple[NDArray[np.int16], av.AudioLayout]:
    """(samples, channels) in `layout`, or else plainly mixed; and the track's widest layout."""
    widest = av.AudioLayout("mono")

    def noted(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        nonlocal widest
        for frame in frames:
            if frame.layout.nb_channels > widest.nb_channels:
                widest = frame.layout
            yield frame

    with opened(path) as container:
        start = None
        if generated or picture_stream(container) is not None:
            start = round(read_timeline(path, MAX_CLIP_SECONDS).start * SAMPLE_RATE)
        stream = sound_stream(container)
        if stream is None:
            if generated:
                raise Unscored(Code.OUTPUT_MISSING, "the clip has no sound track")
            raise bad_media(path, "it has no sound")
        if stream.codec_context is None:
            raise bad_media(path, "its sound is in a format that cannot be decoded")
        pieces = _pieces(noted(container.decode(stream)), layout, timed=start is not None)
        samples = _lay_out(path, pieces, start or 0, layout.nb_channels if layout else 1)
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
    return np.vstack([piece for _, piece in _pieces([frame], None, timed=False)])[:, 0] / level


def _lay_out(path: str, pieces: Iterable[Piece], start: int, channels: int) -> NDArray[np.int16]:
    """Puts each piece at its time. Gaps are silent, and what precedes `start` is dropped."""
    limit = (MAX_CLIP_SECONDS + 1) * SAMPLE_RATE  # codecs pad the end
    track = np.zeros((limit, channels), np.int16)  # takes memory only where it is written
    end = total = 0
    for position, piece in pieces:
        offset = position - start
        total += len(piece)
        if max(total, offset + len(piece)) > limit:
            raise too_long(path, MAX_CLIP_SECONDS)
        piece, offset = piece[max(0, -offset) :], max(0, offset)
        track[offset : offset + len(piece)] = piece
        end = max(end, offset + len(piece))
    return track[:end]


def _pieces(
    frames: Iterable[av.AudioFrame], layout: av.AudioLayout | None, *, timed: bool
) -> Iterator[Piece]:
    run = None
    for frame in frames:
        if not timed:  # no picture to keep up with, and a raw stream's stamps are FFmpeg's guesses
            frame.pts = None
        if run is None:
            run = _Run(frame, frame.time or 0, layout)
        elif not run.continues_with(frame):
            yield from run.convert(None)
            run = _Run(frame, (frame.time or 0) if run.breaks_before(frame) else run.end, layout)
        yield from run.convert(frame)
    if run is not None:
        yield from run.convert(None)


class _Run:
    """A stretch of sound in one format and without gaps, which one resampler can convert."""

    def __init__(self, first: av.AudioFrame, time: float, layout: av.AudioLayout | None) -> None:
        self.end = time
        self._format = _format(first)
        self._position = round(time * SAMPLE_RATE)
        # FFmpeg mixes channels down by their roles. Those without one count equally.
        unlabelled = "channels" in first.layout.name and first.layout.nb_channels > 2
        self._averaged = unlabelled and layout is None
        target = None if self._averaged else layout or "mono"
        self._resampler = av.AudioResampler("s16", target, SAMPLE_RATE, threads=1)

    def breaks_before(self, frame: av.AudioFrame) -> bool:
        return frame.time is not None and abs(frame.time - self.end) > MAX_JITTER

    def continues_with(self, frame: av.AudioFrame) -> bool:
        return _format(frame) == self._format and not self.breaks_before(frame)

    def convert(self, frame: av.AudioFrame | None) -> Iterator[Piece]:
        """None ends the run."""
        if frame is not None:
            self.end += frame.samples / frame.sample_rate
        for out in self._resampler.resample(frame):
            channels = out.to_ndarray().reshape(out.samples, -1)
            if self._averaged:
                channels = channels.mean(axis=1, keepdims=True).round()
            yield self._position, channels.astype(np.int16)
            self._position += out.samples


def _format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
