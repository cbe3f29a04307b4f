"""Turns one request into a sample whose files all lie in a folder of its own.

Even a file that is named by its path is copied there. So no worker opens a path that a caller
chose, and a trainer may overwrite its clip while it is scored.
"""

import base64
import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from metric_tools.contract import Code, Unscored
from metric_tools.media.sequences import DEFAULT_FPS, numbered_frames
from multiref_compass.errors import did_you_mean
from multiref_compass.files.sheets.reading import column_name
from multiref_compass.files.sheets.records import cell_of
from multiref_compass.manifest.loose_rows import read_rows
from multiref_compass.manifest.sample import COLUMNS, OwnColumns, Sample, as_list, names_files
from multiref_compass.service import raw_clips
from multiref_compass.service.server import safe_files
from multiref_compass.service.server.limits import Limits
from multiref_compass.service.server.messages import LONGEST_TEXT, RewardRequest
from multiref_compass.service.server.references import References
from multiref_compass.service.server.safe_files import Refused

CLIP = "generated-clip"  # starts its files' names, so a reason shows whether the clip is at fault
UNNAMED = "clip"  # the sample_id of a request that gives none
MOST_FILES = 64  # in one column
_BY_HASH = re.compile(r"sha256:([0-9a-f]{64})(?:/(.+))?", re.DOTALL)
_HARMLESS_SLIPS = ("seed", "rewritten_prompt", "sample_id", "model_name", "board", "video_path")
_PLAYED = ("reference_audio_path", "reference_video_path")


@dataclass(frozen=True)
class Sources:
    """Where a request's files may come from."""

    limits: Limits
    references: References
    parts: Sequence[Path] = ()  # of its body


class Intake:
    def __init__(self, sources: Sources, folder: Path) -> None:
        self.damage = ""  # why the clip and its sound could not be joined
        self._sources, self._folder = sources, folder
        self._room, self._files = sources.limits.max_body, 0

    def sample(self, request: RewardRequest, own: OwnColumns) -> Sample:
        """Raises Refused, InputError, or Unscored for a fault of this machine."""
        cells = _columns(request.metadata or {}, own)
        texts = (turn.text for turn in reversed(request.history))
        cells["prompt"] = next(filter(None, texts), cells.get("prompt"))
        video, audio = self._video(request), cells.pop("audio_path", None)
        sound = self._fetch(audio, f"{CLIP}-sound.wav") if audio else None
        for name in filter(names_files, cells):
            cells[name] = [str(self._fetch(each)) for each in _listed(name, cells[name])]
        names = {"sample_id": UNNAMED, "model_name": "model"}
        [sample] = read_rows(names | cells | {"video_path": ""}, own)
        if not all(Path(path).is_relative_to(self._folder) for path in sample.files()):
            raise Refused("a file's name does not survive as a manifest's cell; rename it")
        for path in (*(p for name in _PLAYED for p in as_list(sample.field(name))), video, sound):
            if path and not raw_clips.holds_frames(Path(path)):  # those are as large as they look
                safe_files.require_bounded(Path(path))
        found = {
            "video_path": self._clip(video, sound, sample.fps) if video else "",
            "reference_video_path": tuple(
                self._reference_video(Path(path), sample.fps)
                for path in sample.reference_video_path
            ),
        }
        return sample.model_copy(update=found)

    def _video(self, request: RewardRequest) -> Path | None:
        turn = request.history[-1].model_dump() if request.history else {}
        forms = ("video_path", "video_b64", "video_part")
        given = [form for form in forms if turn.get(form) is not None]
        filled = [form for form in given if turn[form] != ""]
        if given == ["video_b64"] and not filled:
            return None
        if len(filled) != 1:
            raise Refused("the last turn of history needs one of video_path and video_b64")
        kind = filled[0].removeprefix("video_")
        value = turn[filled[0]]
        return self._fetch(value if kind == "path" else {kind: value}, f"{CLIP}.mp4")

    def _clip(self, video: Path, sound: Path | None, fps: float | None) -> str:
        try:
            clip = raw_clips.join(video, sound, fps, self._folder / f"{CLIP}.mov")
        except Unscored as fault:
            if fault.code != Code.BAD_MEDIA:
                raise
            self.damage = fault.reason
            return ""
        if clip != video and video.is_file():
            video.unlink()
        return str(clip)

    def _reference_video(self, path: Path, fps: float | None) -> str:
        if not raw_clips.holds_frames(path):
            return str(path)
        return str(raw_clips.join(path, None, fps or DEFAULT_FPS, Path(f"{path}.mov")))

    def _fetch(self, value: Any, name: str = "") -> Path:
        """A copy under this name; or else under its own, by which the roles' JSON may know it."""
        self._files += 1
        place = self._folder / str(self._files)
        match value:
            case {"b64": str(text)}:
                return self._copy(_decoded(text), place / (name or "reference"))
            case {"part": int(number)} if 0 <= number < len(self._sources.parts):
                return self._take(self._sources.parts[number], place / (name or "reference"))
            case str() if by_hash := _BY_HASH.fullmatch(value):
                if (kept := self._sources.references.open(by_hash[1])) is None:
                    cure = f"send it to PUT /references/{by_hash[1]}"
                    raise Refused(f"this service has no such file; {cure}", "unknown_reference")
                return self._copy(kept, place / (name or _plain(by_hash[2] or "reference")))
            case str() if len(value) <= LONGEST_TEXT:
                folder, path = safe_files.allowed(value, self._sources.limits.folders)
                if name.startswith(f"{CLIP}.") and os.path.isdir(path):  # noqa: PTH112 - never raises
                    return self._copy_frames(path, place / CLIP)
                target = place / name if name else place.joinpath(*map(_plain, path.parts[1:]))
                return self._copy(safe_files.open_inside(folder, path), target)
        raise Refused('a file is given as a path, as sha256:HASH, or as {"b64": BYTES}')

    def _copy_frames(self, source: Path, target: Path) -> Path:
        try:
            frames = numbered_frames(str(source))
        except Unscored as fault:  # most likely a wrong path, which must not earn a score
            raise Refused(fault.reason) from None
        for number, frame in enumerate(frames):
            opened = safe_files.open_inside(
                *safe_files.allowed(frame, self._sources.limits.folders)
            )
            self._copy(opened, target / f"{number}{Path(frame).suffix}")
        return target

    def _take(self, part: Path, target: Path) -> Path:
        target.parent.mkdir()
        try:
            part.replace(target)
        except FileNotFoundError:
            raise Refused("a part of the body is named twice") from None
        safe_files.require_no_playlist(target)
        return target

    def _copy(self, source: BinaryIO, target: Path) -> Path:
        with source:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                while chunk := source.read(2**20):
                    self._room -= file.write(chunk)
                    if self._room < 0:
                        raise Refused("the files of this request are larger than --max-body")
        safe_files.require_no_playlist(target)
        return target


