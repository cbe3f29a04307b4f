"""How often `history` marks a drop in simulated trainings, and how often at the right place."""

import numpy as np

from multiref_compass.stats.trend import trend
from tests.runner.stats.test_trend import series

TRIALS, MARGIN = 1000, 0.1
# Checkpoints, prompts, and the loss of the last two fifths.
CASES = [(2, 10, 0), (5, 8, 0), (40, 10, 0), (5, 8, 0.5), (100, 8, 1), (20, 16, 0.5)]


def main():
    random = np.random.default_rng(0)
    print("| Checkpoints | Prompts | True drop | A drop is marked | At the right checkpoint |")
    print("|---|---|---|---|---|")
    for count, prompts, loss in CASES:
        start = count * 3 // 5
        means = [4] * start + [4 - loss] * (count - start)
        drops = [trend(series(random, means, prompts), MARGIN).drop for _ in range(TRIALS)]
        marked = 1 - drops.count(None) / TRIALS
        exact = f"{drops.count(start) / TRIALS:.1%}" if loss else ""
        print(f"| {count} | {prompts} | {loss or 'none'} | {marked:.1%} | {exact} |")


if __name__ == "__main__":
    main()
