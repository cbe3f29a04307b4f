"""The page's data: a summary that it needs as it opens, and parts that it parses when a view asks.

Every mean, interval and test in them is the standings' own.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

from pydantic_core import to_json

from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.leaderboard.lines import NO_RANKS, PROVISIONAL, WHY, lines
from multiref_compass.leaderboard.report.index import Index
from multiref_compass.leaderboard.standings import Board, Standings
from multiref_compass.manifest.sample import IDENTITY, Sample, as_list
from multiref_compass.pages.media import Media
from multiref_compass.runs.contents import SIDE_FOLDER
from multiref_compass.runs.record import RunConfig

REASONS_SHOWN = 3

PART_BYTES = 250_000  # a page of a list may need one part for each of its rows


def summary(
    standings: Standings, config: RunConfig | None, index: Index, media: Media
) -> dict[str, Any]:
    """Whatever is given for each model is a list in the order of `models`."""
    boards = {"": standings.overall} | standings.boards
    return {
        "models": standings.models,
        "metrics": [
            media.shown(metric.info.model_dump(mode="json"))
            | {"name": name, "shows_raw": metric.info.shows_raw}
            for name, metric in standings.overall.metrics.items()
        ],
        "boards": [
            {"name": name, "prompts": board.prompts, "absent": board.absent}
            | {"lines": list(_lines(board, standings.models, media))}
            for name, board in boards.items()
        ],
        "seeds": index.seeds,
        "side_folder": SIDE_FOLDER,
        "notes": {"rank_score": WHY, "provisional": PROVISIONAL, "no_ranks": NO_RANKS},
        "prompts": list(index.boards),
        "prompt_boards": list(index.boards.values()),
        "prompts_per_part": prompts_per_part(index),
        "causes": list(_causes(index, media)),
        "losses": [media.shown(losses.greatest()) for losses in index.losses.values()],
        "directions": [(key, way) for way, keys in catalogue().directions.items() for key in keys],
        "costs": list(index.costs.items()),
        "config": media.shown(config.model_dump(mode="json")) if config else None,
    }


def notes(standings: Standings, media: Media) -> dict[str, str]:
    """Each sentence, with the address of the rows that it is about. The run's own come first."""
    said = {" ".join(standings.caveats): ""}
    for name, remarks in standings.remarks.items():
        for remark, flag in remarks.items():
            said[remark] = f"#/samples?{urlencode({'metric': name, 'flag': flag})}"
    return {media.shown(sentence): address for sentence, address in said.items()}


def _lines(board: Board, models: tuple[str, ...], media: Media) -> Iterator[dict[str, Any]]:
    for line in lines(board):
        shown = vars(line) | {"rank_score_differs": line.rank_score_differs}
        shown["unranked"] = line.unranked
        shown["source"] = media.shown(line.source)
        shown["estimates"] = [line.models[model] for model in models]
        del shown["models"]
        if line.is_group:
            yield shown | {"members": board.groups[line.name].metrics}
            continue
        metric = board.metrics[line.name]
        yield shown | {
            "columns": metric.columns,
            "shared_prompts": metric.shared_prompts,
            "rank_prompts": metric.rank_prompts,
            "all_pairs": metric.has_all_pairs,
            "pairs": [
                vars(test) | {"verdict": test.verdict.name} for test in metric.pairs.values()
            ],
        }


def _causes(index: Index, media: Media) -> Iterator[dict[str, Any]]:
    """For each metric and cause, how many rows of each model have no score."""
    for name, table in index.tables.items():
        counts = [Counter[str]() for _ in index.models]
        for place, cell in enumerate(table.cells):
            if isinstance(cell, str):
                counts[place // index.seeds % len(counts)][cell] += 1
        for cause in sorted(set().union(*counts)):
            commonest = table.reasons[cause].most_common(REASONS_SHOWN)
            yield {
                "cause": cause,
                "metric": name,
                "rows": [count[cause] for count in counts],
                "reasons": [media.shown(reason) for reason, _ in commonest],
            }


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
        flags = list(table.flagged.items())
        yield Part(f"columns-{number}", encoded({"columns": columns, "flags": flags}))
    prompts, step = list(index.boards), prompts_per_part(index)
    for number, start in enumerate(range(0, len(prompts), step)):
        chosen = prompts[start : start + step]
        samples = map(Sample.model_validate_json, index.samples.of(chosen))
        rows = [_row(sample, media) | _opponent(sample, index) for sample in samples]
        records = b",".join(map(media.record, index.results.of(chosen)))
        yield Part(f"prompts-{number}", b'{"rows":%b,"records":[%b]}' % (encoded(rows), records))


def _opponent(sample: Sample, index: Index) -> dict[str, object]:
    """VideoAutoBench's. In any other run, columns of these names are the user's own."""
    if "autobench" not in index.tables:
        return {}
    return {name: sample.extra.get(name) for name in ("persona", "reference")}


def _row(sample: Sample, media: Media) -> dict[str, object]:
    references = {
        "Video": sample.reference_video_path,
        "Image": sample.reference_image_paths,
        "Audio": as_list(sample.reference_audio_path),
    }
    links = {"Video": media.clip, "Image": media.link, "Audio": media.link}
    video = sample.video_path
    return {
        **sample.model_dump(include={*IDENTITY, "prompt", "chinese_prompt", "rewritten_prompt"}),
        "clip": media.clip(video, sample.audio_path, sample.fps) if video else None,
        "references": [
            {"name": f"@{kind}{number}", "kind": kind, "file": links[kind](path)}
            for kind, paths in references.items()
            for number, path in enumerate(paths, 1)
        ],
    }
