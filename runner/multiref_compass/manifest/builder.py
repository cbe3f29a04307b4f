"""Builds a manifest from a list of prompts, such as the public data set's, and folders of clips."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from metric_tools.media.sequences import FRAME_SUFFIXES
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.records import cell_of
from multiref_compass.manifest.checks import select
from multiref_compass.manifest.outputs import SOUND_SUFFIXES, find_outputs
from multiref_compass.manifest.paths import Locate, resolve_path
from multiref_compass.manifest.patterns import WITH_SOUND, is_pattern, matches
from multiref_compass.manifest.prompt_lists import read_prompts
from multiref_compass.manifest.reader import infer_board, read_cell
from multiref_compass.manifest.sample import COLUMNS, Sample, as_list

_OF_A_MODEL = ("model_name", "seed", "video_path", "audio_path", "not_entered")
# A record may spread a list over fields that end in _1, _2 and so on.
# These are their prefixes, and what a prompt calls them.
_NUMBERED = {
    "reference_image_paths": ("(?:reference_)?image", "Image"),
    "reference_video_path": ("reference_video", "Video"),
    "reference_audio_path": ("(?:reference_)?audio", "Audio"),
}


def build_samples(
    index: Path,
    root: Path | None,
    folders: Mapping[str, Path],
    encoding: str = "",
    references: Path | None = None,
) -> list[Sample]:
    """One row for each record, model and seed. docs/manifest.md says how a clip is found.

    A model's missing video keeps its row, so that it counts against that model's coverage.
    """
    index = index.absolute()
    if root is None:  # the data set keeps its index in data/, and its paths start above that
        root = index.parent.parent if index.parent.name == "data" else index.parent
    prompts, texts = _prompts(index, root.absolute(), encoding)
    videos = find_outputs(folders, texts)
    if references:
        rows = (row for found in videos.values() for rows in found.values() for row in rows)
        generated = {Path(row["video_path"]) for row in rows if row.get("video_path")}
        prompts = _with_references(prompts, texts, references, generated)
    samples: list[Sample] = []
    for sample_id, prompt in prompts.items():
        for model, found in videos.items():
            for files in found[sample_id]:
                row = {"model_name": model, "row": len(samples) + 2, **files}
                samples.append(prompt.model_copy(update=row))
    return samples


def on_boards(samples: list[Sample], boards: Sequence[str]) -> list[Sample]:
    """Each board takes the ids that start with its name. The longest name that fits wins."""
    by_length, placed = sorted(boards, key=len, reverse=True), []
    for sample in samples:
        board = next(filter(sample.sample_id.startswith, by_length), sample.board)
        placed.append(sample.model_copy(update={"board": board}))
    if empty := set(boards) - {sample.board for sample in placed}:
        raise InputError(f"--board {min(empty)}: no sample_id starts with that")
    return placed


def with_entries(samples: list[Sample], absent: Sequence[str], mute: Sequence[str]) -> list[Sample]:
    """`absent` has MODEL=BOARD for each board that a model is not entered on."""
    marks = {s.identity: "sound" for name in mute for s in select(samples, "model_name", [name])}
    for model, equals, board in (text.rpartition("=") for text in absent):
        if not equals:
            raise InputError(f"--not-entered {board}: write MODEL=BOARD")
        rows = select(select(samples, "model_name", [model]), "board", [board])
        marks |= {sample.identity: "all" for sample in rows}
    return [s.model_copy(update={"not_entered": marks.get(s.identity, "")}) for s in samples]


def with_sound_given(samples: list[Sample], boards: Sequence[str]) -> list[Sample]:
    for sample in select(samples, "board", boards) if boards else ():
        if len(as_list(sample.reference_audio_path)) != 1:
            raise InputError(f"--sound-given: {sample.sample_id} has no single reference sound")
    given = {"sound_given": True}
    return [s.model_copy(update=given) if s.board in boards else s for s in samples]


def model_folders(given: Sequence[str]) -> dict[str, Path]:
    """Each is MODEL=DIR, or a folder that is named after its model."""
    folders: dict[str, Path] = {}
    for text in given:
        name, equals, folder = text.partition("=")
        if not equals or Path(text).is_dir():
            name, folder = _model_of(Path(text)), text
        if name in folders:
            raise InputError(f"two folders are for the model '{name}'; name each as MODEL=DIR")
        folders[name] = Path(folder)
    return folders


def _model_of(place: Path) -> str:
    """For a pattern, that is the last folder before its fields, unless it names its models."""
    if "{model}" in str(place):
        return str(place)
    while is_pattern(place):
        place = place.parent
    return place.absolute().name


def _prompts(index: Path, root: Path, encoding: str) -> tuple[dict[str, Sample], dict[str, str]]:
    """The usable records, and the texts of all, since a clip's number counts every one."""
    prompts: dict[str, Sample] = {}
    texts: dict[str, str] = {}
    problems = []
    for row in read_prompts(index, encoding):
        texts[row.cells["sample_id"].strip()] = row.cells["prompt"]
        try:
            prompt = _prompt(row.cells, partial(resolve_path, root))
            if prompts.setdefault(prompt.sample_id, prompt) is not prompt:
                raise ValueError(f"the sample_id '{prompt.sample_id}' is repeated")
        except _Unnumbered as gap:
            warn(f"{index}: row {row.number} is left out: {gap}")
        except ValueError as error:
            problems.append(f"row {row.number}: {error}")
    refuse(index, problems or ([] if prompts else ["it has no usable records"]))
    return prompts, texts


