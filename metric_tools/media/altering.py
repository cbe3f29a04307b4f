"""Writes a copy of a clip with a new picture or sound. What is not new keeps its packets."""

import io
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from functools import partial
from threading import Event
from typing import BinaryIO

import av
import numpy as np

from metric_tools.media.container import (
    bad_media,
    decodable_sound,
    opened,
    picture_stream,
    sound_stream,
)
from metric_tools.media.encoding import (
    TICK,
    Track,
    copied,
    encoded_picture,
    encoded_sound,
    write_tracks,
)
from metric_tools.media.planes import Footage
from metric_tools.media.sound import Soundtrack
from metric_tools.media.timeline import read_timeline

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


def suffix_for(path: str, *, keeps_picture: bool, keeps_sound: bool) -> str:
    """MP4, which every browser plays, if it can hold the packets that are kept."""
    with opened(path) as container:
        own_timing = ("avi", "gif") if keeps_sound else ("avi",)  # a GIF cannot take a new sound
        if keeps_picture and container.format.name in own_timing:
            return str(container.format.name)
        picture = picture_stream(container) if keeps_picture else None
        sound = decodable_sound(path, container) if keeps_sound else None
        kept = [stream for stream in (picture, sound) if stream]
        if not kept:
            return "mp4"
        suffixes = ["mp4", "mkv", "mov"]
        if container.format.name == "gif":
            suffixes = ["mov"]
        elif "matroska" in container.format.name:  # MP4 would lose its delays and frames' lengths
            suffixes = ["mkv"]
        elif any(s.codec_context.name.startswith("pcm") for s in kept):
            suffixes = ["mov", "mkv"]  # MP4 refuses unlabelled channels, but only at the end
        for suffix in suffixes:
            try:
                with av.open(io.BytesIO(), "w", FORMATS[suffix]) as trial:
                    for stream in kept:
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
    frame_count: int | None = None,
) -> None:
    """Equal arguments give equal bytes. Setting `stop` raises Stopped.

    With `frame_count`, the new picture has that many frames, evenly spaced at the source's rate.
    """
    kept = partial(copied, source)
    tracks = [
        kept(picture_stream)
        if picture is Keep.PACKETS
        else _new_picture(source, picture, frame_count)
    ]
    if sound is Keep.PACKETS:
        tracks.append(kept(sound_stream))
    elif sound is not None:
        tracks.append(_new_sound(sound, _sound_codec(source, suffix)))
    write_tracks(file, FORMATS[suffix], tracks, stop)


def _new_picture(source: str, footage: Footage, frame_count: int | None) -> Track:
    """With no count, each frame is shown when the source's was, also at a variable frame rate."""
    timeline = read_timeline(source)
    tick = Fraction(timeline.tick).limit_denominator(10**9)
    lengths = np.diff(timeline.stamps - timeline.stamps[0], append=round(timeline.duration / tick))
    rate = Fraction(len(lengths) / timeline.duration).limit_denominator(1001)
    if frame_count:
        tick, lengths = TICK, np.diff([round(n / rate / TICK) for n in range(frame_count + 1)])
    frames = zip(map(footage.colour.frame, footage.frames), lengths.tolist(), strict=True)
    options = _X264 | {"qp": str(footage.qp)}
    return encoded_picture(frames, tick, "libx264", options, framerate=rate, **vars(footage.colour))


def _sound_codec(source: str, suffix: str) -> str:
    """Lossless, but AAC stays AAC: with any other sound, Gemini is sent a re-encoded picture."""
    if suffix != "mp4":
        return "flac" if suffix == "mkv" else "pcm_s16le"
    with opened(source) as container:
        stream = sound_stream(container)
        return "aac" if stream is None or stream.codec_context.name == "aac" else "flac"


def _new_sound(track: Soundtrack, codec: str) -> Track:
    rates = av.Codec(codec, "w").audio_rates or [track.rate]
    rate = min(rates, key=lambda rate: abs(rate - track.rate))
    options = _AAC | {"b": str(AAC_BITS * rate * len(track.samples))} if codec == "aac" else {}
    labelled = replace(track, layout=_UNLABELLED.get(track.layout, track.layout))
    return encoded_sound(labelled, codec, rate=rate, options=options)
