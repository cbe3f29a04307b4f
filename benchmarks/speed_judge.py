"""Judge calls through the runner at a concurrency of 32, against a server that takes 1 s."""

import tempfile
from pathlib import Path

from benchmarks.copies import MEDIA, distinct_copies
from tests.commands import run, write_manifest
from tests.judge_server import JudgeServer

CONCURRENCY, LATENCY, CLIPS = 32, 1.0, 160
METRICS = "anatomical_consistency,detail_preservation,detail_binding,visual_event_sound_alignment"


def manifest(folder):
    row = {"model_name": "a", "reference_image_paths": MEDIA / "references/astronaut.jpg"}
    rows = [row | {"sample_id": c.stem, "video_path": c} for c in distinct_copies(folder, CLIPS)]
    return write_manifest(folder / "m.csv", rows)


def main():
    for judge in ("gemini:any", "openai:any"):
        with tempfile.TemporaryDirectory() as scratch, JudgeServer(LATENCY, record=False) as server:
            run(
                *("evaluate", "--input", manifest(Path(scratch)), "--metrics", METRICS),
                *("--output", f"{scratch}/run", "--result-cache", f"{scratch}/cache"),
                *("--judge", judge, "--judge-hears", "--judge-base-url", server.url),
                *("--judge-concurrency", CONCURRENCY),
                env={"GEMINI_API_KEY": "any", "OPENAI_API_KEY": "any"},
            )
        times = [call.time for call in server.requests]
        seconds = max(times) - min(times) + LATENCY
        share = len(times) * LATENCY / CONCURRENCY / seconds
        print(f"{judge}: {len(times)} calls at {share:.0%} of the ideal throughput (target 80%)")


if __name__ == "__main__":
    main()
