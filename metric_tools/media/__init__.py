"""The one decoder: every tool sees what a player would show and hears what it would play."""

from metric_tools.media.image import encode_jpeg, read_image
from metric_tools.media.sound import (
    SAMPLE_RATE,
    has_sound,
    has_track,
    listen,
    read_plain_mix,
    read_sound,
)
from metric_tools.media.video import Video

__all__ = [
    "SAMPLE_RATE",
    "Video",
    "encode_jpeg",
    "has_sound",
    "has_track",
    "listen",
    "read_image",
    "read_plain_mix",
    "read_sound",
]
