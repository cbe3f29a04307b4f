"""The manifest's column `spoken_lines`, and what a user is told of each row's lines."""

import re
from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter, ValidationError

from metric_tools import contract
from metric_tools.protocols.multiref.checklist import SpokenLine
from metric_tools.protocols.multiref.dialogue import wanted_lines
from multiref_compass.manifest.sample import Sample

_LINES = TypeAdapter(list[contract.StatedLine])
_REFERENCE = re.compile(r"@(image|video) ?(\d{1,3})", re.IGNORECASE)


def read_spoken_lines(cell: str) -> list[dict[str, str]]:
    try:
        return [line.model_dump() for line in _LINES.validate_json(cell)]
    except ValidationError:
        example = '["Hello."] or [{"speaker": "@Image1", "text": "Hello."}]'
        raise ValueError(f"is not a JSON list like {example}: {cell[:80]}") from None


def speech_findings(samples: Sequence[Sample]) -> dict[str, list[str]]:
    """Each warning, with the rows or the ids that it is about."""
    return {
        "has_speech is true but no spoken line is found, so the words and their speaker may go "
        "unscored; give the lines in a column spoken_lines": [
            f"row {s.row}" for s in samples if s.has_speech and not _lines(s)
        ],
        "has_speech is false, so spoken_lines is ignored": [
            f"row {s.row}" for s in samples if s.has_speech is False and s.spoken_lines
        ],
        "spoken_lines names a speaker that the row has no reference for": [
            f"row {s.row} ({speaker})" for s in samples for speaker in _unmet_speakers(s)
        ],
    }


def show_lines(samples: Sequence[Sample]) -> Iterator[str]:
    """Each prompt once, unless its rows differ."""
    shown = set()
    for sample in samples:
        lines = tuple(_lines(sample))
        if (sample.sample_id, lines) not in shown:
            shown.add((sample.sample_id, lines))
            count = {0: "no line", 1: "1 line"}.get(len(lines), f"{len(lines)} lines")
            yield f"{sample.sample_id} (row {sample.row}): {count}{_source(sample)}"
            for line in lines:
                yield f"  {line.speaker or 'unknown'}: {' '.join(line.text.split())}"


def _source(sample: Sample) -> str:
    if sample.has_speech is False:
        return ", since has_speech is false"
    return " in the prompt" if sample.spoken_lines is None else " in spoken_lines"


def _lines(sample: Sample) -> list[SpokenLine]:
    fields = sample.model_dump(include={"prompt", "has_speech", "spoken_lines"})
    return wanted_lines(contract.Sample(**fields))


def _unmet_speakers(sample: Sample) -> Iterator[str]:
    given = {"image": sample.reference_image_paths, "video": sample.reference_video_path}
    for speaker in dict.fromkeys(line["speaker"] for line in sample.spoken_lines or []):
        named = _REFERENCE.fullmatch(speaker)
        if named and not 0 < int(named[2]) <= len(given[named[1].lower()]):
            yield speaker
