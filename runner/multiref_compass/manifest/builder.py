"""Builds a manifest from the public data set's samples.jsonl and each model's folder of videos."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from metric_tools.contract import explain
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_text
from multiref_compass.manifest.reader import infer_board, resolve_path
from multiref_compass.manifest.sample import Sample

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".gif")
_COPIED = ("board", "chinese_prompt", "has_speech", "has_sound", "has_music")


def build_samples(index: Path, root: Path | None, folders: Mapping[str, Path]) -> list[Sample]:
    """One row for each record and model. A video is found by its name, SAMPLE_ID.EXT, alone.

    A model's missing video keeps its row, so that it counts against that model's coverage.
    """
    index = index.absolute()
    if root is None:  # the data set keeps its index in data/, and its paths start above that
        root = index.parent.parent if index.parent.name == "data" else index.parent
    prompts = _prompts(index, root.absolute())
    videos = {model: videos_by_name(folder) for model, folder in folders.items()}
    for model, found in videos.items():
        if strays := sorted(found.keys() - prompts.keys()):
            warn(f"{model}: {len(strays)} videos match no sample_id, such as {found[strays[0]]}")
    samples: list[Sample] = []
    for sample_id, prompt in prompts.items():
        for model, found in videos.items():
            row = {"model_name": model, "video_path": found.get(sample_id, "")}
            samples.append(prompt.model_copy(update=row | {"row": len(samples) + 2}))
    return samples


def model_folders(given: Sequence[str]) -> dict[str, Path]:
    """Each is MODEL=DIR, or a folder that is named after its model."""
    folders: dict[str, Path] = {}
    for text in given:
        name, equals, folder = text.partition("=")
        if not equals or Path(text).is_dir():
            name, folder = Path(text).absolute().name, text
        if name in folders:
            raise InputError(f"two folders are for the model '{name}'; name each as MODEL=DIR")
        folders[name] = Path(folder)
    return folders


def videos_by_name(folder: Path) -> dict[str, str]:
    """The videos at any depth of a folder, by their name without its ending."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found: dict[str, list[str]] = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith("."):
            found[path.stem].append(str(path.resolve()))
    clashes = [" and ".join(paths) for paths in found.values() if len(paths) > 1]
    refuse(folder, [f"{clash} have the same name; keep one" for clash in clashes])
    return {name: paths[0] for name, paths in found.items()}


def _prompts(index: Path, root: Path) -> dict[str, Sample]:
    prompts: dict[str, Sample] = {}
    problems = []
    for number, line in enumerate(read_text(index).split("\n"), 1):
        if not line.strip():
            continue
        try:
            prompt = _prompt(json.loads(line), root)
            if prompts.setdefault(prompt.sample_id, prompt) is not prompt:
                raise ValueError(f"the sample_id '{prompt.sample_id}' is repeated")
        except ValidationError as error:
            problems.append(f"line {number}: {explain(error)}")
        except ValueError as error:
            problems.append(f"line {number}: {error}")
    refuse(index, problems or ([] if prompts else ["it has no records"]))
    return prompts


def _prompt(record: Any, root: Path) -> Sample:
    if not isinstance(record, dict) or record.get("sample_id") is None or "prompt" not in record:
        raise ValueError("a record needs a sample_id and a prompt")
    sample_id = str(record["sample_id"]).strip()
    copied = {name: record[name] for name in _COPIED if record.get(name) not in (None, "")}
    copied["board"] = str(copied.get("board", infer_board(sample_id)))
    return Sample(
        sample_id=sample_id,
        model_name="",
        prompt=record["prompt"],
        reference_image_paths=_numbered(record, "image", root),
        reference_video_path=_numbered(record, "reference_video", root),
        **copied,
    )


def _numbered(record: dict[str, Any], prefix: str, root: Path) -> tuple[str, ...]:
    given = {
        int(found[1]): str(path)
        for name, path in record.items()
        if (found := re.fullmatch(rf"{prefix}_(\d+)", name)) and path
    }
    if sorted(given) != list(range(1, len(given) + 1)):
        raise ValueError(f"its {prefix}_N fields have a gap, which would renumber the references")
    return tuple(resolve_path(root, given[number]) for number in sorted(given))
