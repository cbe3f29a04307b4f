"""Opens a media file, and turns whatever goes wrong into a plain reason."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from metric_tools.contract import Code, Unscored

MAX_CLIP_SECONDS = 600
MAX_PIXELS = 8192 * 8192


def bad_media(path: str, cause: str) -> Unscored:
    return Unscored(Code.BAD_MEDIA, f"{Path(path).name}: {cause}")


def require_file(path: str) -> None:
    if not path:
        raise Unscored(Code.BAD_REQUEST, "the sample lacks the path of a file that this task needs")
    if not Path(path).is_file():
        raise bad_media(path, "there is no such file")
    if not Path(path).stat().st_size:
        raise bad_media(path, "the file is empty")


@contextmanager
def opened(path: str, max_seconds: float = MAX_CLIP_SECONDS) -> Iterator[InputContainer]:
    require_file(path)
    try:
        # "file:" keeps a colon in the name from being read as a protocol.
        with av.open(
            f"file:{path}", metadata_errors="ignore", options={"protocol_whitelist": "file"}
        ) as container:
            seconds = (container.duration or 0) / av.time_base
            if seconds > max_seconds:
                raise bad_media(path, f"it lasts {seconds:.0f} s; the limit is {max_seconds:.0f} s")
            yield container
    except av.FFmpegError as error:
        cause = f"it is damaged, cut short or not a media file ({error.strerror})"
        raise bad_media(path, cause) from None


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The stream that a player would show; cover art is not one."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    return max(streams, key=lambda s: bool(s.disposition & Disposition.default), default=None)
