"""What a readable manifest may still have wrong, and the choice of rows from it."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from metric_tools.media.sequences import DEFAULT_FPS
from multiref_compass.errors import InputError, did_you_mean, refuse, some
from multiref_compass.manifest.asking import unlike_prompts
from multiref_compass.manifest.clip_parts import lacks_frame_rate
from multiref_compass.manifest.sample import Sample, as_list, describe
from multiref_compass.manifest.seeds import seed_findings
from multiref_compass.manifest.spoken_lines import speech_findings

_MENTION = re.compile(r"@(Image|Video|Audio)(\d{1,3})")


class NoVideoError(InputError):
    """No row has a video, which mostly means a wrong folder."""


def check_samples(samples: Sequence[Sample], source: object) -> list[str]:
    """Returns warnings."""
    refuse(source, list(unlike_prompts(samples)))
    paths = {path for sample in samples for path in sample.files()}
    present = set(filter(os.path.isfile, paths))
    present.update(filter(os.path.isdir, {sample.video_path for sample in samples} - present))
    no_video = [sample for sample in samples if sample.video_path not in present]
    if len(no_video) == len(samples):
        raise NoVideoError(
            f"{source}: no video exists; row {samples[0].row} has the video_path "
            f"'{samples[0].video_path}'. Relative paths start at the manifest's folder"
        )
    lost = {p: s for s in samples[::-1] for p in s.files() if p not in (s.video_path, s.audio_path)}
    prompts = {sample.sample_id for sample in samples}
    covered: dict[str, set[str]] = defaultdict(set)
    for sample in samples:
        is_there = sample.video_path in present or sample.not_entered == "all"
        covered[sample.model_name].update([sample.sample_id] * is_there)
    findings = {
        "no video, so skipped": [
            f"row {s.row} ({s.video_path or describe(s.identity)})"
            for s in no_video
            if s.not_entered != "all"
        ],
        "the file in audio_path is missing, which is an error in every metric of the clip": [
            f"row {s.row} ({s.audio_path})"
            for s in samples
            if s.audio_path and s.audio_path not in present and s.video_path in present
        ],
        f"the frames state no rate, so {DEFAULT_FPS} a second is taken; give it in a column fps": [
            f"row {s.row}" for s in samples if lacks_frame_rate(s)
        ],
        "a reference file is missing, which is an error in the metrics that use it": [
            f"row {sample.row} ({path})" for path, sample in lost.items() if path not in present
        ],
        "the prompt is empty": [f"row {s.row}" for s in samples if not s.prompt.strip()],
        "the prompt names a reference that the row lacks": [
            f"row {s.row} ({name})" for s in samples for name in _unmet_mentions(s)
        ],
        f"coverage is unequal; of {len(prompts)} prompts, these models have videos for fewer": [
            f"{model} ({len(ids)})"
            for model, ids in covered.items()
            if len(ids) < len(prompts) and len(covered) > 1
        ],
        **seed_findings(samples),
        **speech_findings(samples),
    }
    return warnings_of(findings, source)


def warnings_of(findings: Mapping[str, list[str]], source: object) -> list[str]:
    return [f"{source}: {what}: {some(where, 8)}" for what, where in findings.items() if where]


def select(samples: list[Sample], field: str, wanted: Sequence[str]) -> list[Sample]:
    """The samples whose `field` is one of those wanted; all of them if none is named."""
    known = dict.fromkeys(getattr(sample, field) for sample in samples)
    for name in wanted:
        if name not in known:
            raise InputError(
                f"no row has the {field} '{name}'{did_you_mean(name, known)}; "
                f"the rows have: {some(filter(None, known), 8) or 'none'}"
            )
    return [sample for sample in samples if not wanted or getattr(sample, field) in wanted]


def shard(samples: list[Sample], index: int, count: int) -> list[Sample]:
    """Deals whole prompts to the shards 1..count, so that all models share each checklist."""
    ids = set(sorted({sample.sample_id for sample in samples})[index - 1 :: count])
    return [sample for sample in samples if sample.sample_id in ids]


def _unmet_mentions(sample: Sample) -> list[str]:
    given = {
        "Image": len(sample.reference_image_paths),
        "Video": len(sample.reference_video_path),
        "Audio": len(as_list(sample.reference_audio_path)),
    }
    mentions = dict.fromkeys(_MENTION.findall(sample.prompt))
    return [f"@{kind}{number}" for kind, number in mentions if int(number) > given[kind]]
