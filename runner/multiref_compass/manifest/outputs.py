"""Finds a generator's clips: by sample_id in its folder, or as the command line names them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from natsort import natsorted

from metric_tools.contract import Code, Unscored
from metric_tools.media import has_sound
from metric_tools.media.sequences import FRAME_SUFFIXES, is_animation
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse, require_utf8
from multiref_compass.manifest.clip_parts import VIDEO_SUFFIXES
from multiref_compass.manifest.paths import composed
from multiref_compass.manifest.patterns import WITH_SOUND, is_pattern, matches, names_of
from multiref_compass.manifest.seeds import expected_seeds, split_seed

SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".aiff")
_BY_PATTERN = "--videos also takes a pattern, such as 'DIR/{id}_*.mp4' or 'DIR/{id}/{model}.mp4'"

Fields = dict[str, str]  # of a row of the manifest
Named = dict[str, list[Path]]  # by name, without the extension


def find_outputs(
    given: Mapping[str, Path], prompts: Mapping[str, str]
) -> dict[str, dict[str, list[Fields]]]:
    """By model and id, the rows: a `seed`, and the `video_path` and `audio_path` found.

    `given` has a folder or a pattern for each model, and `prompts` the text of each id.
    """
    outputs = {}
    for name, place in given.items():
        by_model = _by_pattern(place, prompts) if is_pattern(place) else {"": _in_folder(place)}
        for found, named in by_model.items():
            if (model := found or name) in outputs:
                raise InputError(f"two places are for the model '{model}'")
            outputs[model] = _rows(named, prompts, model, place)
    return outputs


def _in_folder(folder: Path) -> Named:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    named: Named = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if not path.name.startswith("."):
            named[composed(path.name if path.is_dir() else path.stem)].append(path)
    return named


def _by_pattern(pattern: Path, prompts: Mapping[str, str]) -> dict[str, Named]:
    """By model: each file under the name that it would have in that model's own folder."""
    models: dict[str, Named] = defaultdict(lambda: defaultdict(list))
    for path, sample_id, model, seed in matches(pattern, prompts):
        name = composed(sample_id) + f"_seed{seed}" * bool(seed)
        models[model][name + WITH_SOUND * path.stem.endswith(WITH_SOUND)].append(path)
    with_clips = {
        model: named
        for model, named in models.items()
        if any(_videos(paths) or _sequences(paths) for paths in named.values())
    }
    if not with_clips:
        raise InputError(f"no clip matches {pattern}")
    return with_clips


def _rows(
    named: Named, prompts: Mapping[str, str], model: str, folder: Path
) -> dict[str, list[Fields]]:
    names = names_of(prompts)
    found: dict[str, dict[str, Fields]] = {sample_id: {} for sample_id in prompts}
    problems: list[str] = []
    for name, sample_id in names.items():
        files = _take(named, name, names, problems)
        if files and (first := found[sample_id].setdefault("", files)) is not files:
            problems.append(f"{first['video_path']} and {files['video_path']} have one prompt")
    for name in dict.fromkeys(name.removesuffix(WITH_SOUND) for name in named):
        prompt, seed = split_seed(name, names) or ("", "")
        if not seed or "" in (seeds := found[names[prompt]]):
            continue  # beside ID.mp4, ID-1.mp4 may be a second try or a part of it
        files = _take(named, name, names, problems)
        if files and (first := seeds.setdefault(seed, files)) is not files:
            problems.append(f"{first['video_path']} and {files['video_path']} have one seed")
    refuse(folder, [f"{problem}; keep one" for problem in problems])
    if strays := [video for paths in named.values() for video in _videos(paths)]:
        warn(
            f"{model}: {len(strays)} videos match no sample_id, such as {strays[0]}; {_BY_PATTERN}"
        )
    clips = [files for seeds in found.values() for files in seeds.values()]
    if beside := [files["audio_path"] for files in clips if "audio_path" in files]:
        warn(f"{model}: {len(beside)} silent clips get the sound beside them, such as {beside[0]}")
    return {
        sample_id: [{"seed": seed, **found[sample_id].get(seed, {})} for seed in seeds]
        for sample_id, seeds in expected_seeds(found).items()
    }


def _take(named: Named, name: str, ids: Collection[str], problems: list[str]) -> Fields:
    """Removes the files of this name from `named`. Empty if none of them is a clip."""
    own = named.pop(name, [])
    twins = [] if name + WITH_SOUND in ids else named.pop(name + WITH_SOUND, [])
    clips = _videos(twins) or _videos(own) or _sequences(own)
    sounds = [path for path in own + twins if path.suffix.lower() in SOUND_SUFFIXES]
    if not (clips and sounds and _is_silent(clips[0])):
        sounds = []
    clashes = (" and ".join(map(str, same)) for same in (clips, sounds) if len(same) > 1)
    problems += [f"{clash} have the same name" for clash in clashes]
    files = {"video_path": clips, "audio_path": sounds}
    return {column: str(same[0].resolve()) for column, same in files.items() if same}


def _videos(paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()]


def _sequences(paths: list[Path]) -> list[Path]:
    """Beside a video, these are its preview or its frames."""
    animations = [path for path in paths if is_animation(str(path))]
    return animations or [
        path
        for path in paths
        if path.is_dir() and any(p.suffix.lower() in FRAME_SUFFIXES for p in path.iterdir())
    ]


def _is_silent(clip: Path) -> bool:
    try:
        return not (_videos([clip]) and has_sound(str(clip)))
    except Unscored as fault:
        if fault.code == Code.TOOL_FAILED:  # the manifest would lack the sound for good
            raise InputError(f"{clip.parent}: {fault.reason}") from None
        return False  # it will be an error row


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
