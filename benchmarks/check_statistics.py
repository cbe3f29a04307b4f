"""How often the intervals and tests are wrong on real shapes of scores, and how wide they are.

Each model's scores stand for a population, from which prompts are drawn with replacement. Run
folders given as arguments add their metrics to the tables of data/ratings.
"""

import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.material import shared_folder
from multiref_compass.runs.reader import load_scores
from multiref_compass.stats.intervals import (
    ALPHA,
    holm,
    mean_intervals,
    paired_p_values,
    rank_correlation,
    t_interval,
)
from multiref_compass.stats.paired_tests import pair_tests

DRAWS = 1000
SIZES = (30, 100, 350)


def rated(data):
    """By source, tables of models by prompts on 1-5."""
    fetv = pd.read_csv(data / "ratings/fetv.csv")
    images = pd.read_csv(data / "ratings/imagenhub_gpt4o.csv")
    tables = defaultdict(list)

    def add(source, rows, prompt, scores):
        table = rows.assign(score=scores).pivot_table("score", "model", prompt).dropna(axis=1)
        tables[source].append(table.to_numpy())

    for aspect in ("static", "temporal", "align"):
        add("FETV, three raters", fetv, "prompt", fetv.filter(like=f"{aspect}_h").mean(axis=1))
    add("FETV, CLIP", fetv, "prompt", 1 + 4 * fetv.CLIP)
    for _, task in images.groupby("task"):
        add("ImagenHub, raters", task, "uid", 1 + 4 * task.human_sc_mean)
        add("ImagenHub, GPT-4o", task, "uid", 1 + 4 * task.gpt4o_sc_min)
    return tables


def coverage(population, prompts, random):
    """Of the bounded interval and of t, and the ratio of their mean widths."""
    draws = random.choice(population, (DRAWS, prompts))
    both = mean_intervals(draws[:, None], 1, 5), map(t_interval, draws)
    low, high = np.array([[(i.low, i.high) for i in found] for found in both]).transpose(2, 0, 1)
    covered = ((low <= population.mean()) & (population.mean() <= high)).mean(axis=1)
    return *covered, (high - low)[0].mean() / (high - low)[1].mean()


def false_differences(population, prompts, random):
    """The share of runs in which any two of eight equal models are told apart."""
    runs, (first, second) = random.choice(population, (DRAWS, 8, prompts)), np.triu_indices(8, 1)
    return np.mean([holm(paired_p_values(run[first] - run[second])).min() < ALPHA for run in runs])


def false_leads(differences, prompts, random):
    """With the mean difference taken away, how often either model is said to have the higher."""
    draws = random.choice(differences - differences.mean(), (DRAWS, prompts)).clip(-4, 4)
    distinct = draws[paired_p_values(draws) < ALPHA]  # no other can be, and the rest is slow
    found = (pair_tests(["a", "b"], np.stack([d, 0 * d]))["a", "b"] for d in distinct)
    return sum(pair.lead_shown for pair in found) / DRAWS


def check(source, tables, random):
    models = [row[np.isfinite(row)] for table in tables for row in table]
    models = [row for row in models if len(set(row)) > 1]
    leads = [a - b for table in tables for a, b in combinations(table, 2)]
    leads = [lead[np.isfinite(lead)] for lead in leads if np.isfinite(lead).any()]
    spreads = [row.std() for row in models]
    print(f"{source}: {len(models)} models, deviation {min(spreads):.2f} to {max(spreads):.2f}")
    for size in SIZES:
        bounded, t, ratio = np.array([coverage(row, size, random) for row in models]).T
        differ = max(false_differences(row, size, random) for row in models)
        better = [false_leads(lead, size, random) for lead in leads]
        lead = f"; a false lead in {max(better):.1%}, of {len(leads)} pairs" if leads else ""
        print(
            f"  {size} prompts: worst coverage {bounded.min():.1%} (t {t.min():.1%}); "
            f"{ratio.min():.2f} to {ratio.max():.2f} times as wide as t; at worst, equal models "
            f"differ in {differ:.1%}{lead}",
            flush=True,
        )


def check_correlation(name, scores, ratings, random, prompts=30):
    truth = rank_correlation(scores, ratings)[0]
    draws = random.integers(scores.shape[1], size=(DRAWS // 2, prompts))
    found = [rank_correlation(scores[:, drawn], ratings[:, drawn])[1] for drawn in draws]
    covered = np.mean([interval.low <= truth <= interval.high for interval in found])
    print(f"Spearman, {name}: {truth:.2f}, covered in {covered:.1%} at {prompts} prompts")


def main(folders):
    random, sources = np.random.default_rng(0), rated(shared_folder() / "data")
    for folder in folders:
        sources |= {f"{folder}, {n}": [m.score] for n, m in load_scores(folder).metrics.items()}
    for source, tables in sources.items():
        check(source, tables, random)
    check_correlation("CLIP", sources["FETV, CLIP"][0], sources["FETV, three raters"][2], random)
    for pair in zip(sources["ImagenHub, GPT-4o"], sources["ImagenHub, raters"], strict=True):
        check_correlation("GPT-4o", *pair, random)


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
