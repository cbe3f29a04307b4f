"""Writes a copy of a clip with a new picture or a new sound. The other's packets are copied."""

import heapq
import io
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from enum import Enum
from fractions import Fraction
from itertools import chain
from threading import Event
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    bad_media,
    opened,
    picture_stream,
    sound_stream,
)
from metric_tools.media.timeline import Timeline, read_timeline
from multiref_compass.probe.footage import Footage, pixel_format, video_frame
from multiref_compass.probe.track import Soundtrack

Packets = Iterator["av.Packet[Any]"]

FORMATS = {"mp4": "mp4", "mkv": "matroska", "mov": "mov", "avi": "avi", "gif": "gif"}  # by suffix
# The fastest preset, with the deblocking that every real encode has. One thread gives equal bytes
# on any number of cores.
_X264 = {"preset": "ultrafast", "x264-params": "deblock=0,0:cpu-independent=1", "threads": "1"}
# No noise in place of sound, no joint stereo, and so many bits a sample that little is lost.
_AAC = {"aac_coder": "fast", "aac_pns": "0", "aac_is": "0", "aac_ms": "0"}
AAC_BITS = 5
_UNLABELLED = {"1 channels": "mono", "2 channels": "stereo"}  # as WAV files leave them


class Keep(Enum):
    PACKETS = "packets"


class Stopped(Exception):
    pass


def suffix_for(path: str, *, keeps_picture: bool, keeps_sound: bool) -> str:
    """MP4, which every browser plays, if it can hold the packets that are kept."""
    with opened(path) as container:
        if keeps_picture and container.format.name in ("avi", "gif"):  # their timing is their own
            return str(container.format.name)
        kept = [
            picture_stream(container) if keeps_picture else None,
            sound_stream(container) if keeps_sound else None,
        ]
        if any(stream and stream.codec_context is None for stream in kept):
            raise bad_media(path, "its sound is in a format that cannot be decoded")
        if not any(kept):
            return "mp4"
        suffixes = ["mp4", "mkv", "mov"]
        if "matroska" in container.format.name:  # MP4 would lose its delays and frames' lengths
            suffixes = ["mkv"]
        elif any(s.codec_context.name.startswith("pcm") for s in filter(None, kept)):
            suffixes = ["mov", "mkv"]  # MP4 refuses unlabelled channels, but only at the end
        for suffix in suffixes:
            try:
                with av.open(io.BytesIO(), "w", FORMATS[suffix]) as trial:
                    for stream in filter(None, kept):
                        trial.add_stream_from_template(stream, opaque=True)
                    trial.start_encoding()
            except (ValueError, av.FFmpegError):
                continue
            return suffix
    raise bad_media(path, "no container that we write can hold its packets")


def write_copy(
    source: str,
    file: BinaryIO,
    suffix: str,
    picture: Footage | Keep,
    sound: Soundtrack | Keep | None,
    stop: Event,
) -> None:
    """Equal arguments give equal bytes. Setting `stop` raises Stopped."""
    timeline = read_timeline(source, MAX_CLIP_SECONDS)
    with ExitStack() as files:
        options = {"fflags": "+bitexact"}  # no random ids, and no library's version
        output = files.enter_context(av.open(file, "w", FORMATS[suffix], options=options))
        tracks = []
        if isinstance(picture, Footage):
            tracks.append(_encoded_picture(output, picture, timeline))
        else:
            container = files.enter_context(opened(source))
            tracks.append(_copied(output, container, picture_stream(container), timeline))
        if isinstance(sound, Soundtrack):
            tracks.append(_encoded_sound(output, sound, _sound_codec(source, suffix)))
        elif sound is Keep.PACKETS:
            container = files.enter_context(opened(source))
            tracks.append(_copied(output, container, sound_stream(container), timeline))
        for packet in heapq.merge(*tracks, key=_due):
            if stop.is_set():
                raise Stopped
            output.mux(packet)


def _due(packet: "av.Packet[Any]") -> Fraction:
    return (packet.dts or 0) * (packet.time_base or Fraction())


def _copied(
    output: OutputContainer, container: InputContainer, stream: Stream | None, timeline: Timeline
) -> Packets:
    """Moved in time, so that the first frame is shown at 0."""
    if stream is None:
        return iter(())
    target = output.add_stream_from_template(stream, opaque=True)
    target.time_base = stream.time_base
    shift = round(timeline.start / (stream.time_base or 1))

    def moved() -> Packets:
        for packet in container.demux(stream):
            if packet.size:
                if container.format.name == "avi":  # it stamps frames in stored order
                    packet.pts = packet.dts
                packet.pts = None if packet.pts is None else packet.pts - shift
                packet.dts = None if packet.dts is None else packet.dts - shift
                packet.stream = target
                yield packet

    return moved()


def _encoded_picture(output: OutputContainer, footage: Footage, timeline: Timeline) -> Packets:
    """Each frame is shown when the source's was, also at a variable frame rate."""
    tick = Fraction(timeline.tick).limit_denominator(10**9)
    stamps = (timeline.stamps - timeline.stamps[0]).tolist()
    ends = dict(zip(stamps, [*stamps[1:], round(timeline.duration / tick)], strict=True))
    rate = Fraction(len(stamps) / timeline.duration).limit_denominator(1001)
    first = next(footage.frames)
    stream = output.add_stream("libx264", rate, _X264 | {"qp": str(footage.qp)}, time_base=tick)
    (stream.height, stream.width), stream.pix_fmt = first[0].shape, pixel_format(first)
    tags = asdict(footage.colour)
    for name, value in tags.items():
        setattr(stream.codec_context, name, value)

    def encoded() -> Packets:
        for stamp, planes in zip(stamps, chain([first], footage.frames), strict=True):
            frame = video_frame(planes)
            frame.pts, frame.time_base = stamp, tick
            for name, value in tags.items():
                setattr(frame, name, value)
            yield from stream.encode(frame)
        yield from stream.encode(None)

    def timed() -> Packets:
        for packet in encoded():
            packet.duration = ends[packet.pts] - packet.pts
            yield packet

    return timed()


def _sound_codec(source: str, suffix: str) -> str:
    """Lossless, but AAC stays AAC: with any other sound, Gemini is sent a re-encoded picture."""
    if suffix != "mp4":
        return "flac" if suffix == "mkv" else "pcm_s16le"
    with opened(source) as container:
        stream = sound_stream(container)
        return "aac" if stream is None or stream.codec_context.name == "aac" else "flac"


def _encoded_sound(output: OutputContainer, track: Soundtrack, codec: str) -> Packets:
    layout = _UNLABELLED.get(track.layout, track.layout)
    rates = av.Codec(codec, "w").audio_rates or [track.rate]
    rate = min(rates, key=lambda rate: abs(rate - track.rate))
    options = _AAC | {"b": str(AAC_BITS * rate * len(track.samples))} if codec == "aac" else {}
    stream = output.add_stream(codec, rate, options, layout=layout)
    assert isinstance(stream, av.AudioStream)
    block = track.rate // 10

    def encoded() -> Packets:
        for start in range(0, track.samples.shape[1], block):
            packed = np.ascontiguousarray(track.samples[:, start : start + block].T).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
            frame.sample_rate, frame.pts, frame.time_base = (
                track.rate,
                start,
                1 / Fraction(track.rate),
            )
            yield from stream.encode(frame)
        yield from stream.encode(None)

    return encoded()
