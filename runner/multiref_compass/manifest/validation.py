"""Checks a manifest as `evaluate` does, and also opens its files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from metric_tools import contract, media
from metric_tools.protocols.multiref.roles import declared_entities
from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.reader import read_manifest
from multiref_compass.manifest.sample import Sample


@dataclass(frozen=True)
class Validation:
    summary: str
    warnings: list[str]
    faults: list[str]  # each would give error rows


def validate(manifest: Path) -> Validation:
    samples = read_manifest(manifest)
    warnings = check_samples(samples, manifest)
    faults, opened = [], set()
    for sample in tqdm(samples, "opening files", leave=False, disable=None, delay=1):
        for what, open_file in _files(sample):
            if what not in opened:
                opened.add(what)
                try:
                    open_file()
                except contract.Unscored as fault:
                    faults.append(f"row {sample.row}: {fault.reason}")
    prompts, models = {s.sample_id for s in samples}, {s.model_name for s in samples}
    boards = ", ".join(sorted({s.board for s in samples} - {""})) or "none"
    summary = f"{len(samples)} rows: {len(prompts)} prompts, {len(models)} models; boards: {boards}"
    return Validation(summary, warnings, faults)


def _files(sample: Sample) -> Iterator[tuple[object, Callable[[], object]]]:
    generated = [sample.video_path] if Path(sample.video_path).is_file() else []
    for path in (*generated, *sample.reference_video_path):
        yield ("video", path), partial(media.Video, path)
    for path in sample.reference_image_paths:
        yield ("picture", path), partial(media.read_image, path)
    if path := sample.reference_audio_path:
        yield ("sound", path), partial(media.read_sound, path, generated=False)
    references = (sample.reference_image_paths, sample.reference_video_path)
    roles = partial(declared_entities, contract.Sample(**sample.model_dump()))
    yield (sample.reference_json_path, references), roles
