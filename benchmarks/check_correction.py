"""How often a corrected mean's interval holds the mean that people gave, on real ratings.

Each table of data/ratings stands for a population. A run of 350 prompts is drawn from it with
replacement, and all but a few of the ratings are hidden.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.material import shared_folder
from multiref_compass.stats.correction import Ratings, corrected_mean, corrections

PROMPTS = 350


class Population(NamedTuple):
    kind: str  # "means" or "differences"
    ratings: np.ndarray
    scores: np.ndarray
    scale: tuple[float, float]


class Found(NamedTuple):
    corrected: float  # the share of intervals that hold the mean
    with_t: float
    gain: float  # the squared error of the labels alone over that of the corrected mean


def populations(data):
    """UMT against alignment on FETV, and GPT-4o on each task of ImagenHub."""
    fetv = pd.read_csv(data / "ratings/fetv.csv").query("model != 'ground-truth'")
    images = pd.read_csv(data / "ratings/imagenhub_gpt4o.csv")
    images = images.assign(prompt=images.uid, y=images.human_sc_mean, x=images.gpt4o_sc_min)
    sources = [(fetv.assign(y=fetv.filter(like="align_h").mean(axis=1), x=fetv.UMT), 1, 5)]
    sources += [(task, 0, 1) for _, task in images.groupby("task")]
    for rows, low, high in sources:
        models = [own.set_index("prompt")[["y", "x"]] for _, own in rows.groupby("model")]
        for own in models:
            yield Population("means", *own.dropna().to_numpy().T, (low, high))
        for first, second in combinations(models, 2):
            both = (first - second).dropna().to_numpy().T
            yield Population("differences", *both, (low - high, high - low))


def coverage(population, rated, random, draws=4000):
    truth, held, errors = population.ratings.mean(), [], []
    for drawn in random.integers(len(population.ratings), size=(draws, PROMPTS)):
        ratings, scores = population.ratings[drawn[:rated]], population.scores[drawn]
        both = [
            corrected_mean(ratings, scores[:rated], scores[rated:], population.scale, test)
            for test in ("bounded", "t")
        ]
        held.append([found.interval.low <= truth <= found.interval.high for found in both])
        errors.append([ratings.mean() - truth, both[0].value - truth])
    alone, corrected = np.square(errors).mean(axis=0)
    return Found(*np.mean(held, axis=0), alone / corrected)


def coverage_with_gaps(population, random, rated=50, unjudged=10, draws=1000):
    """Where the raters cannot judge the worst clips."""
    truth, held = population.ratings.mean(), 0
    for drawn in random.integers(len(population.ratings), size=(draws, PROMPTS)):
        tables = np.full((3, 1, PROMPTS), np.nan)
        tables[:, 0, :rated] = population.ratings[drawn[:rated]]
        worst = np.argsort(tables[0, 0, :rated])[:unjudged]
        tables[:, 0, worst] = np.array([np.nan, *population.scale])[:, None]
        scores = population.scores[drawn][None]
        [found] = corrections(("m",), scores, Ratings(*tables), population.scale)
        held += found.corrected.interval.low <= truth <= found.corrected.interval.high
    return held / draws


def main():
    every, random = list(populations(shared_folder() / "data")), np.random.default_rng(0)
    print("rated, kind, cases, least coverage, least with --test t, gain: least, median, most")
    for rated in (20, 50, 100):
        for kind in ("means", "differences"):
            found = np.array([coverage(p, rated, random) for p in every if p.kind == kind])
            least = (f"{share:.1%}" for share in found[:, :2].min(axis=0))
            gains = np.quantile(found[:, 2], [0, 0.5, 1]).round(2)
            print(rated, kind, len(found), *least, *gains, sep=", ")
    least = min(coverage_with_gaps(p, random) for p in every if p.kind == "means")
    print(f"50 shown, of which the worst 10 cannot be judged: least coverage {least:.1%}")


if __name__ == "__main__":
    main()
