"""What a row asks of the generator, and so which rows are of one prompt."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from metric_tools.storage.store import digest
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import COLUMNS, IDENTITY, Sample, as_list, names_files

# The rest say whose clip a row is, or how it was made.
_OF_ONE_CLIP = (
    "board",
    "video_path",
    "audio_path",
    "fps",
    "rewritten_prompt",
    "duration",
    "not_entered",
)
ASKED = tuple(name for name in COLUMNS if name not in (*IDENTITY, *_OF_ONE_CLIP))
_REFERENCES = ("reference_image_paths", "reference_video_path", "reference_audio_path")
_KEY_LENGTH = 16


def question_of(sample: Sample) -> dict[str, Any]:
    """What the generator was asked for, and is judged against. Files count by their content."""
    question = sample.model_dump(include=set(ASKED)) | sample.extra | sample.file_sha256
    outputs = ("video_path", "audio_path", *sample.own)  # a depth map, say, is one clip's
    return {field: value for field, value in question.items() if field not in outputs}


def prompt_key(sample: Sample) -> str:
    """Equal for ids that are only seeds of one prompt. Empty for a row that asks for nothing."""
    text = sample.prompt.strip() or sample.chinese_prompt.strip()
    files = [_by_content(sample, field) for field in _REFERENCES]
    if not (text or any(files)):
        return ""
    return digest([sample.board, text, files, sample.spoken_lines, sample.extra])[:_KEY_LENGTH]


def unlike_prompts(samples: Iterable[Sample]) -> Iterator[str]:
    """A problem for each column in which the rows of one sample_id differ."""
    first: dict[str, Sample] = {}
    unlike: dict[str, dict[str, Sample]] = defaultdict(dict)
    digests = FileDigests()
    for sample in samples:
        other = first.setdefault(sample.sample_id, sample)
        for field in ASKED:
            if not _alike(field, getattr(sample, field), getattr(other, field), digests):
                unlike[field].setdefault(sample.sample_id, sample)
    for field, rows in unlike.items():
        name, sample = next(iter(rows.items()))
        more = f", as under {len(rows) - 1} more ids" * (len(rows) > 1)
        cure = ", and a text that was rewritten for one generator in the column rewritten_prompt"
        yield (
            f"rows {first[name].row} and {sample.row} share the sample_id '{name}' but differ in "
            f"{field}{more}; give all rows of an id the same{cure * field.endswith('prompt')}"
        )


def _by_content(sample: Sample, field: str) -> list[str]:
    """A file that was not hashed is known by its path."""
    hashes = dict(enumerate(sample.file_sha256.get(field, ())))
    return [hashes.get(place) or path for place, path in enumerate(as_list(sample.field(field)))]


def _alike(field: str, one: Any, other: Any, digests: FileDigests) -> bool:
    """Each generator's folder may hold its own copy of a reference."""
    if one == other:
        return True
    if names_files(field):
        one, other = ([digests.of(p) or p for p in as_list(paths)] for paths in (one, other))
    elif field.endswith("prompt"):
        one, other = one.strip(), other.strip()
    return bool(one == other)
