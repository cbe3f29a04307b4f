"""The runner's own cost: a task, a cached rerun, ten times the rows, and `--help`."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.files.digests import SETTLED_SECONDS
from tests.commands import COMMAND, config, write_manifest

TOOL = Path(__file__).parent / "inside/idle_tool.py"
MODELS = 8
PROMPT = '@Image1 walks through @Image2 and says, "Good morning." ' + "The camera follows. " * 25


def prepare(folder, prompts):
    """Returns the arguments of a run of all 14 metrics and their steps, with an idle tool."""
    rows = []
    for number in range(prompts):
        place = folder / "media" / str(number)
        place.mkdir(parents=True)
        for name in ("a.png", "b.png", "voice.wav", *(f"{m}.mp4" for m in range(MODELS))):
            (place / name).write_text(f"{number} {name}")
        row = {
            "sample_id": f"board{number % 3 + 1}_{number}",
            "prompt": f"{number}: {PROMPT}",
            "reference_image_paths": f"{place}/a.png;{place}/b.png",
            "reference_audio_path": place / "voice.wav",
        }
        rows += [row | {"model_name": m, "video_path": place / f"{m}.mp4"} for m in range(MODELS)]
    tasks = [*catalogue().metrics, *catalogue().steps]
    backends = {task: {"command": [sys.executable, "-S", str(TOOL), *tasks]} for task in tasks}
    (folder / "idle.yaml").write_text(yaml.safe_dump({"backends": backends}))
    time.sleep(SETTLED_SECONDS)
    return [
        *("evaluate", "--input", write_manifest(folder / "m.csv", rows), "--workers", "1"),
        *("--profile", folder / "idle.yaml", "--output", folder / "run"),
    ]


def timed(arguments, cache):
    """Seconds by the clock and of the processor, and the peak memory in GB."""
    variables = os.environ | {"MULTIREF_COMPASS_CACHE_ROOT": str(cache)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=variables, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"the run failed: {arguments}"
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def evict(folder):
    """Drops the files from the kernel's cache, as a day's wait would, whatever the run's size."""
    os.sync()
    for parent, _, names in os.walk(folder):
        for name in names:
            with Path(parent, name).open("rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(folder, prompts):
    arguments = prepare(folder, prompts)
    first, first_cpu, first_peak = timed(arguments, folder)
    tasks = config(folder / "run")["work"]["tasks_run"]
    evict(folder)
    cached, cached_cpu, cached_peak = timed(arguments, folder)
    assert config(folder / "run")["work"]["workers_started"] == 0
    print(
        f"{prompts * MODELS} rows x 14 metrics: first run {first:.1f} s, "
        f"{1000 * first / tasks:.2f} ms a task (target 2); cached rerun {cached:.1f} s; "
        f"peak {max(first_peak, cached_peak):.2f} GB",
        flush=True,
    )
    shutil.rmtree(folder)
    return np.array([first, cached, first_cpu, cached_cpu])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        seconds = statistics.median(timed(["--help"], scratch)[0] for _ in range(9))
        print(f"--help: {seconds:.2f} s (target 0.3)")
        small = measure(Path(scratch, "small"), 350)
        print("targets: a cached rerun of 2800 rows in 15 s; 28000 rows under 1 GB", flush=True)
        if "--small" not in sys.argv:
            large = measure(Path(scratch, "large"), 3500)
            # A machine's speed drifts over minutes, so a small run stands on each side of it.
            small = (small + measure(Path(scratch, "small"), 350)) / 2
            first, cached, first_cpu, cached_cpu = large / small
            print(f"ten times the rows: {first:.1f} times, cached {cached:.1f} times (target 11)")
            print(f"by processor time: {first_cpu:.1f} times, cached {cached_cpu:.1f} times")


if __name__ == "__main__":
    main()
