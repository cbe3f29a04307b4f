"""Scores five stand-in checkpoints through one scorer, and has `history` find the drop.

    .venv/bin/python examples/training_loop.py [FOLDER]

No model is trained. A "checkpoint" cuts nine clips from the demo and adds a little noise of its
own; the last two also blur the picture and add hiss.
"""

import itertools
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageFilter

import multiref_compass

SCENES = sorted(Path(__file__).with_name("media").glob("faithful/*.mp4"))
STARTS, SECONDS = (0, 1, 2), 2
FPS, SAMPLE_RATE = 8, 16000
DAMAGE = {500: 0, 1000: 0, 1500: 0, 2000: 1, 2500: 2}  # by step


def main(folder: Path) -> None:
    tables = []
    with multiref_compass.Scorer(
        profile="lite",
        metrics=["visual_quality", "audio_quality"],
        runtime="venv",
        result_cache=folder / "cache",
    ) as scorer:
        for step in DAMAGE:
            clips = generate(step, folder / f"step-{step}")
            started = time.perf_counter()
            table = scorer.score([{"video_path": clip} for clip in clips])
            figures = scorer.summary(table).rank_score
            shown = ", ".join(f"{name} {figure:.2f}" for name, figure in figures.items())
            print(f"step {step}: {shown} ({time.perf_counter() - started:.1f} s)", flush=True)
            tables.append(folder / f"step-{step}.csv")
            table.to_csv(tables[-1], index=False)
    command = [sys.executable, "-m", "multiref_compass", "history", *tables, "--output", folder]
    subprocess.run(command, check=True)


def generate(step: int, folder: Path) -> list[Path]:
    """Where a training script would sample its model, on the same prompts at every step."""
    folder.mkdir(parents=True, exist_ok=True)
    random, damage, clips = np.random.default_rng(step), DAMAGE[step], []
    for scene, start in itertools.product(SCENES, STARTS):
        pictures, sound = excerpt(scene, start)
        blurred = np.stack([p.filter(ImageFilter.GaussianBlur(1.5 * damage)) for p in pictures])
        frames = blurred + random.integers(-1, 2, blurred.shape, np.int16)
        sound = sound + random.normal(0, 0.0002 + 0.01 * damage, sound.shape)
        clips.append(folder / f"{scene.stem}_{start}s.mp4")
        save(clips[-1], frames.clip(0, 255).astype(np.uint8), sound.astype(np.float32))
    return clips


def excerpt(scene: Path, start: int) -> tuple[list[Image.Image], np.ndarray]:
    with av.open(scene) as clip:
        pictures = {}
        for frame in clip.decode(video=0):
            if start <= frame.time < start + SECONDS and int(frame.time * FPS) not in pictures:
                pictures[int(frame.time * FPS)] = frame.to_image()
    with av.open(scene) as clip:
        resampler = av.AudioResampler("fltp", "mono", SAMPLE_RATE)
        parts = [part for frame in clip.decode(audio=0) for part in resampler.resample(frame)]
    sound = np.concatenate([part.to_ndarray() for part in parts], axis=1)
    return list(pictures.values()), sound[:, start * SAMPLE_RATE : (start + SECONDS) * SAMPLE_RATE]


def save(path: Path, frames: np.ndarray, sound: np.ndarray) -> None:
    with av.open(path, "w") as clip:
        video = clip.add_stream("libx264", rate=FPS, options={"crf": "18", "preset": "veryfast"})
        video.height, video.width = frames.shape[1:3]
        audio = clip.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        for frame in frames:
            clip.mux(video.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        track = av.AudioFrame.from_ndarray(sound, format="fltp", layout="mono")
        track.sample_rate = SAMPLE_RATE
        clip.mux([*video.encode(), *audio.encode(track), *audio.encode()])


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "outputs/training"))
