"""Makes one ordinary clip of what a generator left: frames, an animation, or sound beside it."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Self

import av
import numpy as np
from av.container import OutputContainer

from metric_tools.contract import Code, Unscored
from metric_tools.media import sequences
from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    bad_media,
    opened,
    picture_stream,
    require_file,
    sound_stream,
    too_long,
)
from metric_tools.media.sequences import DEFAULT_FPS, Shown
from metric_tools.media.sound import MAX_JITTER, SAMPLE_RATE, read_sound
from metric_tools.media.timeline import MAX_FPS, read_timeline
from metric_tools.media.video import TIME_SLACK, Video

# In the cache key of every joined clip. Raise it when a change alters what is seen or heard.
VERSION = 1
TICK = Fraction(1, 120_000)  # seconds; divides the usual frame lengths, and milliseconds
COMPARED_FRAMES = 4  # of a copy with its original, since containers differ in the tags they keep
_PCM = {"u8": "u8", "s16": "s16le", "s32": "s32le", "flt": "f32le"}

Packets = Iterator["av.Packet[Any]"]
Track = Callable[[OutputContainer], Packets]  # adds its stream before it gives the first packet


@dataclass(frozen=True)
class ClipParts:
    """A clip as it lies on disk."""

    video_path: str
    audio_path: str = ""  # takes the place of the clip's own sound
    fps: float | None = None  # of frames that state no time
    frames: tuple[str, ...] = ()  # of a folder
    is_animation: bool = False

    @classmethod
    def find(cls, video_path: str, audio_path: str = "", fps: float | None = None) -> Self:
        """Frames that have no rate take it from the length of their sound."""
        if audio_path:
            require_file(audio_path)
        if video_path and Path(video_path).is_dir():
            frames = tuple(sequences.numbered_frames(video_path))
            if audio_path and not fps:
                fps = _rate_by_sound(video_path, audio_path, len(frames))
            return cls(video_path, audio_path, fps, frames)
        if sequences.is_animation(video_path):
            if audio_path and not fps and sequences.lacks_delays(video_path):
                delays = [delay for _, delay in sequences.animation_frames(video_path, math.inf)]
                fps = _rate_by_sound(video_path, audio_path, delays.count(0), sum(delays))
            return cls(video_path, audio_path, fps, is_animation=True)
        return cls(video_path, audio_path)

    @property
    def is_video(self) -> bool:
        return not (self.frames or self.is_animation)

    @property
    def needs_joining(self) -> bool:
        return bool(self.audio_path) or not self.is_video

    @property
    def joined_name(self) -> str:
        """Close to the user's own, since a tool's reasons quote it."""
        return f"{Path(self.video_path).name[:60]}.mov"

    def files(self) -> list[str]:
        return [*(self.frames or [self.video_path]), *filter(None, [self.audio_path])]

    def shown(self) -> Iterator[Shown]:
        fps, seconds = self.fps or DEFAULT_FPS, 0.0
        if self.frames:
            frames = sequences.folder_frames(self.video_path, self.frames, fps)
        elif self.is_animation:
            frames = sequences.animation_frames(self.video_path, fps)
        else:
            frames = _video_frames(self.video_path)
        for count, frame in enumerate(frames, 1):
            seconds += frame[1]
            if seconds > MAX_CLIP_SECONDS + TIME_SLACK or count > MAX_FPS * MAX_CLIP_SECONDS:
                raise too_long(self.video_path, MAX_CLIP_SECONDS)
            yield frame

    def seconds(self) -> float:
        """Of the picture. Only an animation has to be decoded for it."""
        if self.frames:
            return len(self.frames) / (self.fps or DEFAULT_FPS)
        if self.is_animation:
            return sum(seconds for _, seconds in self.shown())
        return Video(self.video_path).duration


def _rate_by_sound(path: str, audio_path: str, frames: int, timed: float = 0) -> float | None:
    """`timed` is the length of any other frames. The default is None, as in the cache's keys."""
    seconds = len(read_sound(audio_path, generated=False)) / SAMPLE_RATE
    rate = sequences.rate_of(path, frames, seconds - timed)
    return None if rate == DEFAULT_FPS else rate


def join(source: ClipParts, file: BinaryIO) -> None:
    """Writes a MOV that shows and plays exactly what the source does; the same bytes each time.

    A video's packets are copied where that keeps every frame, and else its frames become PNG.
    """
    sound = [partial(encoded_sound, path=source.audio_path)] if source.audio_path else []
    if source.audio_path:
        read_sound(source.audio_path, generated=False)  # finds damage, and names the file
    if source.is_video and any(copy_picture(source, file, kind, sound) for kind in ("mov", "mp4")):
        return
    options = {"compression_level": "1", "pred": "paeth"}
    picture = partial(
        encoded_picture, frames=source.shown(), codec="png", pixel_format="rgb24", options=options
    )
    write_tracks(file, "mov", [picture, *sound])


