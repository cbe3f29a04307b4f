"""The reward service against the bare models, and its memory and disk over many calls.

    python -m benchmarks.speed_service [--metrics NAME...] [--clips N] [--calls N]

Clips have 288x448 pixels and last 5 s, and are sent as MP4 and as raw arrays. A bare model is its
tool's function in a loop, on as many cores, and is handed the same clip as a file. The two sides
take turns, so that a busy machine slows both alike; CPU times are given too, since it moves them
less. A quick metric is the hard case. The long test has a tool that does nothing, and small limits.
"""

import argparse
import itertools
import json
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import psutil
import yaml
from PIL import Image

from benchmarks.material import MEDIA
from metric_tools.media import Video, read_sound
from metric_tools.media.encoding import encoded_rgb, encoded_sound, write_tracks
from multiref_compass import locations
from multiref_compass.catalogue.programs import tool
from multiref_compass.planning.pruning import size_of_folder
from multiref_compass.runtimes import Launch
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.service.raw_clips import with_arrays_saved
from multiref_compass.workers.capacity import usable_cores
from multiref_compass_client import Client
from tests.runner.service.services import started
from tests.workers import fetch_weights

TOOLS = {"visual_quality": "brisque", "clip_health": "brisque", "audio_quality": "audiobox"}
USUAL = ["visual_quality", "audio_quality"]
HEIGHT, WIDTH, FPS, SECONDS, RATE = 288, 448, 24, 5, 16_000
PROMPT = "An astronaut speaks."
CLIENTS, ROUNDS, LONE_CALLS = 8, 2, 5
LEAST_SHARE, FACTOR, ALLOWANCE = 0.9, 1.1, 0.05  # the targets; the last is in seconds
INSIDE = Path(__file__).parent / "inside"


