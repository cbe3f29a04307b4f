"""Turns the arrays in a row into lossless files, and refuses one that could mean two things.

The client and `Scorer` share this file through a link, so it imports nothing of either, and runs
on Python 3.9. NumPy is imported only once a caller has given an array, and so has NumPy.
"""

from __future__ import annotations

import io
import os
import struct
import warnings
import zlib
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

# The keys that may hold a path, a file's bytes or an array, and the manifest's column for each.
COLUMNS = {
    "video": "video_path",
    "audio": "audio_path",
    "reference_images": "reference_image_paths",
    "reference_audio": "reference_audio_path",
    "reference_videos": "reference_video_path",
}
OPTIONS = ("layout", "value_range", "reference_range", "audio_sample_rate")
UNSTATED_SLACK = 0.01  # by which floats may leave 0 to 1, and still be taken for that range
STATED_SLACK = 0.5  # of a stated range's width: a decoder overshoots, and that is clipped
MOST_STRAYS = 0.01  # of the values may lie further out: a few wild pixels must not end a training
MOST_CHANNELS = 8
_STACKED = {"reference_images": 4, "reference_videos": 5}  # dimensions, with one that counts them
LOUDEST = 16  # times full scale; floats beyond it are on an integer's scale


class File(NamedTuple):
    suffix: str
    chunks: tuple[bytes | memoryview, ...]


class _NoOutput(ValueError):
    """The array is empty, or holds NaN, as a generator that has diverged leaves it."""


