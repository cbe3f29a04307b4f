"""Shows a long video as VideoAutoBench does: frames, with subtitles between them."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from metric_tools.judging.material import DECODING
from metric_tools.judging.provider import Part, Picture, Text
from metric_tools.media import Video, encode_jpeg
from metric_tools.media.by_content import file_state
from metric_tools.media.container import bad_media, require_file
from metric_tools.protocols.autobench.rule import MAX_FRAMES
from metric_tools.protocols.autobench.sequence import Cue, frame_indices, interleave, read_cues
from metric_tools.storage.memo import memoised

MAX_SECONDS = 4 * 3600  # LongVideoBench's longest videos last an hour
FRAME_SIDE = 512  # pixels
FRAME_QUALITY = 75


class LongVideo(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    video_path: str
    duration: float = Field(gt=0)  # seconds, as the data set records it
    subtitle_path: str = ""
    subtitle_offset: float = 0  # the subtitles' time at the first frame
    max_frames: int = Field(MAX_FRAMES, ge=1, le=MAX_FRAMES)
    whole_video: bool = False


def shown(video: LongVideo) -> list[Part]:
    cues = _cues(video)
    times, pictures = zip(*_timed_frames(video), strict=True)
    sequence = interleave(times, cues, video.duration, whole=video.whole_video)
    return [Text(part) if isinstance(part, str) else pictures[part] for part in sequence]


def _cues(video: LongVideo) -> list[Cue]:
    if not video.subtitle_path:
        return []
    require_file(video.subtitle_path)
    try:
        subtitles = json.loads(Path(video.subtitle_path).read_bytes())
        return read_cues(subtitles, video.subtitle_offset, video.duration)
    except (ValueError, RecursionError):
        cause = "it is not a JSON list of {timestamp, text} or {start, end, line}"
        raise bad_media(video.subtitle_path, cause) from None


@memoised(
    128 * 2**20,
    weigh=lambda frames: sum(len(picture.jpeg) for _, picture in frames),
    key=lambda video: (video.model_dump_json(), file_state(video.video_path)),
)
def _timed_frames(video: LongVideo) -> list[tuple[float, Picture]]:
    with DECODING:
        file = Video(video.video_path, MAX_SECONDS)
        fps = round(file.fps, 6)  # 29.999999999 would move the floored step
        indices = frame_indices(video.duration, fps, video.max_frames, whole=video.whole_video)
        if indices[-1] >= file.frame_count:
            cause = f"it lasts {file.duration:.1f} s, but its record says {video.duration:g} s"
            raise bad_media(video.video_path, cause)
        jpegs = (encode_jpeg(frame, FRAME_SIDE, FRAME_QUALITY) for frame in file.frames(indices))
        return [(index / fps, Picture(jpeg)) for index, jpeg in zip(indices, jpegs, strict=True)]
