"""Makes the request for one row. Every file travels as bytes, so no disk has to be shared."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .arrays import File, as_columns, holds_objects

NAMES = ("sample_id", "model_name", "seed")
_OF_THE_CLIP = ("video_path", "audio_path")


class Request:
    """Its body is UniRL's JSON, and then the clip and its sound, with no base64."""

    def __init__(self, row: Mapping[str, Any], metrics: Sequence[str]) -> None:
        columns = as_columns(row)
        if "video_path" not in columns:
            raise ValueError("it has no video; give video=None for a clip that was never made")
        self.references: dict[str, File] = {}  # by their SHA-256
        self._parts: list[File] = []
        video, audio = (columns.pop(name, None) for name in _OF_THE_CLIP)
        turn = {"video_b64": ""} if _is_blank(video) else {"video_part": self._part(video)}
        metadata: dict[str, Any] = {}
        if not _is_blank(audio):
            metadata["audio_path"] = {"part": self._part(audio)}
        for name, value in columns.items():
            if not _is_blank(value):
                is_file = name.endswith(("_path", "_paths"))
                metadata[name] = list(map(self._named, _listed(value))) if is_file else value
        # The client names the prompt, so that a row which never arrives is of the same one.
        shown = json.dumps([metadata.get("prompt"), list(self.references)], default=_plain)
        metadata.setdefault("sample_id", hashlib.sha256(shown.encode()).hexdigest()[:16])
        self.names = {name: str(metadata[name]) for name in NAMES if name in metadata}
        item = {"history": [turn], "required_rewards": list(metrics), "metadata": metadata}
        text = json.dumps({"requests": [item]}, default=_plain).encode()
        lengths = [len(text), *(sum(map(len, part.chunks)) for part in self._parts)]
        self.headers = {
            "Content-Type": "application/octet-stream",
            "Part-Lengths": ",".join(map(str, lengths)),
        }
        self.chunks = [text, *(chunk for part in self._parts for chunk in part.chunks)]

    def _part(self, value: Any) -> int:
        self._parts.append(_read(value))
        return len(self._parts) - 1

    def _named(self, value: Any) -> str:
        """With the file's name, by which the JSON of the references' roles may know it."""
        file, hasher = _read(value), hashlib.sha256()
        for chunk in file.chunks:
            hasher.update(chunk)
        self.references[hasher.hexdigest()] = file
        name = f"reference{file.suffix}" if isinstance(value, File) else Path(value).name
        return f"sha256:{hasher.hexdigest()}/{name}"


def _is_blank(value: Any) -> bool:
    """NaN is an empty cell of pandas."""
    return value is None or (isinstance(value, (str, float)) and (value == "" or value != value))


def _listed(value: Any) -> list[Any]:
    if isinstance(value, str) and not os.path.isfile(value):  # noqa: PTH113 - it never raises
        return [path.strip() for path in value.split(";") if path.strip()]
    return list(value) if isinstance(value, (list, tuple)) or holds_objects(value) else [value]


def _read(value: Any) -> File:
    if isinstance(value, File):
        return value
    if not isinstance(value, (str, os.PathLike)):
        raise ValueError(f"a column of paths holds {type(value).__name__}; arrays go in `video`")
    try:
        return File("", (Path(value).expanduser().read_bytes(),))
    except OSError as error:  # a slip in a path must not earn the lowest reward
        raise ValueError(f"{value} cannot be read: {error.strerror}") from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
