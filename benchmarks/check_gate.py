"""How often `compare` and `gate` give each verdict, and how many prompts `gate` uses.

The last lines resample one person's ratings of FETV's clips, with the true drop as the margin.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.material import shared_folder
from multiref_compass.gate.verdict import Rule, judge, judge_in_order
from tests.runner.gate.paired_draws import changed, dropped, shares, skipping

DRAWS = 1000


def show(name, draw, rule, rules=(judge, judge_in_order)):
    runs = [draw(random) for random in np.random.default_rng(0).spawn(DRAWS)]
    for decide in rules:
        found = [decide(pairs, rule) for pairs in runs]
        verdicts = ", ".join(f"{verdict} {share:.1%}" for verdict, share in shares(found).items())
        used = np.percentile([verdict.prompts for verdict in found], [50, 90, 100])
        command = "compare" if decide is judge else "gate"
        print(f"{name}, {command}: {verdicts}; prompts (median, 90%, most) {used}", flush=True)


def rare_falls(random, share, prompts, noise=0.0):
    return changed(np.where(random.random(prompts) < share, -4, random.normal(0, noise, prompts)))


def simulated():
    for drop in (0.9, 0.4, 0.2, 0):
        show(f"drop {drop}", lambda random, drop=drop: dropped(random, drop), Rule(0.2))
    for drop in (0.9, 0.4):
        name = f"drop {drop} in one of 14 metrics"
        show(name, lambda r, drop=drop: dropped(r, drop), Rule(0.2, 14), [judge_in_order])
    show("a drop of 0.2 in rare falls", lambda random: rare_falls(random, 0.05, 350), Rule(0.2))
    for share in (0.1, 0.3):
        show(f"skips 0.1, then {share}", lambda r, s=share: skipping(r, 0.1, s), Rule(0.2))
    for prompts in (30, 125):
        for test in ("bounded", "t"):
            name = f"a drop of 0.1 in rare falls, {prompts} tight prompts, {test}"
            rule = Rule(0.1, test=test)
            show(name, lambda r, n=prompts: rare_falls(r, 0.025, n, 0.05), rule, [judge])


def rated():
    table = pd.read_csv(shared_folder() / "data/ratings/fetv.csv")
    ratings = table.pivot_table(index="prompt", columns="model", values="align_h0").dropna()
    for worse, better in combinations(ratings.mean().sort_values().index, 2):
        differences = (ratings[worse] - ratings[better]).to_numpy()
        rule = Rule(-differences.mean())
        name = f"{worse} against {better}, margin {rule.margin:.3f}"
        show(name, lambda r, d=differences: changed(r.choice(d, 350)), rule, [judge_in_order])


if __name__ == "__main__":
    simulated()
    rated()
