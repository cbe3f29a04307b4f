"""Prints a count with its exact (Clopper-Pearson) 95% interval."""

from scipy.stats import binomtest


def share(outcomes):
    count, total = int(sum(outcomes)), len(outcomes)
    low, high = binomtest(count, total).proportion_ci()
    return f"{count} of {total} ({low:.0%}-{high:.0%})"
