"""Makes rows of the clips and folders that are named on the command line."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from natsort import natsorted

from metric_tools.media.sequences import FRAME_SUFFIXES
from multiref_compass.errors import InputError, require_utf8
from multiref_compass.manifest.clip_parts import VIDEO_SUFFIXES


def rows_of_clips(
    paths: Iterable[Path], prompt: str, pictures: Sequence[Path], voices: Sequence[Path]
) -> list[dict[str, Any]]:
    """They are seeds of one prompt, so they share its checklist. A clip has one row at most."""
    for reference in (*pictures, *voices):
        if not reference.is_file():
            raise InputError(f"the reference {reference} is not a file")
    clips: dict[Path, Path] = {}
    for clip in (clip for path in paths for clip in _clips(path)):
        require_utf8(str(clip))
        clips.setdefault(clip.resolve(), clip)
    asked = {"prompt": prompt, "reference_image_paths": pictures, "reference_audio_path": voices}
    asked |= {"sample_id": "prompt", "model_name": "model"}
    return [{"video_path": clip, "seed": n, **asked} for n, clip in enumerate(clips.values())]


def _clips(path: Path) -> list[Path]:
    """A folder's videos, at any depth. One with no video but with pictures is a clip in frames."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path}: there is no such file or folder")
    files = [
        file
        for file in path.rglob("*")
        if not (file.is_dir() or any(name[0] == "." for name in file.relative_to(path).parts))
    ]
    if videos := [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]:
        return natsorted(videos, key=str)
    if any(file.parent == path and file.suffix.lower() in FRAME_SUFFIXES for file in files):
        return [path]
    raise InputError(f"{path} holds no video ({', '.join(VIDEO_SUFFIXES)}) and no frames")