def _columns(metadata: Mapping[str, Any], own: OwnColumns) -> dict[str, Any]:
    """Those that we know. A trainer passes its data set's other columns too."""
    named = {column_name(key[:100]): value for key, value in metadata.items()}
    absent = [name for name in COLUMNS if name not in named and name not in _HARMLESS_SLIPS]
    cells = {}
    for name, value in named.items():
        if name in COLUMNS or name in own:
            if not names_files(name) and len(cell_of(value)) > LONGEST_TEXT:
                raise Refused(f"{name} is longer than {LONGEST_TEXT:,} characters")
            if value is not None and name != "video_path":
                cells[name] = value
        elif hint := did_you_mean(name, absent, cutoff=0.85):
            raise Refused(f"the key '{name}' of metadata is not one of ours{hint}; rename it")
    return cells


def _listed(name: str, value: Any) -> list[Any]:
    if isinstance(value, str):
        value = (
            [value] if _BY_HASH.fullmatch(value) and ";sha256:" not in value else value.split(";")
        )
    files = [each for each in (value if isinstance(value, list) else [value]) if each != ""]
    if len(files) > MOST_FILES:
        raise Refused(f"{name} lists more than {MOST_FILES} files")
    return files


def _decoded(text: str) -> BinaryIO:
    try:
        return io.BytesIO(base64.b64decode(text.replace("\n", ""), validate=True))
    except ValueError:
        raise Refused("the bytes of a file are not base64") from None


def _plain(name: str) -> str:
    """One name that any disk takes, and that a manifest's cell gives back as it is."""
    name = re.sub(r"[^\w .@+=,()-]", "_", name).encode()[-200:].decode(errors="ignore").strip()
    return name if name.strip(".") else "_"
