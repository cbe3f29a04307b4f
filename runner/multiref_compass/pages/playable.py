"""Copies for the browser, of the clips that it cannot play as they lie. They are never scored."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image
from tqdm import tqdm

from metric_tools.contract import Code, Unscored
from metric_tools.media import joining
from metric_tools.media.container import bad_media, opened, picture_stream, sound_stream
from metric_tools.media.encoding import write_tracks
from metric_tools.media.joining import ClipParts
from metric_tools.media.sequences import Shown
from metric_tools.storage.store import Store, digest
from multiref_compass.console import say, warn
from multiref_compass.files.digests import MadeFiles, signature_of
from multiref_compass.locations import cache_root

LONGEST_SIDE, CRF = 1280, 20
# By FFmpeg's name for the container: the codecs of picture and sound that need no copy.
PLAYED = {
    "mov": ({"h264", "vp9", "av1"}, {"aac", "mp3", "opus", "flac"}),
    "matroska": ({"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}
_AS_IT_IS = b"plays"
_UNPLAYABLE = (Unscored, av.FFmpegError, ValueError)  # the page says that it cannot be shown

Clip = tuple[str, str, float | None]  # a row's video_path, audio_path and fps


class PlayableCopies:
    """They are kept in the cache folder, for as long as their sources are unchanged."""

    def __init__(self) -> None:
        self._folder = cache_root() / "playable"
        self._verdicts, self._made = Store(self._folder), MadeFiles(cache_root())

    def of(self, clip: Clip) -> Path | None:
        """None if the clip needs no copy, or has none."""
        source = self._source(clip)
        copy = self._place(source) if source else None
        return copy if copy and self._made.is_intact(copy) else None

    def make(self, clips: Iterable[Clip]) -> None:
        """The copies that are needed and missing."""
        try:
            looked_at = tqdm(list(clips), "opening clips", leave=False, disable=None, delay=1)
            if lacking := list(filter(None, map(self._lacking, looked_at))):
                say(f"making {len(lacking)} playable copies of clips, for the report")
            for source in tqdm(lacking, "copying", leave=False, disable=None, delay=1):
                with suppress(*_UNPLAYABLE):
                    self._make(source)
        except OSError as error:
            warn(f"the report lacks playable copies of clips: {self._folder}: {error.strerror}")

    def _source(self, clip: Clip) -> ClipParts | None:
        """None if the clip is absent, or is known to play as it is or to be damaged."""
        video_path, audio_path, _ = clip
        if audio_path or self._verdicts.get(_verdict_key(video_path)) != _AS_IT_IS:
            with suppress(*_UNPLAYABLE):
                source = ClipParts.find(*clip)
                return source if signature_of(source.files()[0]) else None
        return None

    def _lacking(self, clip: Clip) -> ClipParts | None:
        source = self._source(clip)
        if source is None or self._made.is_intact(self._place(source)):
            return None
        key = _verdict_key(source.video_path)
        try:
            if source.needs_joining or not all(_plays(source.video_path)):
                return source
        except Unscored as fault:
            if fault.code != Code.BAD_MEDIA:  # it may open another time
                return None
        self._verdicts.put(key, _AS_IT_IS)
        return None

    def _make(self, source: ClipParts) -> None:
        copy = self._place(source)
        with self._made.writing(copy) as file:
            keep_picture = source.is_video and _plays(source.video_path)[0]
            sound = joining.browser_sound(source)
            if not (keep_picture and joining.copy_picture(source, file, "mp4", sound)):
                picture = joining.browser_picture(_fitted(source.shown()), CRF)
                write_tracks(file, "mp4", [picture, *sound])
            if self._place(source) != copy:
                raise bad_media(source.video_path, "it changed while it was being read")

    def _place(self, source: ClipParts) -> Path:
        states = [(path, signature_of(path)) for path in source.files()]
        return self._folder / f"{digest([joining.VERSION, states, source.fps])}.mp4"


def _verdict_key(path: str) -> str:
    return digest([path, signature_of(path)])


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


def _fitted(frames: Iterator[Shown]) -> Iterator[Shown]:
    """H.264 needs even sides."""
    for pixels, seconds in frames:
        height, width, _ = pixels.shape
        scale = min(1, LONGEST_SIDE / max(height, width))
        across, down = (max(2, int(side * scale) // 2 * 2) for side in (width, height))
        yield np.asarray(Image.fromarray(pixels).resize((across, down))), seconds
