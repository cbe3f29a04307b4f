"""Clips that are no video file: a folder of numbered frames, an animated WebP or an APNG."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Unscored
from metric_tools.media.container import bad_media, unreadable
from metric_tools.media.image import as_shown, opened_image, read_image

DEFAULT_FPS = 24  # of frames that state no rate, and have no sound to tell it
USUAL_RATES = (8, 10, 12, 15, 16, 20, 24, 25, 30, 48, 50, 60)
NTSC_RATES = (24_000 / 1001, 30_000 / 1001, 60_000 / 1001)
SOUND_SLACK = 0.05  # seconds that a codec may add to a sound
FRAME_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".tif", ".tiff")
_NUMBER = re.compile(r"\d+")

Shown = tuple[NDArray[np.uint8], float]  # a frame, and the seconds for which it stays


def numbered_frames(folder: str) -> list[str]:
    """The one series of pictures whose names differ only in their numbers, in their order."""
    try:
        names = sorted(path.name for path in Path(folder).iterdir())
    except OSError as error:
        raise unreadable(folder, error) from None
    by_pattern: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if name.lower().endswith(FRAME_SUFFIXES) and not name.startswith("."):
            by_pattern[_NUMBER.sub("0", name.lower())].append(name)
    series = [frames for frames in by_pattern.values() if len(frames) > 1]
    if not series:
        kinds = "PNG, JPEG, WebP, AVIF, BMP or TIFF"
        raise bad_media(folder, f"the folder has no series of numbered frames in {kinds}")
    if len(series) > 1:
        firsts = f"{series[0][0]} and {series[1][0]}"
        raise bad_media(folder, f"the folder has several series of frames, such as {firsts}")
    return [str(Path(folder, name)) for name in _in_order(folder, series[0])]


def _in_order(folder: str, names: list[str]) -> list[str]:
    """The first number that varies counts the frames, and must rise in equal steps."""
    columns = list(zip(*(map(int, _NUMBER.findall(name)) for name in names), strict=True))
    counter = next((numbers for numbers in columns if len(set(numbers)) > 1), [0] * len(names))
    ordered = sorted(zip(counter, names, strict=True))
    steps = [(after - before, a, b) for (before, a), (after, b) in pairwise(ordered)]
    least = min(steps)[0]
    for step, first, second in steps:
        if not step:
            raise bad_media(folder, f"{first} and {second} have the same frame number")
        if least and step > least:
            raise bad_media(folder, f"frames are missing between {first} and {second}")
    return [name for _, name in ordered]


def rate_of(path: str, frames: int, seconds: float) -> float:
    """The usual rate at which the frames last as long as their sound, give or take a frame."""
    for rates in (USUAL_RATES, NTSC_RATES):  # only a long clip tells 23.976 from 24
        rate = min(rates, key=lambda rate: abs(frames / rate - seconds))
        if abs(frames / rate - seconds) <= 1 / rate + SOUND_SLACK:
            return float(rate)
    cause = f"its {frames} frames and its {seconds:.2f} s of sound fit no usual frame rate"
    raise Unscored(Code.BAD_REQUEST, f"{Path(path).name}: {cause}; give the rate as fps")


def folder_frames(folder: str, frames: Sequence[str], fps: float) -> Iterator[Shown]:
    first = None
    for path in frames:
        try:
            pixels = read_image(path)
        except Unscored as fault:
            raise Unscored(fault.code, f"{Path(folder).name}/{fault.reason}") from None
        first = first or pixels.shape
        if pixels.shape != first:
            sizes = [f"{shape[1]}x{shape[0]}" for shape in (pixels.shape, first)]
            cause = f"{Path(path).name} is {sizes[0]}, but the first frame is {sizes[1]}"
            raise bad_media(folder, cause)
        yield pixels, 1 / fps


def is_animation(path: str) -> bool:
    """By its header. A file that cannot be read is none."""
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            head = file.read(8)
            if head.startswith(b"RIFF"):
                rest = file.read(13)
                return rest.startswith(b"WEBPVP8X") and bool(rest[-1] & 2)  # the animation flag
            while head == b"\x89PNG\r\n\x1a\n" and len(chunk := file.read(8)) == 8:
                if chunk[4:] in (b"acTL", b"IDAT"):  # an APNG announces itself before its data
                    return chunk[4:] == b"acTL"
                file.seek(int.from_bytes(chunk[:4]) + 4, 1)
    except OSError:
        pass
    return False


def lacks_delays(animation: str) -> bool:
    return not next(animation_frames(animation, math.inf))[1]


def animation_frames(path: str, fps: float) -> Iterator[Shown]:
    """One pass, whatever its loop count. `fps` times the frames that state no delay."""
    with opened_image(path) as image:
        first = int(image.info.get("default_image", False))  # for viewers that cannot animate
        count = getattr(image, "n_frames", 1)
        if count - first < 2:
            raise bad_media(path, "it is a still picture")
        for index in range(first, count):
            image.seek(index)
            pixels = np.array(as_shown(image))
            yield pixels, image.info.get("duration", 0) / 1000 or 1 / fps
