"""The data that the page parses only when a view needs it."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic_core import to_json

from multiref_compass.leaderboard.report.index import Index
from multiref_compass.manifest.sample import IDENTITY, Sample, as_list
from multiref_compass.pages.media import Media

PART_BYTES = 250_000  # a page of a list may need one part for each of its rows


class Part(NamedTuple):
    name: str
    json: bytes


def encoded(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")


def prompts_per_part(index: Index) -> int:
    return max(1, PART_BYTES * len(index.boards) // max(1, index.size))


def parts(index: Index, media: Media) -> Iterator[Part]:
    for number, table in enumerate(index.tables.values()):
        yield Part(f"scores-{number}", encoded(table.cells))
        columns = [(key, column.tolist()) for key, column in table.columns.items()]
        yield Part(f"columns-{number}", encoded(columns))
    prompts, step = list(index.boards), prompts_per_part(index)
    for number, start in enumerate(range(0, len(prompts), step)):
        chosen = prompts[start : start + step]
        rows = [_row(Sample.model_validate_json(line), media) for line in index.samples.of(chosen)]
        records = b",".join(map(media.record, index.results.of(chosen)))
        yield Part(f"prompts-{number}", b'{"rows":%b,"records":[%b]}' % (encoded(rows), records))


def _row(sample: Sample, media: Media) -> dict[str, object]:
    references = {
        "Video": sample.reference_video_path,
        "Image": sample.reference_image_paths,
        "Audio": as_list(sample.reference_audio_path),
    }
    links = {"Video": media.clip, "Image": media.link, "Audio": media.link}
    path = sample.video_path
    clip = media.clip(path, sample.audio_path, sample.fps) if path else None
    return {
        **sample.model_dump(include={*IDENTITY, "prompt", "chinese_prompt", "rewritten_prompt"}),
        "clip": clip,
        "references": [
            {"name": f"@{kind}{number}", "kind": kind, "file": links[kind](path)}
            for kind, paths in references.items()
            for number, path in enumerate(paths, 1)
        ],
    }
