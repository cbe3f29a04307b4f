"""How well local models agree with Gemini's recorded yes-or-no answers on VGIF's case clips.

Takes the names of models; with none, it measures the default.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.material import shared_folder
from multiref_compass.catalogue.programs import tool
from multiref_compass.runtimes.venv import VenvRuntime
from tests.workers import ROOT, fetch_weights, run_script

RESAMPLES = 2000


def pooled(clips: Sequence[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([c["yes"] for c in clips]), np.concatenate([c["recorded"] for c in clips])


def auc(clips: Sequence[dict[str, Any]]) -> float:
    """How often a recorded yes gets a higher probability than a recorded no; a tie is half."""
    yes, recorded = pooled(clips)
    return float(np.sign(yes[recorded, None] - yes[~recorded]).mean() + 1) / 2


def interval(values: np.ndarray) -> str:
    return "95% interval {:.2f} to {:.2f}".format(*np.percentile(values, [2.5, 97.5]))


def main() -> None:
    folder = shared_folder() / "data/vgif"
    script, first = ROOT / "benchmarks/inside/local_judge_answers.py", None
    for model in sys.argv[1:] or [tool("local_judge").spec.models["judge"]]:
        fetch_weights("local_judge", {"judge": model})
        clips = run_script(VenvRuntime(), "local_judge", script, folder, model, folders=[folder])
        # The answers about one clip are not independent, so whole clips are resampled.
        draws = np.random.default_rng(0).integers(len(clips), size=(RESAMPLES, len(clips)))
        resampled = np.array([auc([clips[n] for n in draw]) for draw in draws])
        yes, recorded = pooled(clips)
        print(
            f"{model}: AUC {auc(clips):.2f} ({interval(resampled)}) on {len(yes)} answers; "
            f"same answer {np.mean((yes >= 0.5) == recorded):.0%} "
            f"(always yes: {recorded.mean():.0%}); "
            f"{np.mean([clip['seconds'] for clip in clips]):.1f} CPU seconds a clip",
            flush=True,
        )
        if first is None:
            first = resampled
        else:
            print(f"  its AUC less the first model's: {interval(resampled - first)}")


if __name__ == "__main__":
    main()
