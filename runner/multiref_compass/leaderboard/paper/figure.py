"""A paper's qualitative figure: one prompt's references, then a strip of frames for each model."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from metric_tools.contract import Unscored
from metric_tools.media import Video, read_image
from multiref_compass import locations
from multiref_compass.engine.joined_clips import JoinedClips
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import Sample

WIDTH, DOTS_AN_INCH = 2100, 300  # seven inches, the width of a page's text
GAP, TYPE_SIZE = 8, 36  # pixels; the type is about 9 points
TALLEST = 1.0  # a cell's height over its width
REFERENCES = "References"


@dataclass(frozen=True)
class Strip:
    label: str
    pictures: Sequence[Image.Image]
    captions: Sequence[str]


def strips(rows: Mapping[str, Sample], frames: int) -> list[Strip]:
    """`rows` are one prompt's, by the name to show."""
    joined = JoinedClips(list(rows.values()), FileDigests(), locations.cache_root() / "results")
    first = joined.samples[0]
    try:
        pictures = [Image.fromarray(read_image(path)) for path in first.reference_image_paths]
        names = [f"@Image{number + 1}" for number in range(len(pictures))]
        for number, path in enumerate(first.reference_video_path, 1):
            pictures += _frames("", path, 1).pictures
            names.append(f"@Video{number}")
        starts = range(0, len(pictures), frames)
        found = [
            Strip(REFERENCES * (not at), pictures[at : at + frames], names[at : at + frames])
            for at in starts
        ]
        for label, sample in zip(rows, joined.samples, strict=True):
            joined.require(sample.video_path)
            found.append(_frames(label, sample.video_path, frames))
    except Unscored as fault:
        raise InputError(f"the figure cannot be made: {fault.reason}") from None
    return found


def _frames(label: str, path: str, count: int) -> Strip:
    """From the middle of equal parts of the clip, so that nobody picks the flattering ones."""
    video = Video(path)
    times = [(part + 0.5) * video.duration / count for part in range(count)]
    pictures = [ImageOps.contain(Image.fromarray(f), (WIDTH,) * 2) for f in video.frames_at(times)]
    return Strip(label, pictures, [f"{time:.1f} s" for time in times])


def drawn(shown: Sequence[Strip], columns: int) -> Image.Image:
    font, small = ImageFont.load_default(TYPE_SIZE), ImageFont.load_default(TYPE_SIZE * 0.7)
    labels = [" ".join(strip.label.split()) for strip in shown]
    _require_glyphs(labels, font)
    left = round(max(map(font.getlength, labels))) + 3 * GAP
    if left > WIDTH / 3:
        raise InputError(f"'{max(labels, key=len)}' is too long; give it a name with --models")
    width = (WIDTH - left) // columns - GAP
    shapes = (max(p.height / p.width for p in strip.pictures) for strip in shown)
    heights = [max(1, round(width * min(shape, TALLEST))) for shape in shapes]
    sheet = Image.new("RGB", (WIDTH, sum(heights) + len(shown) * (TYPE_SIZE + GAP)), "white")
    pen, top = ImageDraw.Draw(sheet), 0
    for strip, label, height in zip(shown, labels, heights, strict=True):
        pen.text((0, top + height / 2), label, "black", font, anchor="lm")
        for place, (picture, caption) in enumerate(
            zip(strip.pictures, strip.captions, strict=True)
        ):
            x = left + place * (width + GAP)
            cell = ImageOps.pad(picture, (width, height), Image.Resampling.LANCZOS, "white")
            sheet.paste(cell, (x, top))
            pen.text((x + width / 2, top + height + GAP / 2), caption, "#444", small, anchor="mt")
        top += height + TYPE_SIZE + GAP
    return sheet


def encoded(sheet: Image.Image, path: Path) -> bytes:
    content, kind = io.BytesIO(), path.suffix[1:]
    sheet.save(content, kind, dpi=(DOTS_AN_INCH,) * 2, quality=95)
    return content.getvalue()


def _require_glyphs(
    labels: Sequence[str], font: ImageFont.FreeTypeFont | ImageFont.ImageFont
) -> None:
    absent = bytes(font.getmask("\uffff"))
    for label in labels:
        if any(bytes(font.getmask(letter)) == absent for letter in label.replace(" ", "")):
            raise InputError(
                f"the figure's font cannot set '{label}'; give it a name in plain Latin letters, "
                "as in --models MODEL=NAME"
            )
