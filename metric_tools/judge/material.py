"""Turns a sample into what a judge is shown. Every file is checked here, before any call."""

import os
import threading
from collections.abc import Collection
from pathlib import Path

from metric_tools.contract import Sample
from metric_tools.judge.provider import Clip, Part, Picture, Text
from metric_tools.media import Video, encode_jpeg, has_sound, read_image
from metric_tools.media.container import (
    DECODER_OPTIONS,
    bad_media,
    opened,
    picture_stream,
    require_file,
)
from metric_tools.memo import Memo
from metric_tools.roles import declared_entities, placeholders
from metric_tools.store import file_digest

REFERENCE_SIDE = 1536  # pixels; enough for the small details that one rubric asks about
REFERENCE_QUALITY = 92

# Hundreds of requests may be in flight, and each decoder holds whole frames.
DECODING = threading.BoundedSemaphore(min(8, os.cpu_count() or 1))

_clips: Memo[Clip] = Memo(4096)
_pictures: Memo[bytes] = Memo(64 * 2**20, len)


def generated_clip(sample: Sample) -> Clip:
    """It opens every request about it, so that a server can cache that prefix."""
    return _clip(sample.video_path)


def references(sample: Sample, only: Collection[str] | None = None) -> list[Part]:
    """The references, labelled as prompts name them, with the roles that the sample declares."""
    entities = declared_entities(sample)
    parts: list[Part] = []
    for name, path in placeholders(sample).items():
        if only is not None and name not in only:
            continue
        shows = [
            ": ".join(filter(None, [entity.role, entity.description]))
            for entity in entities
            if name in entity.references
        ]
        label = f"Reference {name}" + (f" ({'; '.join(shows)})" if shows else "")
        if name.startswith("@Video"):
            # Without its sound, which a judge could take for the generated clip's.
            parts.append(Clip(path, _clip(path).digest, sound=False, label=label))
        else:
            parts.append(Picture(_jpeg(path), label))
    return parts


def prompts(sample: Sample) -> list[Part]:
    titled = {"The prompt": sample.prompt, "The prompt in Chinese": sample.chinese_prompt}
    return [Text(f"{title}:\n{text}") for title, text in titled.items() if text.strip()]


def _clip(path: str) -> Clip:
    def checked() -> Clip:
        with DECODING:
            Video(path)
            _decode_keyframes(path)
            return Clip(path, file_digest(path), has_sound(path))

    return _clips.get(file_state(path), checked)


def _decode_keyframes(path: str) -> None:
    """The decoder still parses every packet, which finds damage at a fraction of the cost."""
    with opened(path) as container:
        stream = picture_stream(container)
        assert stream is not None
        stream.codec_context.options = dict(DECODER_OPTIONS)
        stream.codec_context.skip_frame = "NONKEY"
        if any(frame.is_corrupt for frame in container.decode(stream)):
            raise bad_media(path, "its picture is damaged or cut short")


def _jpeg(path: str) -> bytes:
    def encoded() -> bytes:
        with DECODING:
            return encode_jpeg(read_image(path), REFERENCE_SIDE, REFERENCE_QUALITY)

    return _pictures.get(file_state(path), encoded)


def file_state(path: str) -> tuple[object, ...]:
    require_file(path)
    status = Path(path).stat()
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
