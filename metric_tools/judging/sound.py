"""A clip's sound, as a judge is to get it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Sample
from metric_tools.judging.material import generated_clip, reading
from metric_tools.judging.provider import Clip
from metric_tools.media import channels_cancel, has_sound, read_plain_mix, read_sound
from metric_tools.storage.memo import memoised


def heard_clip(sample: Sample) -> Clip:
    """For a task that rates the sound. An ordinary clip is the one that all other tasks show."""
    clip = generated_clip(sample)
    return _as_heard(clip) if clip.sound else clip


def samples_of(clip: Clip) -> NDArray[np.float32]:
    return read_sound(clip.path) if clip.remixed else read_plain_mix(clip.path)


@memoised(4096)
def _as_heard(clip: Clip) -> Clip:
    with reading(clip):
        if not has_sound(clip.path):
            return replace(clip, sound=False)
        return replace(clip, remixed=channels_cancel(clip.path))
