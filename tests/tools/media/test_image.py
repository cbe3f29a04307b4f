import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from metric_tools.media import encode_jpeg, read_image
from tests.clips import flat, write_picture


@pytest.mark.parametrize(
    ("name", "mode", "stored", "options", "shown"),
    [
        ("a.png", "RGBA", (0, 0, 0, 0), {}, (255, 255, 255)),
        ("a.png", "RGBA", (200, 0, 0, 128), {}, (227, 127, 127)),
        ("a.webp", "RGBA", (200, 0, 0, 128), {"lossless": True}, (227, 127, 127)),
        ("a.png", "LA", (0, 51), {}, (204, 204, 204)),
        ("a.png", "RGB", (1, 2, 3), {"transparency": (1, 2, 3)}, (255, 255, 255)),
        ("a.png", "RGB", (9, 90, 200), {"icc_profile": b"broken"}, (9, 90, 200)),
        ("a.png", "P", (9, 90, 200), {}, (9, 90, 200)),
        ("a.gif", "P", (9, 90, 200), {"transparency": 0}, (255, 255, 255)),
        ("a.jpg", "CMYK", (255, 0, 255, 0), {}, (0, 255, 0)),
        ("a.jpg", "L", 77, {}, (77, 77, 77)),
        ("a.bmp", "1", 1, {}, (255, 255, 255)),
        ("a.png", "I;16", 100 * 257, {}, (100, 100, 100)),
        ("a.tiff", "I;16B", 100 * 257, {}, (100, 100, 100)),
        ("a.avif", "RGB", (90, 90, 90), {}, (90, 90, 90)),
    ],
)
def test_colour_modes_look_as_in_a_viewer(tmp_path, name, mode, stored, options, shown):
    picture = read_image(write_picture(tmp_path / name, Image.new(mode, (8, 6), stored), **options))
    assert (picture.shape, picture.dtype) == ((6, 8, 3), np.uint8)
    assert np.abs(picture - np.array(shown)).max() <= 1


def test_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    picture = read_image(write_picture(tmp_path / "a.png", flat((200, 90, 9)), icc_profile=swapped))
    assert picture[0, 0].tolist() == pytest.approx([9, 90, 200], abs=1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff"])
@pytest.mark.parametrize(
    ("orientation", "turns", "mirrored"),
    [(1, 0, 0), (2, 0, 1), (3, 2, 0), (4, 2, 1), (5, 3, 1), (6, 3, 0), (7, 1, 1), (8, 1, 0)],
)
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, turns, mirrored):
    picture, exif = flat(0), Image.Exif()
    picture[:16, :32], exif[ExifTags.Base.Orientation] = 255, orientation
    shown = read_image(write_picture(tmp_path / f"a.{suffix}", picture, exif=exif))
    expected = np.rot90(picture, turns)[:, :: -1 if mirrored else 1]
    assert np.array_equal(shown > 127, expected > 127)


@pytest.mark.parametrize(("longest_side", "size"), [(32, (32, 24)), (500, (64, 48))])
def test_jpeg_shrinks_to_fit_and_never_grows(longest_side, size):
    assert Image.open(io.BytesIO(encode_jpeg(flat(9), longest_side))).size == size
