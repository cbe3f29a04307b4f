"""Copies of clips and references that hold their picture and sound, and nothing else.

A generator shows in its files' tags, codec, size, frame rate and sample rate. So every clip is
encoded again in one way, and those of one prompt at one size.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from metric_tools.media.encoding import Track, write_tracks
from metric_tools.media.image import encode_jpeg, read_image
from metric_tools.media.joining import ClipParts, browser_picture, browser_sound
from metric_tools.media.sequences import Shown

FPS = 60  # a screen's own rate, so a clip moves as it would anyway
LONGEST_SIDE = 1920
CRF, SOUND_BITS = 16, 256_000  # raters may be asked about the quality of either

Size = tuple[int, int]  # width, height


def common_size(sources: Iterable[ClipParts]) -> Size:
    """The smallest frame that holds each of them. H.264 needs even sides."""
    height, width = np.max([next(source.shown())[0].shape[:2] for source in sources], axis=0)
    scale = min(1, LONGEST_SIDE / max(width, height))
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)


def copy_clip(source: ClipParts, size: Size, target: Path) -> None:
    picture = browser_picture(_steady(source.shown(), size), CRF)
    _write(target, [picture, *browser_sound(source, bit_rate=SOUND_BITS)])


def copy_video(path: str, target: Path) -> None:
    source = ClipParts.find(path)
    copy_clip(source, common_size([source]), target)


def copy_sound(path: str, target: Path) -> None:
    _write(target, browser_sound(ClipParts(path), bit_rate=SOUND_BITS))


def copy_image(path: str, target: Path) -> None:
    target.write_bytes(encode_jpeg(read_image(path), LONGEST_SIDE, quality=95))


def _write(target: Path, tracks: list[Track]) -> None:
    with target.open("wb") as file:
        write_tracks(file, "mp4", tracks)


def _steady(frames: Iterator[Shown], size: Size) -> Iterator[Shown]:
    end, written = 0.0, 0
    for pixels, seconds in frames:
        end += seconds
        fitted = np.asarray(ImageOps.pad(Image.fromarray(pixels), size, Image.Resampling.LANCZOS))
        while written < max(1, round(end * FPS)):
            written += 1
            yield fitted, 1 / FPS
