"""A clip's sound, as a judge is to get it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Sample
from metric_tools.judging.material import file_state, generated_clip, reading
from metric_tools.judging.provider import Clip
from metric_tools.media import listen, read_plain_mix
from metric_tools.media.sound import Hearing
from metric_tools.storage.memo import memoised


def heard_clip(sample: Sample) -> Clip:
    """For a task that rates the sound. An ordinary clip is the one that all other tasks show."""
    clip = generated_clip(sample)
    return _as_heard(clip) if clip.sound else clip


def samples_of(clip: Clip) -> NDArray[np.float32]:
    """To be called while `reading` it."""
    heard = _listened(clip)
    if heard.samples is None or heard.channels_cancel != clip.remixed:
        return read_plain_mix(clip.path)  # which also reports damage
    return heard.samples


@memoised(4096)
def _as_heard(clip: Clip) -> Clip:
    with reading(clip):
        audible, cancels, _ = _listened(clip)
    return replace(clip, sound=audible, remixed=audible and cancels)


@memoised(
    64 * 2**20,
    weigh=lambda heard: 2**10 if heard.samples is None else heard.samples.nbytes,
    key=lambda clip: (file_state(clip.path), clip.digest),
)
def _listened(clip: Clip) -> Hearing:
    return listen(clip.path)
