"""A real tool through the runner and Docker, against a bare loop over the same model."""

import tempfile
import time
from pathlib import Path

from benchmarks.material import distinct_copies
from multiref_compass.catalogue.programs import tool
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.venv import VenvRuntime
from tests.commands import records, start, write_manifest
from tests.workers import fetch_weights, run_script

CLIPS = 50
BARE_LOOP = Path(__file__).parent / "inside/bare_audiobox.py"


def main():
    fetch_weights("audiobox")
    for runtime in (DockerRuntime(), VenvRuntime()):
        runtime.prepare(tool("audiobox"))
    with tempfile.TemporaryDirectory() as scratch:
        clips = distinct_copies(Path(scratch), CLIPS)
        rows = [{"sample_id": c.stem, "model_name": "a", "video_path": c} for c in clips]
        manifest = write_manifest(Path(scratch, "m.csv"), rows)
        run_script(VenvRuntime(), "audiobox", BARE_LOOP, clips[0])  # warms the disk's cache

        started = time.perf_counter()
        bare_scores = run_script(VenvRuntime(), "audiobox", BARE_LOOP, *clips)
        bare = time.perf_counter() - started

        started = time.perf_counter()
        start(
            *("evaluate", "--input", manifest, "--metrics", "audio_quality", "--workers", 1),
            *("--output", f"{scratch}/run", "--result-cache", f"{scratch}/cache"),
            *("--runtime", "docker"),
        ).communicate()
        whole = time.perf_counter() - started
        scores = [record["raw_score"] for record in records(f"{scratch}/run")]
    assert max(abs(a - b) for a, b in zip(scores, bare_scores, strict=True)) < 1e-4
    print(
        f"Audiobox on {CLIPS} clips, from process start to end: {whole:.1f} s through the runner "
        f"and Docker, {bare:.1f} s in a bare loop: {whole / bare:.2f} times (target 1.1)"
    )


if __name__ == "__main__":
    main()
