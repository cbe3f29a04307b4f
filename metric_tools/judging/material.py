"""Turns a sample into what a judge is shown. Every file is checked here, before any call."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from metric_tools.contract import Sample
from metric_tools.judging.provider import Clip
from metric_tools.media import Video, encode_jpeg, listen, read_image, read_plain_mix
from metric_tools.media.by_content import file_state
from metric_tools.media.container import (
    DECODER_OPTIONS,
    bad_media,
    frame_pixels,
    opened,
    picture_stream,
    undecodable,
)
from metric_tools.media.sound import Hearing
from metric_tools.storage.memo import memoised
from metric_tools.storage.store import file_digest

REFERENCE_SIDE = 1536  # pixels; enough for the small details that one rubric asks about
REFERENCE_QUALITY = 92
CHANGED = "it changed while it was being judged; run again"

# Hundreds of requests may be in flight, and each decoder holds whole frames.
DECODING = threading.BoundedSemaphore(min(8, os.cpu_count() or 1))


def require_unchanged(clip: Clip) -> None:
    if checked_clip(clip.path).digest != clip.digest:
        raise bad_media(clip.path, CHANGED)


@contextmanager
def reading(clip: Clip) -> Iterator[None]:
    """Every read of a clip goes in this block, since what it makes is kept under the digest."""
    with _steady(clip.path):
        require_unchanged(clip)
        with DECODING:
            yield


@contextmanager
def _steady(path: str) -> Iterator[None]:
    before = file_state(path)
    yield
    if file_state(path) != before:
        raise bad_media(path, CHANGED)


def generated_clip(sample: Sample) -> Clip:
    """It opens every request about it, so that a server can cache that prefix."""
    return checked_clip(sample.video_path)


@memoised(4096, key=file_state)
def checked_clip(path: str) -> Clip:
    with _steady(path), DECODING:
        mapped = Video(path).is_mapped()
        with opened(path) as container:
            _decode_keyframes(path, container)
            return Clip(path, file_digest(path), bool(container.streams.audio), mapped=mapped)


def _decode_keyframes(path: str, container: InputContainer) -> None:
    """The decoder still parses every packet, which finds damage at a fraction of the cost."""
    stream = picture_stream(container)
    assert stream is not None
    stream.codec_context.options = dict(DECODER_OPTIONS)
    stream.codec_context.skip_frame = "NONKEY"
    if any(frame.is_corrupt for frame in container.decode(stream)):
        raise undecodable(path, "its picture is damaged or cut short", frame_pixels(container))


@memoised(64 * 2**20, len, key=file_state)
def reference_jpeg(path: str) -> bytes:
    with _steady(path), DECODING:
        return encode_jpeg(read_image(path), REFERENCE_SIDE, REFERENCE_QUALITY)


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
