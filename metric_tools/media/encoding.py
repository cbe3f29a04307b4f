"""The one encoder. A file is written from tracks, each of which is copied or encoded."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain
from threading import Event
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Stream
from numpy.typing import NDArray

from metric_tools.media.container import MAX_CLIP_SECONDS, bad_media, opened, sound_stream, too_long
from metric_tools.media.sequences import Shown
from metric_tools.media.sound import MAX_JITTER, Soundtrack
from metric_tools.media.timeline import picture_start, read_timeline

TICK = Fraction(1, 120_000)  # seconds; divides the usual frame lengths, and milliseconds
_WRITE_BYTES = 2**18  # at a time; raw frames take half again as long in PyAV's own 32 KB
_PCM = {"u8": "u8", "s16": "s16le", "s32": "s32le", "flt": "f32le"}

Packets = Iterator["av.Packet[Any]"]
Track = Callable[[OutputContainer], Packets]  # adds its stream before it gives the first packet
Timed = tuple[av.VideoFrame, int]  # a frame, and the ticks for which it stays


class Stopped(Exception):
    pass


def write_tracks(
    file: BinaryIO, kind: str, tracks: Iterable[Track], stop: Event | None = None
) -> None:
    """Drops an earlier attempt. Equal tracks give equal bytes. Setting `stop` raises Stopped."""
    if file.tell():  # only then, since ext4 forces a file that was emptied to disk
        file.truncate(file.seek(0))
    options = {"fflags": "+bitexact"}  # no random ids, and no library's version
    with av.open(file, "w", kind, container_options=options, buffer_size=_WRITE_BYTES) as target:
        for packet in heapq.merge(*(track(target) for track in tracks), key=_due):
            if stop and stop.is_set():
                raise Stopped
            target.mux(packet)
    file.flush()


def copied(path: str, choose: Callable[[InputContainer], Stream | None]) -> Track:
    """A stream's own packets, moved in time so that the clip's first frame is shown at 0."""

    def packets(target: OutputContainer) -> Packets:
        with opened(path) as container:
            if (stream := choose(container)) is None:
                return
            copy = target.add_stream_from_template(stream, opaque=True)
            copy.time_base = stream.time_base
            shift = round(read_timeline(path).start / (stream.time_base or 1))
            for packet in container.demux(stream):
                if packet.size:
                    if container.format.name == "avi":  # it stamps frames in stored order
                        packet.pts = packet.dts
                    packet.pts = None if packet.pts is None else packet.pts - shift
                    packet.dts = None if packet.dts is None else packet.dts - shift
                    packet.stream = copy
                    yield packet

    return packets


def encoded_picture(
    frames: Iterator[Timed], tick: Fraction, codec: str, options: Mapping[str, str], **settings: Any
) -> Track:
    """`settings` are the encoder's, such as `framerate`. It can be written once."""

    def packets(target: OutputContainer) -> Packets:
        first, ticks = next(frames)
        stream: Any = target.add_stream(codec, options=dict(options), time_base=tick)
        stream.width, stream.height, stream.time_base = first.width, first.height, tick
        for name, value in ({"pix_fmt": first.format.name} | settings).items():
            setattr(stream.codec_context, name, value)
        lengths, start = {}, 0  # by stamp
        for frame, length in chain([(first, ticks)], frames, [(None, 0)]):
            if frame is not None:
                frame.pts, frame.time_base, lengths[start] = start, tick, length
                start += length
            for packet in stream.encode(frame):
                packet.duration = lengths.pop(packet.pts)
                yield packet

    return packets


def encoded_rgb(
    frames: Iterator[Shown], codec: str, options: Mapping[str, str], pixel_format: str
) -> Track:
    first = next(frames)

    def timed() -> Iterator[Timed]:
        start, end = 0, 0.0
        for pixels, seconds in chain([first], frames):
            end += seconds
            length = max(1, round(end / TICK) - start)
            start += length
            yield av.VideoFrame.from_ndarray(pixels, "rgb24"), length

    rate = Fraction(1 / first[1]).limit_denominator(1001)
    return encoded_picture(timed(), TICK, codec, options, pix_fmt=pixel_format, framerate=rate)


def encoded_sound(source: str | Soundtrack, codec: str = "", **form: Any) -> Track:
    """From the moment of the first frame. With no `codec`, the samples are kept as they are."""

    def packets(target: OutputContainer) -> Packets:
        stream: Any = None
        for frame in _file_frames(source) if isinstance(source, str) else _track_frames(source):
            if stream is None:
                own: dict[str, Any] = {"rate": frame.sample_rate, "layout": frame.layout.name}
                stream = target.add_stream(codec or f"pcm_{_PCM[frame.format.name]}", **own | form)
            is_spread = frame.layout.nb_channels == 1 and stream.layout.name == "stereo"
            yield from stream.encode(_on_both_sides(frame) if is_spread else frame)
        if stream is not None:
            yield from stream.encode(None)

    return packets


def _track_frames(track: Soundtrack) -> Iterator[av.AudioFrame]:
    block = track.rate // 10
    for start in range(0, track.samples.shape[1], block):
        samples = track.samples[:, start : start + block].T
        yield _sound_frame(samples, "flt", track.layout, track.rate, start)


def _file_frames(path: str) -> Iterator[av.AudioFrame]:
    """In one packed format, with silence wherever a clip's track starts late or has a gap."""
    with opened(path) as container:
        track = sound_stream(container)
        if track is None or track.codec_context is None:
            return
        start = picture_start(path, container)
        form, written = None, 0
        for frame in container.decode(track):
            packed = frame.format.packed.name
            own = packed if packed in _PCM else "flt", frame.layout.name, frame.sample_rate
            form = sample_format, layout, rate = form or own
            lag = 0
            if start is not None and frame.time is not None:
                lag = round((frame.time - start) * rate) - written
            if written and abs(lag) <= MAX_JITTER * rate:
                lag = 0
            if written + lag > (MAX_CLIP_SECONDS + 1) * rate:
                raise too_long(path, MAX_CLIP_SECONDS)
            if own != form:
                raise bad_media(path, "its sound changes its rate or channels midway")
            frame.pts = None
            [frame] = av.AudioResampler(sample_format, layout, rate).resample(frame)
            samples: Any = frame.to_ndarray().reshape(frame.samples, -1)[max(0, -lag) :]
            silence = 128 if sample_format == "u8" else 0
            samples = np.pad(samples, ((max(0, lag), 0), (0, 0)), constant_values=silence)
            if len(samples):
                yield _sound_frame(samples, sample_format, layout, rate, written)
                written += len(samples)


def _sound_frame(
    samples: NDArray[Any], sample_format: str, layout: str, rate: int, start: int | None
) -> av.AudioFrame:
    """Of (samples, channels), in a packed format."""
    packed = np.ascontiguousarray(samples).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(packed, sample_format, layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
    return frame


def _on_both_sides(mono: av.AudioFrame) -> av.AudioFrame:
    """As a player does it. FFmpeg's own mix would be 3 dB fainter."""
    samples = np.repeat(mono.to_ndarray(), 2, axis=1)
    return _sound_frame(samples, mono.format.name, "stereo", mono.sample_rate, mono.pts)


def _due(packet: "av.Packet[Any]") -> float:
    return float((packet.dts or 0) * (packet.time_base or 0))
