"""Judge calls through the runner at a concurrency of 32, against a server that takes 1 s."""

import tempfile
from pathlib import Path

from tests.commands import run, write_manifest
from tests.judge_server import JudgeServer
from tests.workers import ROOT

CONCURRENCY, LATENCY, CLIPS = 32, 1.0, 160
METRICS = "anatomical_consistency,detail_preservation,detail_binding,visual_event_sound_alignment"
MEDIA = ROOT / "examples/media"


def manifest(folder):
    clip = (MEDIA / "faithful/demo_board1_001.mp4").read_bytes()
    rows = []
    for number in range(CLIPS):
        # An MP4 may end with a "free" box, which makes each copy a new clip to the caches.
        (folder / f"{number}.mp4").write_bytes(clip + b"\0\0\0\x0cfree" + number.to_bytes(4))
        row = {"sample_id": number, "model_name": "a", "video_path": f"{number}.mp4"}
        rows.append(row | {"reference_image_paths": MEDIA / "references/astronaut.jpg"})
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
