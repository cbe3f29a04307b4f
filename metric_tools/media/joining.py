"""Makes one ordinary clip of what a generator left: frames, an animation, or sound beside it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import av
import numpy as np

from metric_tools.contract import Code, Unscored
from metric_tools.media import sequences
from metric_tools.media.container import MAX_CLIP_SECONDS, picture_stream, require_file, too_long
from metric_tools.media.encoding import Track, copied, encoded_rgb, encoded_sound, write_tracks
from metric_tools.media.sequences import DEFAULT_FPS, Shown
from metric_tools.media.sound import SAMPLE_RATE, read_sound
from metric_tools.media.timeline import MAX_FPS
from metric_tools.media.video import TIME_SLACK, Video

# In the cache key of every joined clip. Raise it when a change alters what is seen or heard.
VERSION = 2
COMPARED_FRAMES = 4  # of a copy with its original, since containers differ in the tags they keep
# Frames are converted by BT.601, and a browser takes an untagged large clip for BT.709.
_FOR_BROWSERS = {"preset": "veryfast", "x264-params": "colormatrix=smpte170m"}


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
            video = Video(self.video_path)
            frames = zip(video.frames_at(video.times), np.diff(_edges(video)).tolist(), strict=True)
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
    sound = [encoded_sound(source.audio_path)] if source.audio_path else []
    if source.audio_path:
        read_sound(source.audio_path, generated=False)  # finds damage, and names the file
    if source.is_video and any(copy_picture(source, file, kind, sound) for kind in ("mov", "mp4")):
        return
    options = {"compression_level": "1", "pred": "paeth"}
    write_tracks(file, "mov", [encoded_rgb(source.shown(), "png", options, "rgb24"), *sound])


def copy_picture(source: ClipParts, file: BinaryIO, kind: str, sound: Iterable[Track]) -> bool:
    """Says whether a container of that kind could take the video's packets as they are."""
    original = Video(source.video_path)
    if not original.timeline.stamps_identify_frames:
        return False
    compared = original.even_indices(COMPARED_FRAMES)
    picture = copied(source.video_path, picture_stream)
    try:
        write_tracks(file, kind, [picture, *sound])
        copy = Video(file.name)
        before, after = _edges(original), _edges(copy)
        return (
            len(before) == len(after)
            and np.allclose(before, after, rtol=0, atol=TIME_SLACK)
            and all(map(np.array_equal, original.frames(compared), copy.frames(compared)))
        )
    except (ValueError, av.FFmpegError, Unscored) as error:  # encoding reports damage again
        if isinstance(error, Unscored) and error.code == Code.TOOL_FAILED:
            raise
        return False


def browser_picture(frames: Iterator[Shown], crf: int) -> Track:
    """H.264, which needs even sides."""
    return encoded_rgb(frames, "libx264", {"crf": str(crf)} | _FOR_BROWSERS, "yuv420p")


def browser_sound(source: ClipParts, **form: int) -> list[Track]:
    heard = source.audio_path or (source.video_path if source.is_video else "")
    return [encoded_sound(heard, "aac", rate=48_000, layout="stereo", **form)] if heard else []


def _edges(video: Video) -> list[float]:
    """When each frame appears, and then when the last one ends."""
    return [*video.times, video.duration]
