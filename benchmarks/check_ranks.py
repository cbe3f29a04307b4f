"""What errors, and seeds that were given ids of their own, do to ranks and paired tests.

A score is a prompt's level (deviation 0.6), a model's own, and noise of 0.4 a clip.
"""

from pathlib import Path

import numpy as np

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.leaderboard.standings import standings
from multiref_compass.runs.grid import Grid, MetricScores, Row, Source
from multiref_compass.runs.remarks import Noticed
from multiref_compass.stats.intervals import ranks
from multiref_compass.stats.rank_rule import rank_scores
from multiref_compass.stats.values import Outcome, owed_rows

RUNS = 1000


def drawn(random, means, prompts):
    """Models by prompts, with the hardest prompt first."""
    level = np.sort(random.normal(0, 0.6, prompts))
    noise = random.normal(0, 0.4, (len(means), prompts))
    return (np.array(means)[:, None] + level + noise).clip(1, 5)


def rows_of(score):
    """NaN is an error."""
    score = np.atleast_3d(score)
    return np.where(np.isnan(score), Outcome.ERROR, Outcome.SCORED).astype(np.int8), score


def ranked(score):
    outcome, score = rows_of(score)
    return np.array(ranks(rank_scores(outcome, score, owed_rows(outcome)).scores), float)


def with_errors(random, score, share):
    return np.where(random.random(score.shape) < share, np.nan, score)


def many_checkpoints(random, share, runs):
    """The share that has a rank, and by how many places a rank misses the one without errors."""
    tables = (drawn(random, np.linspace(2.5, 3.5, 200), 140) for _ in range(runs))
    moves = np.abs([ranked(with_errors(random, table, share)) - ranked(table) for table in tables])
    return np.isfinite(moves).mean(), np.nanmean(moves), np.nanmax(moves)


def lifted_by_errors(random, share, runs, prompts=100):
    """How often a model that is 0.3 worse, and fails on the hardest prompts, is first: by the
    rule, and by its mean."""
    first = []
    for _ in range(runs):
        score = drawn(random, [3.3, 3], prompts)
        score[1, : round(share * prompts)] = np.nan
        first.append([ranked(score)[1] == 1, np.nanmean(score[1]) > score[0].mean()])
    return np.mean(first, axis=0)


def told_apart(random, runs, share=0.0, ids=1, prompts=50):
    """How often any two of eight equal models are. Each prompt has `ids` sample ids."""
    cells = list(np.ndindex(8, prompts, ids))
    grid = Grid(Row(f"p{p}-{n}", str(m), "", "", "", f"prompt {p}") for m, p, n in cells)
    places = tuple(np.transpose([grid.places[f"p{p}-{n}", str(m), ""] for m, p, n in cells]))
    noticed, found = {model: Noticed() for model in grid.models}, 0
    for _ in range(runs):
        clips = drawn(random, [3] * 8, prompts)[..., None] + random.normal(
            0, 0.4, (8, prompts, ids)
        )
        score = np.full(grid.shape, np.nan)
        score[places] = with_errors(random, clips.clip(1, 5), share).ravel()
        versions = np.full(grid.shape, "", object)
        metric = MetricScores(MetricInfo(), *rows_of(score), score[..., 0], {}, noticed, versions)
        pairs = standings(grid.scores(Source(Path(), {}), {"m": metric})).overall.metrics["m"].pairs
        found += any(pair.distinct for pair in pairs.values())
    return found / runs


def main():
    random = np.random.default_rng(0)
    for share in (0.01, 0.03, 0.2):
        has_rank, usual, most = many_checkpoints(random, share, RUNS // 10)
        print(
            f"200 checkpoints, {share:.0%} errors: {has_rank:.2%} have a rank, which moves by "
            f"{usual:.1f} places on average and {most:.0f} at most"
        )
    for share in (0.1, 0.3, 0.45):
        by_rule, by_mean = lifted_by_errors(random, share, RUNS)
        print(f"Errors on the hardest {share:.0%}: first in {by_rule:.1%}; by mean {by_mean:.1%}")
    for share, ids in ((0, 1), (0.03, 1), (0.2, 1), (0, 8)):
        rate = told_apart(random, RUNS, share, ids)
        print(f"Equal models, {share:.0%} errors, {ids} ids a prompt: told apart in {rate:.1%}")


if __name__ == "__main__":
    main()
