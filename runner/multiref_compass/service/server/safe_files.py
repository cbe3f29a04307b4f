"""Which files a caller may have the service read, and how much they may decode to."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from metric_tools.contract import Code, Unscored
from metric_tools.media.container import opened, sound_stream
from metric_tools.media.image import opened_image
from metric_tools.media.sequences import is_animation, numbered_frames
from metric_tools.media.timeline import read_timeline
from multiref_compass.manifest.paths import resolve_path

MOST_PIXELS = 4 * 10**9  # of all frames: a minute of 1080p at 30 frames a second
MOST_SAMPLES_A_SECOND = 8 * 96_000  # of all channels
# Our decoder opens none of these, but a user's own tool might follow the paths and URLs in one.
_PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|<\?xml|<MPD|v=0\r?\n)", re.IGNORECASE)
_WITHOUT_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # the last, or a pipe would hang


class Refused(Exception):
    """A request is at fault, and so is neither the generator nor the service."""

    def __init__(self, reason: str, code: str = Code.BAD_REQUEST) -> None:
        super().__init__(reason)
        self.code = code


def allowed(typed: str, folders: Sequence[Path]) -> tuple[Path, Path]:
    """The folder that holds it, and the path free of links. Tells nothing of what lies outside."""
    try:
        path = Path(resolve_path(Path.cwd(), typed))
    except (ValueError, OSError) as error:
        raise Refused(str(error)) from None
    for folder in folders:
        if path.is_relative_to(folder):
            return folder, path
    raise Refused(f"{typed[:200]} is under no folder that --allow-path names; send its bytes")


def open_inside(folder: Path, path: Path) -> BinaryIO:
    """Follows no link beneath the folder, so one that is made after `allowed` leads nowhere."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        for name in path.relative_to(folder).parts:
            try:
                inner = os.open(name, _WITHOUT_LINKS, dir_fd=descriptor)
            finally:
                os.close(descriptor)
            descriptor = inner
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}") from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise Refused(f"{path} is not a plain file")
    return os.fdopen(descriptor, "rb")


def require_no_playlist(path: Path) -> None:
    with path.open("rb") as file:
        if _PLAYLIST.match(file.read(1024)):
            raise Refused(f"{path.name} is a playlist or XML, which may name other files")


def require_bounded(path: Path) -> None:
    """For a clip or a sound, from its headers and packets alone. Damage is left to the tools."""
    pixels = samples = 0
    with _unless_damaged():
        if path.is_dir() or is_animation(str(path)):
            frames = numbered_frames(str(path)) if path.is_dir() else []
            with opened_image(frames[0] if frames else str(path)) as image:
                pixels = image.width * image.height * (len(frames) or getattr(image, "n_frames", 1))
        else:
            with opened(str(path)) as container:
                if (sound := sound_stream(container)) and sound.codec_context:
                    samples = sound.rate * sound.channels
                has_picture = bool(container.streams.video)
            if has_picture:
                timeline = read_timeline(str(path))
                pixels = timeline.width * timeline.height * len(timeline.stamps)
    if pixels > MOST_PIXELS:
        raise Refused(f"{path.name} decodes to {pixels:,} pixels; the limit is {MOST_PIXELS:,}")
    if samples > MOST_SAMPLES_A_SECOND:
        limit = f"the limit is {MOST_SAMPLES_A_SECOND:,}"
        raise Refused(f"{path.name} has {samples:,} samples a second in all channels; {limit}")


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except Unscored as fault:
        if fault.code != Code.BAD_MEDIA:
            raise
