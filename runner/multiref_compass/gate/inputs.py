"""What two sides' stored rows tell beyond their scores: equal clips, and unequal own columns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from metric_tools.storage.store import digest
from multiref_compass.errors import some
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.differences import SAME_PROMPTS, Difference

Samples = Sequence[Sample]  # one model's, with their files' hashes

_ASKED = "reference_"  # how the name of a user's column says that it is part of what was asked
_OF_A_CLIP = ("video_path", "audio_path", "fps", "duration", "not_entered")


def same_clips(old: Samples, new: Samples, prompt_of: Mapping[str, str]) -> bool:
    """Whether the candidate has the baseline's very clips on each of the baseline's prompts."""
    columns = *_OF_A_CLIP, *_shared_columns(old, new)

    def clips(samples: Samples) -> Counter[tuple[str, ...]]:
        paired = (sample for sample in samples if sample.sample_id in prompt_of)
        return Counter((prompt_of[s.sample_id], *(_cell(s, c) for c in columns)) for s in paired)

    # Equal paths prove nothing, since the files may have been overwritten.
    hashed = ["video_path" in s.file_sha256 for s in (*old, *new) if s.video_path]
    return bool(hashed) and all(hashed) and clips(old) == clips(new)


def other_references(old: Samples, new: Samples) -> Iterator[Difference]:
    for column, cause in _unequal_columns(old, new):
        if column.startswith(_ASKED):
            yield Difference("", cause, [SAME_PROMPTS])


def column_notes(old: Samples, new: Samples) -> Iterator[str]:
    """Nothing says whether any other column is asked, as a tolerance is, or made, like a mask."""
    for column, cause in _unequal_columns(old, new):
        if not column.startswith(_ASKED):
            yield f"The column {cause}. It is taken to describe the clip, and not what was asked."


def _unequal_columns(old: Samples, new: Samples) -> Iterator[tuple[str, str]]:
    for column in _shared_columns(old, new):
        was, now = _cells(old, column), _cells(new, column)
        if names := [repr(name) for name in was if name in now and now[name] - was[name]]:
            yield column, f"{column} differs for {some(names)}"


def _shared_columns(old: Samples, new: Samples) -> list[str]:
    """A run stores only the columns that its own metrics read."""
    return [column for column in old[0].own if column in new[0].own] if old and new else []


def _cells(samples: Samples, column: str) -> dict[str, set[str]]:
    """By sample id, of all its seeds."""
    found = defaultdict(set)
    for sample in samples:
        found[sample.sample_id].add(_cell(sample, column))
    return found


def _cell(sample: Sample, column: str) -> str:
    """A file counts by its content."""
    return digest(sample.file_sha256.get(column, sample.field(column)))
