"""Gives people's labels their places among a run's scores."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from multiref_compass.console import warn
from multiref_compass.errors import InputError
from multiref_compass.manifest.sample import Identity
from multiref_compass.rating.label_files import Label
from multiref_compass.runs.grid import MetricScores, Place, Scores
from multiref_compass.runs.rating_keys import RatingKey
from multiref_compass.stats.intervals import Floats
from multiref_compass.stats.values import Mask

ALL_SEEDS = -1  # the last place on the axis of seeds, for a label that names none


@dataclass(frozen=True)
class Labels:
    """What one metric is held against."""

    ratings: Floats  # as `blank_ratings`
    pairs: NDArray[np.intp]  # preferences by (winner, loser) by the parts of a Place


def blank_ratings(scores: Scores) -> Floats:
    """Models by prompts by seeds, with one more place for ALL_SEEDS. NaN is unrated."""
    seeds = 1 + max((seed for _, _, seed in scores.places.values()), default=0)
    return np.full((len(scores.models), len(scores.prompts), seeds + 1), np.nan)


def by_question(labels: list[Label], scores: Scores) -> dict[str, list[Label]]:
    """Those that are about this run, by their `metric`."""
    place_of, kept = locator(scores), []
    files: dict[Path, list[Label]] = defaultdict(list)
    for label in labels:
        files[label.path].append(label)
    for path, own in files.items():
        known = [
            all(map(place_of, label.rows))
            and (label.is_question or label.metric in {"", *scores.metrics})
            for label in own
        ]
        if not any(known):
            raise InputError(
                f"{path} has no label for a sample_id, model, seed and metric of this run"
            )
        if not all(known):
            warn(
                f"{path}: left out {known.count(False)} of {len(own)} rows, first row "
                f"{own[known.index(False)].number}, whose sample_id, model, seed or metric is not "
                "in the run"
            )
        kept += [label for label, is_known in zip(own, known, strict=True) if is_known]
    asked = (name for label in kept if label.page for name in label.page.questions)
    chosen: dict[str, list[Label]] = {name: [] for name in asked}  # in a page's order
    for label in kept:
        chosen.setdefault(label.metric, []).append(label)
    return {name: own for name, own in chosen.items() if own}


def placed(labels: list[Label], scores: Scores, unjudged: float = np.nan) -> Labels:
    """Several raters' ratings of one clip are averaged, and ties are left out.

    A clip that was shown, and that no rater could judge, has the rating `unjudged`.
    """
    place_of, pairs, fallback = locator(scores), [], blank_ratings(scores)
    totals, counts = np.zeros((2, *fallback.shape))
    for label in labels:
        places = list(map(place_of, label.rows))
        if label.is_choice:
            if abs(label.value) > 0:
                pairs.append(places if label.value > 0 else places[::-1])
        elif label.is_blank:
            fallback[places[0]] = unjudged
        else:
            totals[places[0]] += label.value
            counts[places[0]] += 1
    return Labels(np.divide(totals, counts, out=fallback, where=counts > 0), _pairs(pairs))


def as_ratings(other: Scores, scores: Scores) -> dict[str, Labels]:
    """Another run's scores, moved to this run's places."""
    shared = [(place, other.places[r]) for r, place in scores.places.items() if r in other.places]
    here, there = _pairs(shared).transpose(1, 2, 0)
    labels = {}
    for name in filter(other.metrics.__contains__, scores.metrics):
        ratings = blank_ratings(scores)
        ratings[tuple(here)] = other.metrics[name].row_score[tuple(there)]
        labels[name] = Labels(ratings, _pairs([]))
    return labels


def _pairs(places: object) -> NDArray[np.intp]:
    return np.array(places, np.intp).reshape(-1, 2, 3)


def locator(scores: Scores) -> Callable[[Identity], Place | None]:
    columns = {name: place for place, name in enumerate(scores.prompts)}
    prompts = {name: columns[prompt] for name, prompt in scores.prompt_of.items()}
    models = {name: place for place, name in enumerate(scores.models)}
    seeded = {(prompt, model) for prompt, model, seed in scores.places if seed}

    def place_of(row: Identity) -> Place | None:
        prompt, model, seed = row
        if seed and (prompt, model) in seeded:
            return scores.places.get(row)
        if (prompt, model) not in seeded and (prompt, model, "") in scores.places:
            return scores.places[prompt, model, ""]  # its id may be one seed of a prompt
        known = prompt in prompts and model in models
        return (models[model], prompts[prompt], ALL_SEEDS) if known else None

    return place_of


def by_population(
    ratings: list[Label], scores: Scores, metric: MetricScores
) -> list[tuple[Mask, list[Label]]]:
    """The prompts that ratings were drawn from, which are all that they can speak of.

    Each is models by prompts. Draws from unlike populations make no random sample together.
    """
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
