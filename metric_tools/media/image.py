"""Still pictures, as upright 8-bit RGB arrays of shape (height, width, 3)."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

from metric_tools.media.container import (
    MAX_PIXELS,
    UNKNOWN_PIXELS,
    bad_media,
    require_file,
    require_size,
    undecodable,
)

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_UNSUPPORTED = {  # by how a file starts
    "HEIC": rb"....ftyp(he[iv][cxms]|m[is]f1(?!.*avi[fs]))",
    "JPEG XL": rb"\xff\x0a|....JXL ",
    "OpenEXR": rb"v/1\x01",
}


def read_image(path: str) -> NDArray[np.uint8]:
    """Transparent parts become white, as a viewer shows them."""
    with opened_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return np.array(as_shown(image))


@contextmanager
def opened_image(path: str) -> Iterator[Image.Image]:
    require_file(path)
    pixels = UNKNOWN_PIXELS  # some decoders take their memory as they open the file
    try:
        with Image.open(path, formats=FORMATS) as image:
            require_size(path, *image.size)
            pixels = image.width * image.height
            if image.mode in ("I", "F"):
                raise bad_media(path, "its 32-bit or signed values have no agreed black and white")
            yield image
    except Image.DecompressionBombError:
        raise bad_media(path, f"it is larger than the limit of {MAX_PIXELS} pixels") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise undecodable(path, _why_unreadable(path), pixels, error) from None


def _why_unreadable(path: str) -> str:
    with Path(path).open("rb") as file:
        head = file.read(64)
    for kind, start in _UNSUPPORTED.items():
        if re.match(start, head, re.DOTALL):
            return f"it is in the format {kind}, which is not read; convert it to JPEG or PNG"
    return "it is damaged, cut short or not a picture of a supported kind"


def as_shown(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # grey, which Pillow would clip, not scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    profile = image.info.get("icc_profile")
    if not image.has_transparency_data:
        return _in_srgb(image, profile)
    image = image.convert("RGBA")
    page = Image.new("RGB", image.size, "white")
    page.paste(_in_srgb(image, profile), mask=image)
    return page


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode != "CMYK":
        image = image.convert("RGB")
    if profile:
        try:
            source, target = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # viewers, too, ignore a profile that is broken or made for another mode
    return image.convert("RGB")


def encode_jpeg(picture: NDArray[np.uint8], longest_side: int, quality: int = 85) -> bytes:
    """Shrinks the picture to fit, keeping its shape; never enlarges it."""
    image = Image.fromarray(picture)
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
