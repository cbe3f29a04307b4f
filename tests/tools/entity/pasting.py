"""Clips made of a photograph, as lists of frames. The tests and the benchmark share them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

SIZE = (448, 252)


def held(picture, count, size=SIZE):
    return [np.asarray(ImageOps.pad(picture.convert("RGB"), size))] * count


def dotted(frames, pixels=12):
    """Under a square that crosses the picture."""
    marked = [frame.copy() for frame in frames]
    for frame, share in zip(marked, np.linspace(0.2, 0.8, len(frames)), strict=True):
        top, left = (round(share * side) for side in frame.shape[:2])
        frame[top : top + pixels, left : left + pixels] = 255
    return marked


def rippled(frames, pixels=3):
    """Each row is shifted by a wave that travels down the picture."""
    height, width, _ = frames[0].shape
    rows, moved = np.arange(height)[:, None], []
    for n, frame in enumerate(frames):
        source = (np.arange(width) + pixels * np.sin(rows / 14 + 0.7 * n)).clip(0, width - 1.001)
        left, share = source.astype(int), (source % 1)[..., None]
        moved.append(np.uint8(frame[rows, left] * (1 - share) + frame[rows, left + 1] * share))
    return moved


def jittered(frames, centre, radius):
    """Under a dark disc that trembles about this place."""
    random, marked = np.random.default_rng(0), []
    for frame in frames:
        image, (x, y) = Image.fromarray(frame), centre + random.uniform(-1, 1, 2) * radius / 2
        ImageDraw.Draw(image).circle((x, y), radius, (40, 10, 10))
        marked.append(np.asarray(image))
    return marked


def blended(frames, film, share=0.25):
    return [np.uint8(a * (1 - share) + b * share) for a, b in zip(frames, film, strict=True)]


def lettered(frames, place, height):
    images = [Image.fromarray(frame) for frame in frames]
    for image in images:
        ImageDraw.Draw(image).text(place, "STUDIO AI", "white", ImageFont.load_default(height))
    return list(map(np.asarray, images))


def inset(frames, insets):
    """Each of `insets` in the top left corner of its frame."""
    pasted = [frame.copy() for frame in frames]
    for frame, small in zip(pasted, insets, strict=True):
        frame[: small.shape[0], : small.shape[1]] = small
    return pasted


def patched(frames, box, colour, shape="rectangle"):
    images = [Image.fromarray(frame) for frame in frames]
    for image in images:
        getattr(ImageDraw.Draw(image), shape)(box, colour)
    return list(map(np.asarray, images))


def shrunk(frames, size=SIZE):
    return [np.asarray(Image.fromarray(frame).resize(size)) for frame in frames]
