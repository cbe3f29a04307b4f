"""A warm scorer's call on one new clip, against the bare model on the same clip.

    python -m benchmarks.speed_scorer [RUNTIME]

The two take turns, and change places at each clip, so that a busy machine slows both alike.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import multiref_compass
from benchmarks.material import distinct_copies
from benchmarks.speed_service import PROMPT, BareTool

CLIPS, WARM_UP = 30, 2
FACTOR, ALLOWANCE = 1.1, 0.05  # the target, in times the bare model and in seconds


@contextmanager
def bare_model(folder):
    """It times itself, so the pipe to it does not count. It has a worker's threads."""

    def call(clip):
        [(raw_scores, _, seconds)] = tool.answers([clip])
        return raw_scores["audio_quality"], seconds

    with ExitStack() as stack:
        tool = BareTool("audiobox", ["audio_quality"], folder, stack, most=1)
        yield call


@contextmanager
def warm_scorer(cache, runtime):
    options = {"profile": "lite", "metrics": ["audio_quality"], "gpus": "none"}
    with multiref_compass.Scorer(**options, result_cache=cache, runtime=runtime) as scorer:

        def call(clip):
            started = time.perf_counter()
            table = scorer.score([{"video_path": clip, "prompt": PROMPT}])
            return table["audio_quality.raw_score"][0], time.perf_counter() - started

        yield call


def main(runtime="venv"):
    with (
        tempfile.TemporaryDirectory() as scratch,
        bare_model(Path(scratch)) as bare,
        warm_scorer(Path(scratch, "cache"), runtime) as warm,
    ):
        seconds = {bare: [], warm: []}
        for number, clip in enumerate(distinct_copies(Path(scratch), WARM_UP + CLIPS)):
            figures = []
            for side in (bare, warm) if number % 2 else (warm, bare):
                figure, took = side(clip)
                figures.append(figure)
                seconds[side].append(took)
            assert abs(figures[0] - figures[1]) < 1e-4, figures
        cached = statistics.median(warm(clip)[1] for _ in range(CLIPS))
    bare_call, warm_call = (statistics.median(seconds[side][WARM_UP:]) for side in (bare, warm))
    print(
        f"Audiobox under {runtime}, the median of {CLIPS} new clips: a warm call takes "
        f"{1000 * warm_call:.0f} ms, and the bare model {1000 * bare_call:.0f} ms: "
        f"{warm_call / bare_call:.2f} times (target {FACTOR} times and {1000 * ALLOWANCE:.0f} ms, "
        f"here {FACTOR + ALLOWANCE / bare_call:.2f}). The first call took "
        f"{seconds[warm][0]:.1f} s; a cached clip takes {1000 * cached:.0f} ms"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