class Clips:
    """One clip in two forms. Each copy differs in some bytes, so that no cache knows it."""

    def __init__(self, folder):
        source = str(MEDIA / "faithful/demo_board1_001.mp4")
        video, count = Video(source), FPS * SECONDS
        shown = video.frames([n * video.frame_count // count for n in range(count)])
        self._frames = np.stack([Image.fromarray(f).resize((WIDTH, HEIGHT)) for f in shown])
        self._sound = np.resize(read_sound(source), RATE * SECONDS)
        self._folder, self._numbers = folder, itertools.count()
        [row] = with_arrays_saved([self.row("arrays")], folder)
        self._files = {"arrays": row["video_path"], "MP4": folder / "clip.mp4"}
        picture = encoded_rgb(((f, 1 / FPS) for f in self._frames), "libx264", {}, "yuv420p")
        sound = encoded_sound(str(row["video_path"]), "aac", layout="mono")
        with self._files["MP4"].open("wb") as file:
            write_tracks(file, "mp4", [picture, sound])

    def row(self, form):
        number = next(self._numbers)
        if form == "MP4":  # it may end with a "free" box
            video = self._files[form].read_bytes() + b"\0\0\0\x0cfree" + number.to_bytes(4)
            return {"prompt": PROMPT, "video": video}
        sound = np.append(self._sound[:-1], np.float32(number * 1e-7))
        return {"prompt": PROMPT, "video": self._frames, "fps": FPS, "audio": (sound, RATE)}

    @contextmanager
    def files(self, form, count):
        source = self._files[form]
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            yield [shutil.copy(source, f"{folder}/{n}{source.suffix}") for n in range(count)]


class BareModels:
    """One tool after another, each on all cores."""

    def __init__(self, metrics, clips, folder, stack):
        tasks = {TOOLS[name]: [m for m in metrics if TOOLS[m] == TOOLS[name]] for name in metrics}
        self._tools = [BareTool(name, own, folder, stack) for name, own in tasks.items()]
        self._clips = clips

    def score(self, form, count):
        """The raw scores, the seconds, and the CPU seconds."""
        with self._clips.files(form, count) as files:
            began = time.perf_counter()
            answers = [answer for each in self._tools for answer in each.answers(files)]
            seconds = time.perf_counter() - began
        scores, cpu, _ = zip(*answers, strict=True)
        return scores, seconds, sum(cpu)


class BareTool:
    def __init__(self, name, tasks, folder, stack, most=CLIENTS):
        fetch_weights(name)
        runtime, program = VenvRuntime(), tool(name)
        runtime.prepare(program)
        threads = min(program.spec.threads, usable_cores())
        self._copies = min(most, usable_cores() // threads)
        self._free, self._log = SimpleQueue(), folder / f"{name}.log"
        script = (str(INSIDE / "timed_tasks.py"), name, PROMPT, *tasks)
        for _ in range(self._copies):
            options = {"threads": threads, "python_arguments": script}
            channel = runtime.start(Launch(program, self._log, locations.model_cache(), **options))
            stack.callback(channel.stop)
            self._free.put((channel, channel.lines()))

    def answers(self, files):
        with ThreadPoolExecutor(self._copies) as threads:
            return list(threads.map(self._one, files))

    def _one(self, file):
        channel, lines = worker = self._free.get()
        channel.write(f"{file}\n".encode())
        answer = next(lines, None)
        self._free.put(worker)
        return json.loads(answer or sys.exit(self._log.read_text()))


class Served:
    def __init__(self, metrics, clips, folder, stack):
        chosen = ("--profile", "lite", "--metrics", ",".join(metrics))
        chosen += ("--runtime", "venv", "--gpus", "none")
        process = stack.enter_context(started(*chosen, "--port", 0, "--result-cache", folder))
        self._clips, self._process = clips, psutil.Process(process.pid)
        self._client = Client(process.url, concurrency=CLIENTS)

    def score(self, form, count):
        rows, cpu = [self._clips.row(form) for _ in range(count)], self._cpu()
        began = time.perf_counter()
        scores = [result.raw_scores for result in self._client.score(rows)]
        return scores, time.perf_counter() - began, self._cpu() - cpu

    def _cpu(self):
        return sum(sum(process.cpu_times()[:4]) for process in family(self._process))


def family(process):
    return [process, *process.children(recursive=True)]


def in_turns(bare, served, form, count, turns):
    """For each side, the seconds and the CPU seconds of each turn."""
    times = {bare: [], served: []}
    for turn in range(turns):
        first = {}
        for side in (bare, served) if turn % 2 else (served, bare):
            scores, *took = side.score(form, count)
            for name, figure in (pair for each in scores for pair in each.items()):
                assert abs(figure - first.setdefault(name, figure)) < 1e-3, (first, scores)
            times[side].append(took)
    return np.array(times[bare]), np.array(times[served])


def compare(metrics, count, folder):
    clips = Clips(folder)
    with ExitStack() as stack:
        sides = [side(metrics, clips, folder, stack) for side in (BareModels, Served)]
        for side in sides:  # so that every worker has started
            side.score("MP4", min(2 * CLIENTS, 3 * usable_cores()))
        for form in ("MP4", "arrays"):
            bare, served = (t.sum(0) for t in in_turns(*sides, form, count, ROUNDS))
            share, cpu_share = bare / served
            print(
                f"{form}, {CLIENTS} clients: {ROUNDS * count / served[0]:.2f} clips a second, "
                f"{share:.0%} of the bare models' (target {LEAST_SHARE:.0%}); "
                f"{cpu_share:.0%} by CPU time",
                flush=True,
            )
            bare, served = (np.median(t, 0) for t in in_turns(*sides, form, 1, LONE_CALLS))
            bare, served, target = 1000 * bare, 1000 * served, 1000 * (FACTOR * bare + ALLOWANCE)
            print(
                f"{form}, a lone call: {served[0]:.0f} ms against {bare[0]:.0f} ms, "
                f"{served[0] / bare[0]:.2f} times (target {target[0]:.0f} ms); in CPU time, "
                f"{served[1]:.0f} ms against {bare[1]:.0f} ms (target {target[1]:.0f} ms)",
                flush=True,
            )


def endure(calls, folder):
    """Each call has new frames, and every tenth has sound and a new reference."""
    idle = {"command": [sys.executable, str(INSIDE / "idle_tool.py"), "idle"], "label": "Idle"}
    fields = {"fields": ["video_path", "reference_image_paths"], "owes_length": True}
    profile, root = folder / "idle.yaml", folder / "root"
    profile.write_text(yaml.safe_dump({"metrics": {"idle": fields}, "backends": {"idle": idle}}))
    flags = ("--profile", profile, "--metrics", "idle", "--runtime", "venv", "--port", 0)
    flags += ("--cache-limit", "8MB", "--max-body", "1MB")

    def row(number):
        frames = np.random.default_rng(number).integers(0, 256, (2, 16, 16, 3), np.uint8)
        picture = np.random.default_rng(number // 10).integers(0, 256, (8, 8, 3), np.uint8)
        sound = None if number % 10 else (np.zeros(RATE // 10, np.int16), RATE)
        return {"video": frames, "audio": sound, "reference_images": picture, "prompt": str(number)}

    with started(*flags, variables={"MULTIREF_COMPASS_CACHE_ROOT": str(root)}) as process:
        client = Client(process.url, concurrency=CLIENTS, defaults={"fps": 8, "duration": 1})
        service, marks = psutil.Process(process.pid), []
        for numbers in np.array_split(np.arange(calls), 20):
            client.score(map(row, numbers.tolist()))
            memory = sum(each.memory_info().rss for each in family(service))
            marks.append((memory / 1e6, size_of_folder(root).bytes / 1e6, service.num_fds()))
    early, late = np.median(marks[5:10], 0), np.median(marks[15:], 0)
    print(f"{calls:,} calls, the last quarter against the second:")
    for name, before, after in zip(
        ("memory, MB", "disk, MB", "open files"), early, late, strict=True
    ):
        print(f"  {name}: {after:.1f} against {before:.1f}, {after / before:.2f} times")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metrics", nargs="+", choices=TOOLS, default=USUAL)
    parser.add_argument("--clips", type=int, default=16, help="in each turn; 0 leaves this out")
    parser.add_argument("--calls", type=int, default=10_000, help="0 leaves the long test out")
    given = parser.parse_args()
    print(f"{given.metrics} on {usable_cores()} cores, at a load of {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        if given.clips:
            compare(given.metrics, given.clips, Path(folder))
        if given.calls:
            endure(given.calls, Path(folder))


if __name__ == "__main__":
    main()