def _with_references(
    prompts: dict[str, Sample], texts: Mapping[str, str], pattern: Path, generated: set[Path]
) -> dict[str, Sample]:
    """Pictures and sounds, in the order of their names. A record's own come before them.

    A file that is named like a clip beside it is that model's poster or sound, and no reference.
    """
    found = [match for match in matches(pattern, texts) if match.sample_id in prompts]
    endings = {mark + clip.suffix for clip in generated for mark in ("", WITH_SOUND)}
    found = [match for match in found if generated.isdisjoint(_namesakes(match.path, endings))]
    updated = dict(prompts)
    for path, sample_id, *_ in found:
        prompt, file = updated[sample_id], str(path.resolve())
        pictures, voices = prompt.reference_image_paths, as_list(prompt.reference_audio_path)
        change: dict[str, object] = {}
        if path.suffix.lower() in FRAME_SUFFIXES and file not in pictures:
            change["reference_image_paths"] = (*pictures, file)
        elif path.suffix.lower() in SOUND_SUFFIXES and file not in voices:
            change["reference_audio_path"] = (*voices, file) if voices else file
        updated[sample_id] = prompt.model_copy(update=change)
    if updated == prompts:
        raise InputError(f"--references {pattern} matches no further picture or sound")
    return updated


def _namesakes(path: Path, endings: set[str]) -> list[Path]:
    return [(path.parent / (path.stem + ending)).resolve() for ending in endings]


class _Unnumbered(Exception):
    """A record has a gap in its references that cannot be closed."""


def _prompt(record: dict[str, str], locate: Locate) -> Sample:
    """Takes every manifest column that the record has."""
    fields = {
        name: _read(name, record.get(name), locate) for name in COLUMNS if name not in _OF_A_MODEL
    }
    for name, (prefix, kind) in _NUMBERED.items():
        if paths := _numbered(record, prefix):
            numbered = _read(name, list(paths.values()), locate)
            if fields[name] and as_list(fields[name]) != as_list(numbered):
                raise ValueError(f"its {name} and its numbered fields name different files")
            fields[name] = numbered
            if list(paths) != list(range(1, len(paths) + 1)):
                _close_gap(fields, kind, list(paths))
    fields["board"] = fields["board"] or infer_board(fields["sample_id"])
    return Sample(model_name="", **fields)


def _read(name: str, value: Any, locate: Locate) -> Any:
    try:
        return read_cell(name, cell_of(value), locate)
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None


def _numbered(record: dict[str, str], prefix: str) -> dict[int, str]:
    """The paths by their numbers, in order."""
    paths: dict[int, str] = {}
    for name, path in record.items():
        found = re.fullmatch(rf"{prefix}_(\d+)", name)
        if found and path.strip() and paths.setdefault(int(found[1]), path) != path:
            raise ValueError(f"{name} and another field of that number name different files")
    return dict(sorted(paths.items()))


def _close_gap(fields: dict[str, Any], kind: str, numbers: list[int]) -> None:
    """A manifest counts references from 1, so each mention gets its file's new number."""
    has = f"it has only {', '.join(f'@{kind}{number}' for number in numbers)}"
    if fields["reference_json_path"] and kind != "Audio":
        raise _Unnumbered(f"{has}, and its reference_json_path cannot be renumbered")

    def renumbered(mention: re.Match[str]) -> str:
        if int(mention[2]) not in numbers:
            raise _Unnumbered(f"it names {mention[0]}, but {has}")
        return f"{mention[1]}{numbers.index(int(mention[2])) + 1}"

    renumber = partial(re.compile(rf"(@{kind} ?)(\d+)", re.IGNORECASE).sub, renumbered)
    for name in ("prompt", "chinese_prompt"):
        fields[name] = renumber(fields[name])
    for line in fields["spoken_lines"] or ():
        line.update({key: renumber(text) for key, text in line.items()})
