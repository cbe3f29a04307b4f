"""A row of the table of trust, and the intervals that its figures carry."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import mannwhitneyu


@dataclass(frozen=True)
class Row:
    metric: str
    backend: str  # a Markdown link to its page
    labels: str  # whose they are, how many, and whether they were held out of any fit
    figure: str  # with its 95% interval
    raters: str = ""  # how well they agree with each other; empty where the labels are facts


def auc(right, wrong):
    return mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))


def with_interval(statistic, groups, draws=2000):
    """Such as "0.98 (0.95 to 1.00)". `statistic` takes a list of groups, which are drawn whole.

    A group holds what is not independent, such as all the pairs of one speaker.
    """
    places = np.random.default_rng(0).integers(len(groups), size=(draws, len(groups)))
    drawn = [statistic([groups[place] for place in draw]) for draw in places]
    low, high = np.nanpercentile(drawn, [2.5, 97.5])
    return f"{statistic(groups):.2f} ({low:.2f} to {high:.2f})"
