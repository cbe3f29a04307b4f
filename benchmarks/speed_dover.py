"""DOVER++ against a float32 matrix product of equal FLOPs, and its worker's peak memory.

The weights are synthetic, which changes neither figure. Linux only.
"""

import re
import tempfile
from pathlib import Path

import psutil

from benchmarks.material import shared_folder
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.dover import synthetic
from tests.workers import run_script, serving

CLIP = "data/t2av/1-veo.mp4"  # 8 s, 1280x720
MAX_RATIO = 3
MAX_GB = 2


def peak_gb(venv, clip, models):
    """With two requests in flight, as the runner keeps a worker."""
    request = {"task": "visual_quality", "sample": {"video_path": str(clip)}}
    with serving(venv, "dover", [clip.parent], models) as ask:
        for number in "12":
            ask.worker.send(request | {"id": number, "options": {"device": "cpu"}})
        for _ in "12":
            response = ask.worker.receive(600)
            assert response.status == "scored", response.reason
        [worker] = (p for p in psutil.Process().children() if p.cmdline()[-1:] == ["dover"])
        status = Path(f"/proc/{worker.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 / 1e9


def main():
    shared, venv = shared_folder(), VenvRuntime()
    clip, script = shared / CLIP, Path(__file__).parent / "inside/dover_floor.py"
    with tempfile.TemporaryDirectory() as models:
        synthetic.install(venv, shared, models)
        times = run_script(venv, "dover", script, clip, model_cache=models)
        peak = peak_gb(venv, clip, models)
    for clock in ("wall", "cpu"):
        network, product = times["network"][clock], times["product"][clock]
        print(
            f"dover, {clock} time: network {network:.1f} s, matrix product of "
            f"{times['flops'] / 1e9:.0f} GFLOP {product:.1f} s: "
            f"{network / product:.2f} times (target: at most {MAX_RATIO})"
        )
    print(f"dover, worker's peak memory: {peak:.2f} GB (target: under {MAX_GB})")


if __name__ == "__main__":
    main()
