"""Still pictures, as upright 8-bit RGB arrays of shape (height, width, 3)."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from metric_tools.media.container import MAX_PIXELS, bad_media, require_file


def read_image(path: str) -> NDArray[np.uint8]:
    """Transparent parts become white, as a viewer shows them."""
    require_file(path)
    try:
        with Image.open(path) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                size = f"{stored.width}x{stored.height}"
                raise bad_media(path, f"it is {size}; the limit is {MAX_PIXELS} pixels")
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip, not scale
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            page = Image.new("RGBA", image.size, "white")
            return np.array(Image.alpha_composite(page, image.convert("RGBA")).convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        cause = f"it is damaged, cut short or not a picture ({type(error).__name__})"
        raise bad_media(path, cause) from None


def encode_jpeg(picture: NDArray[np.uint8], longest_side: int, quality: int = 85) -> bytes:
    """Shrinks the picture to fit, keeping its shape; never enlarges it."""
    image = Image.fromarray(picture)
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
