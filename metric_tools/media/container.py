"""Opens a media file, and turns whatever goes wrong into a plain reason.

A damaged clip counts against its generator, so a clip is blamed only by a machine that is sound.
"""

import errno
import mmap
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from metric_tools.contract import Code, Unscored
from metric_tools.media.truncation import is_cut_short

MAX_CLIP_SECONDS = 600
MAX_PIXELS = 8192 * 8192
# Left to itself, FFmpeg also plays text, still pictures and playlists that name other files.
FORMATS = "mov,matroska,avi,gif,mpegts,wav,flac,mp3,ogg,aac,aiff"
STILL_BRANDS = {"avif", "heic", "heix", "mif1"}  # pictures in MP4's container
LFS_POINTER = b"version https://git-lfs"
LFS_CURE = "it is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository"
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS)}  # holds even if the header understates the size

Track = TypeVar("Track", bound=Stream)

# What opening and decoding a file may take: so much, and so much for each pixel of a frame.
ROOM_BYTES, ROOM_BYTES_A_PIXEL = 64 * 2**20, 64
UNKNOWN_PIXELS = 3840 * 2160  # taken for a frame whose size could not be read
NO_SUCH_FILE = "there is no such file"
_SHORTAGES = (errno.ENOMEM, errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT)
_ABSENCES = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)


def too_long(path: str, max_seconds: float) -> Unscored:
    return bad_media(path, f"it lasts longer than the limit of {max_seconds:g} s")


def require_size(path: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise bad_media(path, f"it is {width}x{height}; the limit is {MAX_PIXELS} pixels")


def require_file(path: str) -> None:
    if not path:
        raise Unscored(Code.BAD_REQUEST, "the sample lacks the path of a file that this task needs")
    try:
        if "\0" in path or not stat.S_ISREG(Path(path).stat().st_mode):
            raise bad_media(path, NO_SUCH_FILE)
        with Path(path).open("rb") as file:
            head = file.read(len(LFS_POINTER))
        if head in (b"", LFS_POINTER):
            raise bad_media(path, LFS_CURE if head else "the file is empty")
    except OSError as error:
        raise unreadable(path, error) from None


@contextmanager
def opened(path: str, max_seconds: float = MAX_CLIP_SECONDS) -> Iterator[InputContainer]:
    require_file(path)
    options = {"protocol_whitelist": "file", "format_whitelist": FORMATS, **DECODER_OPTIONS}
    try:
        # "file:" keeps a colon in the name from being read as a protocol.
        container = av.open(f"file:{path}", metadata_errors="ignore", options=options)
    except av.FFmpegError as error:
        cause = "it is damaged, cut short or not a video or sound file of a supported kind"
        raise undecodable(path, cause, error=error) from None
    with container:
        if container.metadata.get("major_brand") in STILL_BRANDS:
            raise bad_media(path, "it is a still picture")
        if is_cut_short(path, container):
            raise bad_media(path, "it is damaged or cut short")
        if (container.duration or 0) / av.time_base > max_seconds:
            raise too_long(path, max_seconds)
        try:
            yield container
        except av.FFmpegError as error:
            cause = f"it is damaged or cut short ({error.strerror})"
            raise undecodable(path, cause, frame_pixels(container), error) from None


def frame_pixels(container: InputContainer) -> int:
    stream = picture_stream(container)
    return min(stream.width * stream.height, MAX_PIXELS) if stream and stream.codec_context else 0


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The stream that a player would show; cover art is not one."""
    videos = container.streams.video
    return _default(s for s in videos if not s.disposition & Disposition.attached_pic)


def sound_stream(container: InputContainer) -> AudioStream | None:
    return _default(container.streams.audio)


def decodable_sound(path: str, container: InputContainer) -> AudioStream | None:
    stream = sound_stream(container)
    if stream is not None and stream.codec_context is None:
        raise bad_media(path, "its sound is in a format that cannot be decoded")
    return stream


def _default(tracks: Iterable[Track]) -> Track | None:
    """The first that is marked as the default, or else the first."""
    return max(tracks, key=lambda s: bool(s.disposition & Disposition.default), default=None)


def bad_media(path: str, cause: str) -> Unscored:
    return Unscored(Code.BAD_MEDIA, f"{Path(path).name}: {cause}")


def machine_failed(path: str, error_number: int) -> Unscored:
    cause = f"this machine could not read it ({os.strerror(error_number)})"
    return Unscored(Code.TOOL_FAILED, f"{Path(path).name}: {cause}; the file may be sound")


def unreadable(path: str, error: OSError) -> Unscored:
    """For an error of the file system."""
    if error.errno in _ABSENCES:
        return bad_media(path, NO_SUCH_FILE)
    return machine_failed(path, error.errno or errno.EIO)


def undecodable(path: str, cause: str, pixels: int = 0, error: object = None) -> Unscored:
    """For a decoder's failure, while the decoder still holds its memory.

    Decoders also call it invalid data when they get no memory or the disk fails, so both are tried.
    """
    if (number := getattr(error, "errno", None)) in _SHORTAGES:
        return machine_failed(path, number)
    try:
        mmap.mmap(-1, ROOM_BYTES + ROOM_BYTES_A_PIXEL * pixels, mmap.MAP_PRIVATE).close()
        with Path(path).open("rb") as file:
            while file.read(2**20):
                pass
    except OSError as fault:
        return unreadable(path, fault)
    return bad_media(path, cause)