def copy_picture(source: ClipParts, file: BinaryIO, kind: str, sound: Iterable[Track]) -> bool:
    """Says whether a container of that kind could take the video's packets as they are."""
    original = Video(source.video_path)
    if not read_timeline(original.path, MAX_CLIP_SECONDS).stamps_identify_frames:
        return False
    compared = original.even_indices(COMPARED_FRAMES)
    try:
        write_tracks(file, kind, [partial(_copied_picture, path=source.video_path), *sound])
        copy = Video(file.name)
        times, copied = _times(original.path), _times(copy.path)
        return (
            len(times) == len(copied)
            and np.allclose(times, copied, rtol=0, atol=TIME_SLACK)
            and all(map(np.array_equal, original.frames(compared), copy.frames(compared)))
        )
    except (ValueError, av.FFmpegError, Unscored) as error:  # encoding reports damage again
        if isinstance(error, Unscored) and error.code == Code.TOOL_FAILED:
            raise
        return False


def write_tracks(file: BinaryIO, kind: str, tracks: Iterable[Track]) -> None:
    file.seek(0)
    file.truncate()
    with av.open(file, "w", format=kind, container_options={"fflags": "+bitexact"}) as target:
        for packet in heapq.merge(*(track(target) for track in tracks), key=_due):
            target.mux(packet)
    file.flush()


def encoded_picture(
    target: OutputContainer,
    frames: Iterator[Shown],
    codec: str,
    pixel_format: str,
    options: dict[str, str],
) -> Packets:
    first = next(frames)
    stream: Any = target.add_stream(codec, options=options)
    stream.height, stream.width, _ = first[0].shape
    stream.pix_fmt, stream.time_base, stream.codec_context.time_base = pixel_format, TICK, TICK
    stream.codec_context.framerate = Fraction(1 / first[1]).limit_denominator(1001)
    lengths: dict[int, int] = {}  # by stamp
    start, seconds = 0, 0.0
    for shown in chain([first], frames, [None]):
        frame = None
        if shown is not None:
            seconds += shown[1]
            frame = av.VideoFrame.from_ndarray(shown[0], "rgb24")
            frame.pts, frame.time_base = start, TICK
            lengths[start] = max(1, round(seconds / TICK) - start)
            start += lengths[start]
        for packet in stream.encode(frame):
            packet.duration = lengths.pop(packet.pts)
            yield packet


def encoded_sound(
    target: OutputContainer, path: str, codec: str = "", **form: int | str
) -> Packets:
    """From the moment of the first frame. With no `codec`, the samples are kept as they are."""
    stream: Any = None
    for frame in _sound_frames(path):
        if stream is None:
            own = {"rate": frame.sample_rate, "layout": frame.layout.name}
            add_stream: Any = target.add_stream
            stream = add_stream(codec or f"pcm_{_PCM[frame.format.name]}", **own | form)
        is_spread = frame.layout.nb_channels == 1 and stream.layout.name == "stereo"
        yield from stream.encode(_on_both_sides(frame) if is_spread else frame)
    if stream is not None:
        yield from stream.encode(None)


def _on_both_sides(mono: av.AudioFrame) -> av.AudioFrame:
    """As a player does it. FFmpeg's own mix would be 3 dB fainter."""
    samples: Any = np.repeat(mono.to_ndarray(), 2, axis=1)
    frame = av.AudioFrame.from_ndarray(samples, mono.format.name, "stereo")
    frame.sample_rate, frame.pts = mono.sample_rate, mono.pts
    frame.time_base = Fraction(1, mono.sample_rate)
    return frame


def _sound_frames(path: str) -> Iterator[av.AudioFrame]:
    """In one packed format, with silence wherever a clip's track starts late or has a gap."""
    with opened(path) as container:
        track = sound_stream(container)
        if track is None or track.codec_context is None:
            return
        timed = picture_stream(container) is not None
        start = read_timeline(path, MAX_CLIP_SECONDS).start if timed else 0
        form, written = None, 0
        for frame in container.decode(track):
            packed = frame.format.packed.name
            own = packed if packed in _PCM else "flt", frame.layout.name, frame.sample_rate
            form = sample_format, layout, rate = form or own
            lag = round((frame.time - start) * rate) - written if timed and frame.time else 0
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
                frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), sample_format, layout)
                frame.sample_rate, frame.pts, frame.time_base = rate, written, Fraction(1, rate)
                written += len(samples)
                yield frame


def _copied_picture(target: OutputContainer, path: str) -> Packets:
    start = int(read_timeline(path, MAX_CLIP_SECONDS).stamps[0])
    with opened(path) as container:
        stream = picture_stream(container)
        assert stream is not None
        copy = target.add_stream_from_template(stream, opaque=True)
        for packet in container.demux(stream):
            if packet.size:
                packet.stream = copy
                packet.pts = None if packet.pts is None else packet.pts - start
                packet.dts = None if packet.dts is None else packet.dts - start
                yield packet


def _video_frames(path: str) -> Iterator[Shown]:
    times = _times(path)
    return zip(Video(path).frames_at(times[:-1]), np.diff(times).tolist(), strict=True)


def _times(path: str) -> list[float]:
    """When each frame appears, and then when the last one ends."""
    timeline = read_timeline(path, MAX_CLIP_SECONDS)
    return [*((timeline.stamps - timeline.stamps[0]) * timeline.tick), timeline.duration]


def _due(packet: "av.Packet[Any]") -> float:
    return float((packet.dts or 0) * (packet.time_base or 0))
