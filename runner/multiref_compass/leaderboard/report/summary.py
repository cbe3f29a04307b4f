"""What the page needs as it opens. Every mean, interval and test in it is the standings' own."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from multiref_compass.leaderboard.lines import NO_RANKS, PROVISIONAL, WHY, lines
from multiref_compass.leaderboard.report.index import Index
from multiref_compass.leaderboard.report.parts import prompts_per_part
from multiref_compass.leaderboard.standings import Board, Standings
from multiref_compass.pages.media import Media
from multiref_compass.runs.record import RunConfig

REASONS_SHOWN = 3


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
            {"name": name, "prompts": b.prompts, "lines": list(_lines(b, standings.models, media))}
            for name, b in boards.items()
        ],
        "seeds": index.seeds,
        "notes": {"rank_score": WHY, "provisional": PROVISIONAL, "no_ranks": NO_RANKS},
        "prompts": list(index.boards),
        "prompt_boards": list(index.boards.values()),
        "prompts_per_part": prompts_per_part(index),
        "causes": list(_causes(index, media)),
        "costs": list(index.costs.items()),
        "config": media.shown(config.model_dump(mode="json")) if config else None,
    }


def _lines(board: Board, models: tuple[str, ...], media: Media) -> Iterator[dict[str, Any]]:
    for line in lines(board):
        shown: dict[str, Any] = {
            "name": line.name,
            "is_group": line.is_group,
            "source": media.shown(line.source),
            "indicative": line.indicative,
            "coverage_differs": line.coverage_differs,
            "provisional": line.provisional,
            "rank_score_differs": line.rank_score_differs,
            "estimates": [line.models[model] for model in models],
        }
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
