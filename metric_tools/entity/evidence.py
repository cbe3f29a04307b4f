"""The evidence picture: each entity's references, beside the frame that matches them best."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from metric_tools.contract import Artifact
from metric_tools.entity.appearance import Picture
from metric_tools.media import encode_jpeg

THUMBNAIL = 320  # pixels
CELL_HEIGHT, REFERENCES_WIDTH, MATCH_WIDTH, CAPTION_HEIGHT, GAP = 170, 300, 302, 22, 6
SHOWN_REFERENCES = 3
BOX_COLOUR = (255, 214, 0)
MAX_BYTES = 56_000
QUALITY = 75


@dataclass(frozen=True)
class Row:
    caption: str
    references: list[Image.Image]
    match: Image.Image | None


def thumbnail(picture: Picture) -> Image.Image:
    image = Image.fromarray(picture)
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    return image


def boxed(frame: Image.Image, shares: tuple[float, float, float, float]) -> Image.Image:
    """A frame's thumbnail, with a box whose sides are given from 0 to 1."""
    image = _fitted(frame, MATCH_WIDTH)
    corners = np.multiply(shares, [image.width - 1, image.height - 1] * 2)
    ImageDraw.Draw(image).rectangle(corners.tolist(), outline=BOX_COLOUR, width=3)
    return image


def evidence(rows: Sequence[Row]) -> Artifact:
    row_height = CAPTION_HEIGHT + CELL_HEIGHT + GAP
    match_left = REFERENCES_WIDTH + 2 * GAP
    sheet = Image.new("RGB", (match_left + MATCH_WIDTH + GAP, len(rows) * row_height), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for n, row in enumerate(rows):
        top, left = n * row_height + CAPTION_HEIGHT, GAP
        pen.text((GAP, top - 4), row.caption, "black", font, anchor="ld")
        shown = row.references[:SHOWN_REFERENCES]
        for reference in shown:
            image = _fitted(reference, REFERENCES_WIDTH // len(shown) - GAP)
            sheet.paste(image, (left, top))
            left += image.width + GAP
        if row.match:
            sheet.paste(row.match, (match_left, top))
        else:
            pen.text((match_left, top + CELL_HEIGHT // 2), "never found", "firebrick", font)
    side = max(sheet.size)
    while len(jpeg := encode_jpeg(np.asarray(sheet), side, QUALITY)) > MAX_BYTES:
        side = side * 9 // 10
    return Artifact(name="evidence", data=base64.b64encode(jpeg).decode())


def _fitted(image: Image.Image, width: int) -> Image.Image:
    scale = min(width / image.width, CELL_HEIGHT / image.height)
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
