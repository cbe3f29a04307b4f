"""Judge calls through the runner at a concurrency of 32, against a server that takes 1 s."""

import tempfile
from pathlib import Path

from benchmarks.material import MEDIA, distinct_copies
from multiref_compass.catalogue.metrics import catalogue
from tests.commands import start, write_manifest
from tests.judge_server import JudgeServer

CONCURRENCY, LATENCY = 32, 1.0
JUDGED = ",".join(name for name, metric in catalogue().metrics.items() if metric.judge)
ROW = {"model_name": "a", "reference_image_paths": MEDIA / "references/astronaut.jpg"}
PROMPT = '@Image1 says, "Test reply."'


def calls_alone(folder):
    """One clip under many prompts, so that it is decoded once."""
    row = ROW | {"video_path": distinct_copies(folder, 1)[0]}
    return "detail_binding", [row | {"sample_id": n, "prompt": f"Take {n}."} for n in range(480)]


def new_clips(folder):
    """Each clip is decoded and prepared for its calls, on the cores that also run the server."""
    clips = enumerate(distinct_copies(folder, 64))
    return JUDGED, [ROW | {"sample_id": n, "prompt": PROMPT, "video_path": c} for n, c in clips]


def measure(judge, workload):
    with tempfile.TemporaryDirectory() as scratch, JudgeServer(LATENCY, record=False) as server:
        metrics, rows = workload(Path(scratch))
        process = start(
            *("evaluate", "--input", write_manifest(Path(scratch, "m.csv"), rows)),
            *("--output", f"{scratch}/run", "--result-cache", f"{scratch}/cache"),
            *("--judge", judge, "--judge-hears", "--judge-base-url", server.url),
            *("--metrics", metrics, "--judge-concurrency", CONCURRENCY),
            *("--judge-price", "any=0,0"),
            variables={"GEMINI_API_KEY": "any", "OPENAI_API_KEY": "any"},
        )
        output = process.communicate()[0]
        assert process.returncode == 0, output
    times = [call.time for call in server.requests]
    share = len(times) * LATENCY / CONCURRENCY / (max(times) - min(times) + LATENCY)
    print(f"{judge}, {workload.__name__}: {len(times)} calls at {share:.0%} of ideal (target 80%)")


if __name__ == "__main__":
    for workload in (calls_alone, new_clips):
        for judge in ("gemini:any", "openai:any"):
            measure(judge, workload)
