"""Where a row's clip lies: in one video file, or in parts that have to be joined."""

import math
import os
from contextlib import suppress
from pathlib import Path

from metric_tools.contract import Unscored
from metric_tools.media.joining import Source
from metric_tools.media.sequences import animation_frames, is_animation
from multiref_compass.manifest.sample import Sample

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".gif")


def may_need_joining(sample: Sample) -> bool:
    """Spares opening each video of a large run. Our tools find a misnamed animation themselves."""
    path = sample.video_path
    if sample.audio_path or not path.lower().endswith(VIDEO_SUFFIXES):
        return bool(path)
    return os.path.isdir(path)  # noqa: PTH112 - for speed


def source_of(sample: Sample) -> Source:
    return Source.find(sample.video_path, sample.audio_path, sample.fps)


def lacks_frame_rate(sample: Sample) -> bool:
    if sample.fps or not may_need_joining(sample):
        return False
    if is_animation(sample.video_path):
        with suppress(Unscored):  # it will be an error row
            return not next(animation_frames(sample.video_path, math.inf))[1]
    return Path(sample.video_path).is_dir()
