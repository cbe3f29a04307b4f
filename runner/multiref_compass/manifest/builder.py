"""Builds a manifest from the public data set's samples.jsonl and each model's folder of videos."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.documents import read_records
from multiref_compass.files.sheets.records import cell_of
from multiref_compass.manifest.outputs import find_outputs
from multiref_compass.manifest.paths import Locate, resolve_path
from multiref_compass.manifest.reader import infer_board, read_cell
from multiref_compass.manifest.sample import COLUMNS, Sample, as_list
from multiref_compass.manifest.sources import VIDEO_SUFFIXES as VIDEO_SUFFIXES

_OF_A_MODEL = ("model_name", "seed", "video_path", "audio_path")
# A record may spread a list over fields that end in _1, _2 and so on.
_NUMBERED = {
    "reference_image_paths": "(?:reference_)?image",
    "reference_video_path": "reference_video",
    "reference_audio_path": "(?:reference_)?audio",
}


def build_samples(index: Path, root: Path | None, folders: Mapping[str, Path]) -> list[Sample]:
    """One row for each record, model and seed. A video is found by name: ID.EXT or ID-SEED.EXT.

    A model's missing video keeps its row, so that it counts against that model's coverage.
    """
    index = index.absolute()
    if root is None:  # the data set keeps its index in data/, and its paths start above that
        root = index.parent.parent if index.parent.name == "data" else index.parent
    prompts = _prompts(index, root.absolute())
    videos = {model: find_outputs(folder, prompts, model) for model, folder in folders.items()}
    samples: list[Sample] = []
    for sample_id, prompt in prompts.items():
        for model, found in videos.items():
            for files in found[sample_id]:
                row = {"model_name": model, "row": len(samples) + 2, **files}
                samples.append(prompt.model_copy(update=row))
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


def _prompts(index: Path, root: Path) -> dict[str, Sample]:
    prompts: dict[str, Sample] = {}
    problems = []
    for place, record in read_records(index):
        try:
            prompt = _prompt(record, partial(resolve_path, root))
            if prompts.setdefault(prompt.sample_id, prompt) is not prompt:
                raise ValueError(f"the sample_id '{prompt.sample_id}' is repeated")
        except ValueError as error:
            problems.append(f"{place}: {error}")
    refuse(index, problems or ([] if prompts else ["it has no records"]))
    return prompts


def _prompt(record: Any, locate: Locate) -> Sample:
    """Takes every manifest column that the record has."""
    if not isinstance(record, dict) or record.get("sample_id") is None or "prompt" not in record:
        raise ValueError("a record needs a sample_id and a prompt")
    fields = {
        name: _read(name, record.get(name), locate) for name in COLUMNS if name not in _OF_A_MODEL
    }
    for name, prefix in _NUMBERED.items():
        if paths := _numbered(record, prefix):
            numbered = _read(name, paths, locate)
            if fields[name] and as_list(fields[name]) != as_list(numbered):
                raise ValueError(f"its {name} and its numbered fields name different files")
            fields[name] = numbered
    fields["board"] = fields["board"] or infer_board(fields["sample_id"])
    return Sample(model_name="", **fields)


def _read(name: str, value: Any, locate: Locate) -> Any:
    try:
        return read_cell(name, cell_of(value), locate)
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None


def _numbered(record: dict[str, Any], prefix: str) -> list[Any]:
    given = sorted(
        (int(found[1]), name)
        for name, path in record.items()
        if (found := re.fullmatch(rf"{prefix}_(\d+)", name)) and path
    )
    if [number for number, _ in given] != list(range(1, len(given) + 1)):
        names = ", ".join(name for _, name in given)
        raise ValueError(f"{names} have a gap or a repeat, which would renumber the references")
    return [record[name] for _, name in given]
