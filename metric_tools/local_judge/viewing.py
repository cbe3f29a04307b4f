"""Turns a judge's material into the text and pictures that a local model is shown."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from metric_tools.judging.material import reading
from metric_tools.judging.provider import Clip, Part, Picture, Text
from metric_tools.judging.stills import FRAME_SIDE, as_stills
from metric_tools.media import Video, encode_jpeg
from metric_tools.storage.memo import memoised

SHEET_GRID = 2  # frames along each side of a contact sheet

Content = list[str | Picture]


def as_content(material: Sequence[Part], fps: float, max_images: int, *, sheets: bool) -> Content:
    """Each clip is one contact sheet, or timed frames as an OpenAI-compatible judge sees them."""
    if not any(isinstance(part, Clip) for part in material):  # its pictures are frames
        material = thinned(material, max_images)
    if sheets:
        return _laid_out(_as_sheet(part) if isinstance(part, Clip) else part for part in material)
    return _laid_out(as_stills(material, fps, max_images, hears=False))


def thinned(material: Sequence[Part], max_images: int) -> list[Part]:
    """Keeps the middle picture of each of `max_images` equal runs, and all of the text."""
    places = [n for n, part in enumerate(material) if isinstance(part, Picture)]
    kept = {(2 * n + 1) * len(places) // (2 * max_images) for n in range(max_images)}
    dropped = {place for n, place in enumerate(places) if n not in kept}
    return [part for n, part in enumerate(material) if n not in dropped]


def _laid_out(parts: Iterable[object]) -> Content:
    content: Content = []
    for part in parts:
        if isinstance(part, Picture):
            content += [f"{part.label}:", part, "\n"] if part.label else [part]
        elif isinstance(part, Text):
            content.append(f"{part.text}\n")
    return content


def _as_sheet(clip: Clip) -> Picture:
    name = clip.label or "The generated clip"
    return Picture(_sheet(clip), f"{name}, as frames in reading order")


@memoised(256, key=lambda clip: clip.digest)
def _sheet(clip: Clip) -> bytes:
    with reading(clip):
        video, count = Video(clip.path), SHEET_GRID**2
        frames = video.frames_at((n + 0.5) * video.duration / count for n in range(count))
        tiles = [Image.fromarray(frame) for frame in frames]
    width, height = tiles[0].size
    sheet = Image.new("RGB", (width * SHEET_GRID, height * SHEET_GRID))
    for n, tile in enumerate(tiles):
        row, column = divmod(n, SHEET_GRID)
        sheet.paste(tile.resize((width, height)), (column * width, row * height))
    return encode_jpeg(np.asarray(sheet), FRAME_SIDE * SHEET_GRID)
