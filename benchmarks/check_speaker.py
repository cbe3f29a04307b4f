"""How well GE2E tells the speakers of data/speakers apart, and the thresholds that follow."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.material import shared_folder
from metric_tools.speaker import rule
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.speaker.pairs import auc, pair_cosines


def equal_error_cosine(same: NDArray[np.float64], other: NDArray[np.float64]) -> float:
    """Where false rejections and false acceptances are closest to equally likely."""
    candidates = np.arange(0, 1, 0.001)[:, None]
    gap = np.abs((same < candidates).mean(axis=1) - (other >= candidates).mean(axis=1))
    return float(np.median(candidates[gap == gap.min()]))


def main() -> None:
    data = shared_folder() / "data"
    same, other = pair_cosines(VenvRuntime(), data, rule.GE2E)
    print(f"AUC {auc(same, other):.4f} (target 0.98)")
    for name, cosines in (("one speaker", same), ("two speakers", other)):
        levels = np.bincount([rule.level(cosine, rule.GE2E) for cosine in cosines], minlength=6)
        print(
            f"{len(cosines)} pairs by {name}: mean {cosines.mean():.3f}, "
            f"from {cosines.min():.3f} to {cosines.max():.3f}; at levels 1-5: {levels[1:]}"
        )
    accepted = equal_error_cosine(same, other)
    derived = np.linspace(other.mean(), accepted, 5)[1:]
    print(f"equal-error cosine {accepted:.3f}")
    print(f"thresholds: derived {derived.round(2)}, in use {rule.THRESHOLDS[rule.GE2E]}")


if __name__ == "__main__":
    main()