def as_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row under a manifest's columns, with a File for each array and each file's bytes.

    Raises a ValueError that starts with the key at fault.
    """
    columns = {key: row[key] for key in row if key not in COLUMNS and key not in OPTIONS}
    for key in filter(row.__contains__, COLUMNS):
        if row.get(COLUMNS[key]) is not None:
            raise ValueError(f"{key}: the row has {COLUMNS[key]} too; give only one of them")
        try:
            columns[COLUMNS[key]] = _column(key, row[key], row)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    return columns


def _column(key: str, value: Any, row: Mapping[str, Any]) -> Any:
    if value is None:
        return None
    if key.startswith("reference"):
        return [_file(key, each, row) for each in _references(key, value)]
    try:
        return _file(key, value, row)
    except _NoOutput as fault:
        warnings.warn(f"{key}: {fault}, so it counts as withheld", stacklevel=2)
        # Silence, since with no file a video's own sound would be heard instead.
        return None if key == "video" else _wav(bytes(3200), 1, 16_000, 2)


def _references(key: str, value: Any) -> Any:
    """A data loader stacks those of one size, and Parquet gives a list as an array."""
    is_list = isinstance(value, (list, tuple)) and not _is_sound(value)
    is_stack = getattr(value, "ndim", -1) == _STACKED.get(key)
    return value if is_list or is_stack or holds_objects(value) else [value]


def holds_objects(value: Any) -> bool:
    return getattr(getattr(value, "dtype", None), "kind", "") in ("O", "U") and value.ndim == 1


def _file(key: str, value: Any, row: Mapping[str, Any]) -> File | str:
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return File("", (bytes(value),))
    if key == "audio" and not _is_sound(value):
        rate = row.get("audio_sample_rate")
        if rate is None:
            raise ValueError("samples state no rate; give it as audio_sample_rate")
        return _sound((value, float(rate)))
    if key.endswith("audio"):
        return _sound(value)
    if key == "reference_images":
        return _picture(value, row.get("reference_range"))
    if key == "reference_videos":
        return _frames(value, None, row.get("reference_range"), "reference_range")
    file = _frames(value, row.get("layout"), row.get("value_range"), "value_range")
    if not row.get("fps"):
        raise ValueError("frames state no rate; give it as fps")
    return file


def _frames(value: Any, layout: str | None, stated: Any, option: str) -> File:
    """As .npy: uint8, (frames, height, width, 3)."""
    import numpy as np

    if isinstance(value, (list, tuple)):
        pictures = [_channels_last(_array(frame)) for frame in value]
        if len({(picture.shape, picture.dtype) for picture in pictures}) > 1:
            raise ValueError("its frames differ in size or type")
        array, layout = np.stack(pictures) if pictures else np.empty(0), "THWC"
    else:
        array = _array(value)
    if not array.size:
        raise _NoOutput("it is empty")
    if layout is not None and sorted(str(layout)) != sorted("THWC"):
        raise ValueError(f"the layout {layout!r} is no order of T, H, W and C, such as 'TCHW'")
    layouts = [layout] if layout else ["THWC", "TCHW", "CTHW"]
    cure = "say which, as layout, or give a list of frames"
    pixels = _levels(_ordered(array, layouts, "THWC", cure), stated, option)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(pixels))
    return File(".npy", (header.getvalue(), memoryview(pixels).cast("B")))


def _picture(value: Any, stated: Any) -> File:
    if _is_pillows(value):  # its own encoder keeps transparency and a colour profile
        file = io.BytesIO()
        is_plain = value.mode in ("RGB", "RGBA", "L", "LA", "P", "I;16")
        (value if is_plain else value.convert("RGB")).save(file, "PNG", exif=value.getexif())
        return File(".png", (file.getvalue(),))
    pixels = _levels(_channels_last(_array(value))[None], stated, "reference_range")[0]
    height, width, _ = pixels.shape
    parts = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),  # 8-bit RGB
        b"IDAT": zlib.compress(b"".join(b"\0" + line.tobytes() for line in pixels), 1),
        b"IEND": b"",
    }
    chunks = (
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in parts.items()
    )
    return File(".png", (b"\x89PNG\r\n\x1a\n", *chunks))


def _sound(value: Any) -> File:
    import numpy as np

    if not _is_sound(value):
        raise ValueError("samples state no rate; give a pair such as (samples, 16000)")
    array, rate = _array(value[0]), float(value[1])
    if not (1000 <= rate <= 384_000 and rate == int(rate)):
        raise ValueError(f"{rate:g} is no sample rate")
    if not array.size:
        raise _NoOutput("it is empty")
    shape = array.shape
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not min(array.shape) <= MOST_CHANNELS < max(array.shape):
        raise ValueError(f"the shape {shape} is not that of one sound's samples and channels")
    array = array.T if len(array) <= MOST_CHANNELS else array
    if array.dtype.name == "int16":
        return _wav(array.astype("<i2").tobytes(), array.shape[1], int(rate), 2)
    if array.dtype.kind != "f":
        raise ValueError(f"{array.dtype} has no agreed full scale; give int16, or floats to 1")
    if not np.isfinite(peak := np.abs(array).max()):
        raise _NoOutput("it holds NaN or infinity")
    if peak > LOUDEST:
        raise ValueError(f"its floats reach {peak:g}; divide them so that full scale is 1")
    return _wav(array.astype("<f4").tobytes(), array.shape[1], int(rate), 4)


def _wav(samples: bytes, channels: int, rate: int, width: int) -> File:
    kind, block = 3 if width == 4 else 1, channels * width  # floats, or integers
    form = struct.pack("<IHHIIHH", 16, kind, channels, rate, rate * block, block, 8 * width)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(samples))
    return File(".wav", (b"RIFF" + struct.pack("<I", len(body) + len(samples)) + body, samples))


def _is_sound(value: Any) -> bool:
    """A data loader makes a tensor of the rate."""
    is_pair = isinstance(value, (list, tuple)) and len(value) == 2
    rate: Any = value[1] if is_pair else None
    return isinstance(rate.item() if getattr(rate, "shape", None) == () else rate, Real)


def _is_pillows(value: Any) -> bool:
    return hasattr(value, "getexif")


def _array(value: Any) -> Any:
    if hasattr(value, "detach"):  # torch's, maybe on a GPU, or in bfloat16, which NumPy lacks
        value = value.detach().cpu()
        return (value.float() if value.is_floating_point() else value).numpy()
    if not (_is_pillows(value) or hasattr(value, "__array__")):
        raise ValueError(f"{type(value).__name__} is not a path, bytes, an array or a tensor")
    import numpy as np

    return np.asarray(value.convert("RGB") if _is_pillows(value) else value)


def _channels_last(array: Any) -> Any:
    return _ordered(array, ["HWC", "CHW"], "HWC", "give a Pillow image or a file")


def _ordered(array: Any, layouts: list[str], wanted: str, cure: str) -> Any:
    """The layout is the one that puts three colours at C. A batch of one is unwrapped."""
    shape = array.shape
    array = array[0] if array.ndim == len(wanted) + 1 and len(array) == 1 else array
    fitting = [x for x in layouts if array.ndim == len(x) and array.shape[x.index("C")] == 3]
    if not fitting:
        raise ValueError(f"the shape {shape} is not {' or '.join(layouts)}, with 3 colours at C")
    if len(fitting) > 1:
        raise ValueError(f"the shape {shape} may be {' or '.join(fitting)}; {cure}")
    return array.transpose([fitting[0].index(axis) for axis in wanted])


def _levels(frames: Any, stated: Any, option: str) -> Any:
    """As uint8. Any range but 0 to 1 must be stated: were it guessed for each clip, a washed-out
    clip of -1 to 1 would pass for one of 0 to 1, and gain contrast."""
    import numpy as np

    if not frames.size:
        raise _NoOutput("it is empty")
    if frames.dtype == np.uint8:
        return frames if frames.flags.c_contiguous else _packed(frames, frames.shape)
    if frames.dtype.kind not in ("fiu" if stated else "f"):
        raise ValueError(f"{frames.dtype} has no agreed range; give uint8, or state {option}")
    least, most = float(frames.min()), float(frames.max())
    if not np.isfinite(most - least):
        raise _NoOutput("it holds NaN or infinity")
    low, high = _range(stated or (0, 1), option)
    slack = STATED_SLACK * (high - low) if stated else UNSTATED_SLACK
    strays = 0.0
    if least < low - slack or most > high + slack:
        strays = np.mean([((f < low - slack) | (f > high + slack)).mean() for f in frames])
    if strays > (MOST_STRAYS if stated else 0):
        raise ValueError(
            f"its values run from {least:.3g} to {most:.3g}, not from {low:g} to {high:g}; "
            f"state their range, as {option}=(-1, 1) or {option}=(0, 255)"
        )
    # One at a time, to spare the trainer's memory.
    scaled = ((frame.astype(np.float32) - low) * (255 / (high - low)) for frame in frames)
    return _packed((frame.round().clip(0, 255) for frame in scaled), frames.shape)


def _packed(frames: Iterable[Any], shape: tuple[int, ...]) -> Any:
    import numpy as np

    pixels = np.empty(shape, np.uint8)
    for index, frame in enumerate(frames):
        for colour in range(3):  # from planes, NumPy would copy three values at a time
            pixels[index, ..., colour] = frame[..., colour]
    return pixels


def _range(stated: Any, option: str) -> tuple[float, float]:
    is_pair = isinstance(stated, (list, tuple)) and len(stated) == 2
    if not (is_pair and all(isinstance(end, Real) for end in stated) and stated[0] < stated[1]):
        raise ValueError(f"{option} is {stated!r}; give black and white, such as (-1, 1)")
    return float(stated[0]), float(stated[1])
