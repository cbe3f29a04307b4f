"""The prompts that a set of ratings was drawn from, which are all that it can speak of."""

from collections import defaultdict

import numpy as np

from multiref_compass.rating.label_files import Label
from multiref_compass.runs.grid import MetricScores, Scores
from multiref_compass.runs.rating_keys import RatingKey
from multiref_compass.stats.values import Mask


def by_population(
    ratings: list[Label], scores: Scores, metric: MetricScores
) -> list[tuple[Mask, list[Label]]]:
    """Each is models by prompts. Draws from unlike populations make no random sample together."""
    by_page: dict[str, list[Label]] = defaultdict(list)
    for label in ratings:
        by_page[label.key].append(label)
    scored = np.isfinite(metric.score)
    found: dict[bytes, tuple[Mask, list[Label]]] = {}
    for own in by_page.values():
        page = own[0].page
        population = scored & (_of_page(page, scores, scored) if page else _boards(own, scores))
        found.setdefault(population.tobytes(), (population, []))[1].extend(own)
    return list(found.values())


def _of_page(page: RatingKey, scores: Scores, scored: Mask) -> Mask:
    column = {prompt: place for place, prompt in enumerate(scores.prompts)}
    drawn_from = page.drawn_from
    if drawn_from is None:  # the key of an earlier release
        now = [name for name, p in scores.prompt_of.items() if scored[:, column[p]].any()]
        ids = now if page.was_drawn_from(now) else [clip.sample_id for clip in page.clips.values()]
        drawn_from = dict.fromkeys(scores.models, ids)
    population = np.zeros_like(scored)
    for model, name in enumerate(scores.models):
        known = scores.prompt_of.keys() & drawn_from.get(name, ())
        population[model, [column[scores.prompt_of[sample_id]] for sample_id in known]] = True
    return population


def _boards(ratings: list[Label], scores: Scores) -> Mask:
    """A user's own table says nothing of a board on which it has no rating."""
    board_of = dict(zip(scores.prompts, scores.boards, strict=True))
    rated = {(row[1], board_of[scores.prompt_of[row[0]]]) for x in ratings for row in x.rows}
    return np.array([[(m, board) in rated for board in scores.boards] for m in scores.models])
