"""Where a row's clip lies: in one video file, or in parts that have to be joined."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from metric_tools.contract import Code, Unscored
from metric_tools.media.joining import ClipParts
from metric_tools.media.sequences import is_animation, lacks_delays
from multiref_compass.manifest.sample import Sample

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".gif")


def may_need_joining(sample: Sample) -> bool:
    """Spares opening each video of a large run. Our tools find a misnamed animation themselves."""
    path = sample.video_path
    if sample.audio_path or not path.lower().endswith(VIDEO_SUFFIXES):
        return bool(path)
    return os.path.isdir(path)  # noqa: PTH112 - for speed


def source_of(sample: Sample) -> ClipParts:
    return ClipParts.find(sample.video_path, sample.audio_path, sample.fps)


def unknown_rates(found: Iterable[tuple[Sample, object]]) -> list[str]:
    """Of rows with what `source_of` gave or raised: those whose sound does not tell their rate."""
    return [
        f"row {sample.row}: {fault.reason}"
        for sample, fault in found
        if isinstance(fault, Unscored) and fault.code == Code.BAD_REQUEST
    ]


def lacks_frame_rate(sample: Sample) -> bool:
    if sample.fps or sample.audio_path or not may_need_joining(sample):
        return False
    if is_animation(sample.video_path):
        with suppress(Unscored):  # it will be an error row
            return lacks_delays(sample.video_path)
    return Path(sample.video_path).is_dir()
