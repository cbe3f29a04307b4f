"""Trains nothing, but does all the rest: a service, eight ranks, a crash, and a cheat.

    .venv/bin/python examples/reward_service.py [FOLDER] [PYTHON]

It runs stand_in_trainer.py in a fresh environment that has only numpy<2 and the client, and kills
the service after the first step. It then checks each score against `evaluate`, and has `history`
find where the cheating began. PYTHON is the trainer's, and must be 3.9 to 3.12 for that NumPy.
By default it is this one, or else a 3.12 that uv finds or downloads.
"""

import socket
import subprocess
import sys
import wave
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import pandas as pd
from PIL import Image
from stand_in_trainer import FPS, NOISE, PROMPT, RATE, SECONDS
from uv import find_uv_bin

import multiref_compass

HERE = Path(__file__).resolve().parent
PHOTOGRAPH = HERE / "media/references/astronaut.jpg"
SOUNDS = {
    "reference": HERE / "media/references/woman.wav",
    "woman": HERE / "media/faithful/demo_board1_001.mp4",  # other words, in the same voice
    "man": HERE / "media/references/man.wav",
}
COMMAND = [sys.executable, "-m", "multiref_compass"]
METRICS = ["visual_quality", "voice_timbre_similarity"]
TOLERANCE = 1e-6


def main(folder: Path, python: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sounds = {name: samples_of(path) for name, path in SOUNDS.items()}
    np.savez(folder / "data.npz", photograph=Image.open(PHOTOGRAPH).convert("RGB"), **sounds)
    script = [fresh_environment(folder / "env", python), HERE / "stand_in_trainer.py"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*script, f"http://127.0.0.1:{port}", folder]
    with running(command, stdout=subprocess.PIPE, text=True) as trainer:
        with service(folder, port) as first:
            print(trainer.stdout.readline() or sys.exit("the trainer failed"), end="")
            first.kill()
        print("The service was killed, and starts again.", flush=True)
        with service(folder, port):
            for line in trainer.stdout:
                print(line, end="", flush=True)
        if trainer.wait():
            sys.exit("the trainer failed")

    tables = {step: folder / f"step-{step}.csv" for step in NOISE}
    served = pd.concat(pd.read_csv(p).assign(model_name=f"step-{s}") for s, p in tables.items())
    difference = np.abs(served[METRICS].to_numpy() - evaluated(served, folder)).max()
    if not difference <= TOLERANCE:
        sys.exit(f"the service's scores differ from those of evaluate by up to {difference}")
    print(f"All {served[METRICS].size} scores are those of evaluate.\n", flush=True)
    history = ["history", *tables.values(), "--trained-on", "reward", "--output", folder]
    subprocess.run([*COMMAND, *history], check=True)


def samples_of(path: Path) -> np.ndarray:
    with av.open(path) as file:
        resampler = av.AudioResampler("s16", "mono", RATE)
        parts = [part for frame in file.decode(audio=0) for part in resampler.resample(frame)]
    return np.concatenate([part.to_ndarray()[0] for part in parts])[: SECONDS * RATE]


def fresh_environment(place: Path, python: str) -> Path:
    uv, client = [find_uv_bin(), "--quiet"], HERE.parent / "runner/client"
    subprocess.run([*uv, "venv", "--clear", "--python", python, place], check=True)
    install = ["pip", "install", "--python", place, "--reinstall", "numpy<2", client]
    subprocess.run([*uv, *install], check=True)
    return place / "bin/python"


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def service(folder: Path, port: int):
    chosen = ["--profile", "lite", "--metrics", ",".join(METRICS), "--runtime", "venv"]
    places = ["--port", str(port), "--result-cache", folder / "cache-of-the-service"]
    return running([*COMMAND, "serve", *chosen, *places])


def evaluated(served: pd.DataFrame, folder: Path) -> np.ndarray:
    """The same clips as frames and sound files, scored on a cache of their own."""
    rows, reference = [], saved(samples_of(SOUNDS["reference"]), folder / "reference.wav")
    for sample_id, model_name in zip(served.sample_id, served.model_name, strict=True):
        clip = folder / f"clip-{model_name.removeprefix('step-')}-{sample_id.removeprefix('take')}"
        arrays = np.load(f"{clip}.npz")
        clip.mkdir(exist_ok=True)
        levels = ((arrays["frames"] + 1) * 127.5).round().clip(0, 255).astype(np.uint8)
        for number, frame in enumerate(levels.transpose(1, 2, 3, 0)):
            Image.fromarray(frame).save(clip / f"{number}.bmp")
        prompt = PROMPT.format(sample_id.removeprefix("take"))
        rows.append(
            {"sample_id": sample_id, "model_name": model_name, "prompt": prompt, "fps": FPS}
            | {"video_path": clip, "audio_path": saved(arrays["speech"], clip / "speech.wav")}
            | {"reference_image_paths": PHOTOGRAPH, "reference_audio_path": reference}
        )
    options = {"profile": "lite", "metrics": METRICS, "runtime": "venv", "overwrite": True}
    run = multiref_compass.evaluate(
        pd.DataFrame(rows), folder / "run", result_cache=folder / "cache-of-evaluate", **options
    )
    names = ["sample_id", "model_name"]
    scores = run.per_sample.pivot(index=names, columns="metric_name", values="score")
    return served[names].join(scores, on=names)[METRICS].to_numpy(float)


def saved(samples: np.ndarray, path: Path) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


if __name__ == "__main__":
    place = Path(sys.argv[1] if len(sys.argv) > 1 else "outputs/rewards").resolve()
    usual = sys.executable if sys.version_info < (3, 13) else "3.12"
    main(place, sys.argv[2] if len(sys.argv) > 2 else usual)
