"""Shows clips as frames and a sound file, for a model that takes no video."""

import io
import math
import wave
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from metric_tools.contract import Code, Unscored
from metric_tools.judging.material import reading, samples_of
from metric_tools.judging.provider import Clip, Part, Picture, Text
from metric_tools.media import SAMPLE_RATE, Video, encode_jpeg
from metric_tools.storage.memo import memoised

FRAME_SIDE = 768  # pixels
MAX_FRAMES = 64  # of a clip, where no image limit is given
MIN_FRAMES = 2  # fewer would show no motion
REFERENCE_FRAMES = 4


@dataclass(frozen=True)
class Sound:
    wav: bytes = field(repr=False)


def as_stills(
    material: Sequence[Part], fps: float, max_images: int | None, *, hears: bool
) -> Iterator[Text | Picture | Sound]:
    """No picture is dropped to meet the limit: the clips' frames thin out instead."""
    generated, reference = _frame_limits(material, max_images)
    for part in material:
        if not isinstance(part, Clip):
            yield part
            continue
        name = part.label or "The generated clip"
        yield Text(f"{name}, as frames:")
        yield from _clip_frames(part, fps, reference if part.label else generated)
        if hears and part.sound:
            yield Text(f"{name}'s sound:")
            yield _sound(part)


def frame_count(seconds: float, fps: float, most: int) -> int:
    return min(most, max(MIN_FRAMES, math.ceil(seconds * fps - 0.5)))


def _frame_limits(material: Sequence[Part], max_images: int | None) -> tuple[int, int]:
    """The most frames for the generated clip, and for each reference clip."""
    if max_images is None:
        return MAX_FRAMES, REFERENCE_FRAMES
    pictures = sum(isinstance(part, Picture) for part in material)
    labels = [part.label for part in material if isinstance(part, Clip)]
    generated = labels.count("")
    references = len(labels) - generated
    needed = pictures + references + generated * MIN_FRAMES
    if needed > max_images:
        reason = f"this needs at least {needed} images, but the judge's limit is {max_images}"
        raise Unscored(Code.BAD_REQUEST, reason)
    spare = (max_images - needed) // 4  # the generated clip keeps three quarters
    each = min(REFERENCE_FRAMES, 1 + spare // max(1, references))
    return (max_images - pictures - references * each) // max(1, generated), each


@memoised(
    192 * 2**20,
    weigh=lambda frames: sum(len(frame.jpeg) for frame in frames),
    key=lambda clip, fps, most: (clip.digest, fps, most),
)
def _clip_frames(clip: Clip, fps: float, most: int) -> list[Picture]:
    with reading(clip):
        video = Video(clip.path)
        count = frame_count(video.duration, fps, most)
        times = [(n + 0.5) * video.duration / count for n in range(count)]
        frames = zip(video.frames_at(times), times, strict=True)
        return [Picture(encode_jpeg(f, FRAME_SIDE), f"{time:.2f} s") for f, time in frames]


@memoised(64 * 2**20, lambda sound: len(sound.wav), key=lambda clip: (clip.digest, clip.remixed))
def _sound(clip: Clip) -> Sound:
    buffer = io.BytesIO()
    with reading(clip), wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        samples = np.clip(samples_of(clip) * 2**15, -(2**15), 2**15 - 1)
        file.writeframes(samples.astype("<i2").tobytes())
    return Sound(buffer.getvalue())
