"""Makes ordinary files of arrays and of clips in parts, in a folder that lasts for one call."""

import hashlib
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from pandas import DataFrame

from metric_tools.contract import Code, Unscored
from metric_tools.media import joining
from metric_tools.media.container import MAX_CLIP_SECONDS, MAX_PIXELS
from metric_tools.media.encoding import (
    TICK,
    Packets,
    Track,
    encoded_rgb,
    encoded_sound,
    write_tracks,
)
from metric_tools.media.sequences import DEFAULT_FPS
from metric_tools.media.sound import read_sound
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.records import cell_of, frame_columns
from multiref_compass.manifest.loose_rows import SOURCE, Rows
from multiref_compass.manifest.reader import read_cell
from multiref_compass.service import arrays
from multiref_compass.service.rewritten import Rewritten

NPY = b"\x93NUMPY"
LONGEST_SIDE = 2**15 - 1  # that a MOV can state


def holds_frames(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(NPY)) == NPY


def join(video: Path, audio: Path | None, fps: float | None, target: Path) -> Path:
    """One file that shows and plays what these do: `target`, or `video` if that is one already.

    Raw frames become `target` where they lie. A run would keep it in the cache. Raises Unscored.
    """
    sound = str(audio or "")
    if not holds_frames(video):
        parts = joining.ClipParts.find(str(video), sound, fps)
        if not parts.needs_joining:
            return video
        with target.open("wb") as file:
            joining.join(parts, file)
        return target
    frames = _frames(video)
    if not fps:
        raise Unscored(Code.BAD_REQUEST, "raw frames state no rate; give it as fps")
    if len(frames) > fps * MAX_CLIP_SECONDS:
        cause = f"{len(frames)} frames at {fps:g} a second last over {MAX_CLIP_SECONDS} s"
        raise Unscored(Code.BAD_REQUEST, cause)
    if sound:
        read_sound(sound, generated=False)  # finds damage, and names the file
    with Rewritten(video.replace(target), frames.offset) as file:
        picture = _picture(frames, fps, file)
        write_tracks(file, "mov", [picture, *([encoded_sound(sound)] if sound else [])])
        file.truncate(file.written)
    return target


def _picture(frames: Any, fps: float, file: Rewritten) -> Track:
    """Not compressed: the file is short-lived, and PNG would cost more than a quick metric."""
    shape = count, height, width, _ = frames.shape
    pictures: Iterable[Any] = (
        (np.ndarray(shape[1:], np.uint8, file.take(height * width * 3)) for _ in range(count))
        if frames.flags.c_contiguous
        else np.array(frames, order="C")
    )
    if width % 4:  # FFmpeg pads raw rows of such a width, and reads some back askew
        shown = ((pixels, 1 / fps) for pixels in pictures)
        return encoded_rgb(shown, "png", {"compression_level": "1"}, "rgb24")
    return partial(_uncompressed, pictures, (height, width), fps)


def _uncompressed(
    frames: Iterable[Any], size: tuple[int, int], fps: float, target: OutputContainer
) -> Packets:
    """Each frame is a packet as it stands, which spares an encoder's two copies."""
    stream: Any = target.add_stream("rawvideo", time_base=TICK)
    stream.height, stream.width = size
    stream.pix_fmt, stream.time_base = "rgb24", TICK
    stream.codec_context.framerate = Fraction(fps).limit_denominator(1001)
    for number, frame in enumerate(frames):
        start, end = round(number / fps / TICK), round((number + 1) / fps / TICK)
        packet: Any = av.Packet(frame.reshape(-1).data)
        packet.stream, packet.time_base, packet.is_keyframe = stream, TICK, True
        packet.pts, packet.dts, packet.duration = start, start, end - start
        yield packet


def _frames(path: Path) -> Any:
    wanted = "raw frames must be .npy of uint8, with the shape (frames, height, width, 3)"
    try:
        frames = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception:  # its parser of headers raises many kinds
        raise Unscored(Code.BAD_REQUEST, f"{wanted}; this file is damaged or is not") from None
    shape = frames.shape
    if frames.dtype != np.uint8 or len(shape) != 4 or shape[3] != 3 or not frames.size:
        raise Unscored(Code.BAD_REQUEST, f"{wanted}, not {frames.dtype.name} of {shape}")
    if shape[1] * shape[2] > MAX_PIXELS or max(shape[1:3]) > LONGEST_SIDE:
        raise Unscored(Code.BAD_REQUEST, f"frames of {shape[2]}x{shape[1]} are too large")
    return frames


def with_arrays_saved(rows: Rows, folder: Path) -> Rows:
    """A scorer's rows, with a path in place of each array and each file's bytes."""
    if isinstance(rows, DataFrame):
        if "video" not in rows or "video_path" in rows:
            return rows
        names, columns = zip(*frame_columns(rows), strict=True)
        rows = [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]
    if isinstance(rows, Mapping):
        rows = [rows]
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        return rows
    saved: list[Any] = []
    for number, row in enumerate(rows, 1):
        try:
            saved.append(_saved(row, folder, number) if isinstance(row, Mapping) else row)
        except (ValueError, Unscored) as error:
            raise InputError(f"{SOURCE}: row {number}: {error}") from None
    return saved


def _saved(row: Mapping[str, Any], folder: Path, number: int) -> Mapping[str, Any]:
    if "video" not in row or "video_path" in row:  # a manifest's row, whose keys may be notes
        for key in filter(row.__contains__, arrays.COLUMNS):
            if isinstance(row[key], tuple | bytes) or getattr(row[key], "shape", None):
                raise ValueError(f"{key} is read only in a row that gives its clip as `video`")
        return row
    columns = arrays.as_columns(row)
    own = folder / str(number) / "model"  # a row is named after its file and its folder
    own.mkdir(parents=True)
    for name, value in columns.items():
        if isinstance(value, list) and name in arrays.COLUMNS.values():
            columns[name] = [_reference(each, folder, columns.get("fps")) for each in value]
    video, audio = columns["video_path"], columns.get("audio_path")
    if isinstance(audio, arrays.File):
        columns["audio_path"] = audio = _written(audio, own / "sound.wav")
    if video is None:
        return {"model_name": own.name} | columns
    if isinstance(video, arrays.File):
        path = _written(video, own / f"clip{video.suffix or '.mp4'}")
        columns["video_path"] = path
        if holds_frames(path):
            sound = Path(audio).expanduser().absolute() if audio else None
            columns["video_path"] = join(path, sound, _rate(columns.get("fps")), own / "clip.mov")
            columns["audio_path"] = None
    return columns


def _reference(value: arrays.File | str, folder: Path, fps: object) -> str:
    """Named by its content, so that the rows that share it are of one prompt."""
    if isinstance(value, str):
        return value
    name = hashlib.sha256(b"".join(value.chunks)).hexdigest()[:16]
    path = folder / f"reference-{name}{value.suffix}"
    video = path.with_suffix(".mov")
    if not (path.exists() or video.exists()) and holds_frames(_written(value, path)):
        join(path, None, _rate(fps) or DEFAULT_FPS, video)
    return str(video if video.exists() else path)


def _rate(fps: object) -> float | None:
    try:
        rate: float | None = read_cell("fps", cell_of(fps), str)
    except ValueError as error:
        raise ValueError(f"fps {error}") from None
    return rate


def _written(file: arrays.File, path: Path) -> Path:
    with path.open("wb") as target:
        target.writelines(file.chunks)
    return path
