"""Checks a manifest as `evaluate` does, and also opens its files."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from metric_tools import contract, media
from metric_tools.protocols.multiref.roles import declared_entities
from multiref_compass.errors import counted, refuse
from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.clip_parts import source_of, unknown_rates
from multiref_compass.manifest.reader import read_manifest
from multiref_compass.manifest.sample import Sample, as_list

LENGTH_SLACK = 0.5  # seconds by which sound and picture may differ without remark
RATE_SLACK = 0.05

_File = tuple[tuple[object, ...], Callable[[], object]]  # its kind and its name; what opens it


@dataclass(frozen=True)
class Validation:
    summary: str
    warnings: list[str]
    faults: list[str]  # each would give error rows


def validate(manifest: Path, encoding: str = "") -> Validation:
    samples = read_manifest(manifest, encoding)
    warnings = check_samples(samples, manifest)
    faults, opened, clip_faults = [], set(), []
    for sample in tqdm(samples, "opening files", leave=False, disable=None, delay=1):
        for what, open_file in _files(sample, warnings):
            if what not in opened:
                opened.add(what)
                try:
                    open_file()
                except contract.Unscored as fault:
                    faults.append(f"row {sample.row}: {fault.reason}")
                    clip_faults += [(sample, fault)] * (what[0] == "clip")
    refuse(manifest, unknown_rates(clip_faults))
    prompts, models = {s.sample_id for s in samples}, {s.model_name for s in samples}
    boards = ", ".join(sorted({s.board for s in samples} - {""})) or "none"
    seeds = max(Counter((s.sample_id, s.model_name) for s in samples).values())
    sizes = f"{counted(len(prompts), 'prompt')}, {counted(len(models), 'model')}"
    sizes += f", up to {seeds} seeds" * (seeds > 1)
    summary = f"{counted(len(samples), 'row')}: {sizes}; boards: {boards}"
    return Validation(summary, warnings, faults)


def _files(sample: Sample, warnings: list[str]) -> Iterator[_File]:
    if sample.video_path and Path(sample.video_path).exists():
        clip = "clip", sample.video_path, sample.audio_path, sample.fps
        yield clip, lambda: warnings.extend(f"row {sample.row}: {r}" for r in _open_clip(sample))
    for path in sample.reference_video_path:
        yield ("video", path), partial(media.Video, path)
    for path in sample.reference_image_paths:
        yield ("picture", path), partial(media.read_image, path)
    for path in as_list(sample.reference_audio_path):
        yield ("sound", path), partial(media.read_sound, path, generated=False)
    references = (sample.reference_image_paths, sample.reference_video_path)
    roles = partial(declared_entities, contract.Sample(**sample.model_dump()))
    yield ("roles", sample.reference_json_path, references), roles


def _open_clip(sample: Sample) -> Iterator[str]:
    """Gives remarks on parts that do not fit together."""
    source = source_of(sample)
    if source.is_video:
        video = media.Video(source.video_path)
        seconds, rate = video.duration, video.fps
    else:
        lengths = [length for _, length in source.shown()]
        seconds, rate = sum(lengths), 1 / min(lengths)
    if sample.fps and abs(rate / sample.fps - 1) > RATE_SLACK:
        yield f"fps is {sample.fps:g}, but the clip states {rate:.4g}, which is used"
    if source.audio_path:
        heard = len(media.read_sound(source.audio_path, generated=False)) / media.SAMPLE_RATE
        if abs(heard - seconds) > LENGTH_SLACK:
            yield f"the picture lasts {seconds:.1f} s, and the sound in audio_path {heard:.1f} s"
