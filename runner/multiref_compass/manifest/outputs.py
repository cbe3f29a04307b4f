"""Finds what a generator left in its folder for each sample_id, by name."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from metric_tools.contract import Unscored
from metric_tools.media import has_sound
from metric_tools.media.sequences import FRAME_SUFFIXES, is_animation
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.manifest.paths import composed
from multiref_compass.manifest.sources import VIDEO_SUFFIXES

SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".aiff")
WITH_SOUND = "-audio"  # ComfyUI's video node writes NAME.mp4, silent, and NAME-audio.mp4


def find_outputs(folder: Path, ids: Collection[str], model: str) -> dict[str, dict[str, str]]:
    """The `video_path`, and any `audio_path`, of each id that has a clip at any depth."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    named: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if not path.name.startswith("."):
            named[composed(path.name if path.is_dir() else path.stem)].append(path)
    names = {composed(sample_id): sample_id for sample_id in ids}
    found, problems = {}, []
    for name, sample_id in names.items():
        own = named.pop(name, [])
        twins = [] if name + WITH_SOUND in names else named.pop(name + WITH_SOUND, [])
        clips = _videos(twins) or _videos(own) or _sequences(own)
        sounds = [path for path in own + twins if path.suffix.lower() in SOUND_SUFFIXES]
        if not (clips and sounds and _is_silent(clips[0])):
            sounds = []
        problems += [" and ".join(map(str, same)) for same in (clips, sounds) if len(same) > 1]
        files = {"video_path": clips, "audio_path": sounds}
        found[sample_id] = {
            column: str(same[0].resolve()) for column, same in files.items() if same
        }
    refuse(folder, [f"{clash} have the same name; keep one" for clash in problems])
    if strays := [video for paths in named.values() for video in _videos(paths)]:
        warn(f"{model}: {len(strays)} videos match no sample_id, such as {strays[0]}")
    if beside := [row["audio_path"] for row in found.values() if "audio_path" in row]:
        warn(f"{model}: {len(beside)} silent clips get the sound beside them, such as {beside[0]}")
    return found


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
    except Unscored:  # it will be an error row
        return False
