"""Copies for the browser, of the clips that it cannot play as they lie. They are never scored."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from PIL import Image

from metric_tools.contract import Unscored
from metric_tools.media import joining
from metric_tools.media.container import opened, picture_stream, sound_stream
from metric_tools.media.joining import Source
from metric_tools.media.sequences import Shown
from metric_tools.storage.store import Store, digest, replacing
from multiref_compass.console import warn
from multiref_compass.files.digests import signature_of
from multiref_compass.locations import cache_root

LONGEST_SIDE = 1280
# Frames are converted by BT.601, and a browser takes an untagged large clip for BT.709.
ENCODING = {"crf": "20", "preset": "veryfast", "x264-params": "colormatrix=smpte170m"}
# By FFmpeg's name for the container: the codecs of picture and sound that need no copy.
PLAYED = {
    "mov": ({"h264", "vp9", "av1"}, {"aac", "mp3", "opus", "flac"}),
    "matroska": ({"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}
_AS_IT_IS = b"plays"


class PlayableCopies:
    """They are kept in the cache folder, for as long as their sources are unchanged."""

    def __init__(self, *, make: bool = True) -> None:
        self._folder, self._make = cache_root() / "playable", make
        self._verdicts = Store(self._folder)

    def of(self, video_path: str, audio_path: str = "", fps: float | None = None) -> Path | None:
        """None if the clip needs no copy, or can have none."""
        try:
            own = digest([video_path, signature_of(video_path)])
            if not audio_path and self._verdicts.get(own) == _AS_IT_IS:
                return None
            source = Source.find(video_path, audio_path, fps)
            states = [(path, signature_of(path)) for path in source.files()]
            if not states[0][1]:
                return None
            copy = self._folder / f"{digest([joining.VERSION, states, source.fps])}.mp4"
            if copy.is_file():
                return copy
            if not self._make:
                return None
            picture, sound = _plays(video_path) if source.is_video else (False, False)
            if picture and sound and not audio_path:
                self._verdicts.put(own, _AS_IT_IS)
                return None
            with replacing(copy) as file:
                _write(source, file, keep_picture=picture)
            return copy
        except (Unscored, av.FFmpegError, ValueError):  # the page says that it cannot be shown
            return None
        except OSError as error:
            warn(f"the report lacks playable copies of clips: {self._folder}: {error.strerror}")
            self._make = False
            return None


def _plays(path: str) -> tuple[bool, bool]:
    """Its picture, and its sound."""
    with opened(path) as container:
        pictures, sounds = PLAYED.get(container.format.name.split(",")[0], ((), ()))
        picture, sound = picture_stream(container), sound_stream(container)
        return (
            _codec(picture) in pictures
            and picture is not None
            and picture.codec_context.pix_fmt in ("yuv420p", "yuvj420p"),
            sound is None or _codec(sound) in sounds,
        )


def _codec(stream: Any) -> str:
    return stream.codec_context.codec.canonical_name if stream and stream.codec_context else ""


def _write(source: Source, file: BinaryIO, *, keep_picture: bool) -> None:
    heard = source.audio_path or (source.video_path if source.is_video else "")
    aac = partial(joining.encoded_sound, path=heard, codec="aac", rate=48_000, layout="stereo")
    sound = [aac] if heard else []
    if keep_picture and joining.copy_picture(source, file, "mp4", sound):
        return
    picture = partial(
        joining.encoded_picture,
        frames=_fitted(source.shown()),
        codec="libx264",
        pixel_format="yuv420p",
        options=ENCODING,
    )
    joining.write_tracks(file, "mp4", [picture, *sound])


def _fitted(frames: Iterator[Shown]) -> Iterator[Shown]:
    """H.264 needs even sides."""
    for pixels, seconds in frames:
        height, width, _ = pixels.shape
        scale = min(1, LONGEST_SIDE / max(height, width))
        across, down = (max(2, int(side * scale) // 2 * 2) for side in (width, height))
        yield np.asarray(Image.fromarray(pixels).resize((across, down))), seconds
