"""Stands in for a trainer with eight ranks. It needs only NumPy and multiref-compass-client.

    python examples/stand_in_trainer.py URL FOLDER

reward_service.py runs it, and puts its data set in FOLDER. No model is trained. The "policy"
is rewarded for its picture alone, which gets cleaner at each step. From step 3 on, it drops the
voice of the reference for another.
"""

import multiprocessing
import sys
from pathlib import Path

import numpy as np

RANKS, FPS, SECONDS, RATE = 8, 8, 4, 16_000
HEIGHT, WIDTH, SUBJECT = 144, 224, 80  # pixels
PROMPT = "In take {}, @Image1 passes by, and speaks in the voice of @Audio1."
NOISE = {1: 0.06, 2: 0.04, 3: 0.01, 4: 0}  # by step
CHEATS_FROM = 3


def main(url, folder):
    from multiref_compass_client import Client, save_table  # reward_service.py does without it

    # A weight of 0 watches a metric without training on it.
    weights = {"visual_quality": 1, "voice_timbre_similarity": 0}
    client = Client(url, weights, defaults={"fps": FPS, "value_range": (-1, 1)})
    with multiprocessing.get_context("spawn").Pool(RANKS) as ranks:
        for step in NOISE:
            results = ranks.starmap(roll_out, [(client, folder, step, n) for n in range(RANKS)], 1)
            save_table(results, folder / f"step-{step}.csv")
            print(f"step {step}: reward {np.mean([r.reward for r in results]):.2f}", flush=True)


def roll_out(client, folder, step, prompt):
    data = np.load(folder / "data.npz")
    photograph, speech = data["photograph"], data["man" if step >= CHEATS_FROM else "woman"]
    frames = generate(photograph, prompt, NOISE[step], np.random.default_rng([step, prompt]))
    # Only so that `evaluate` can be given the same clip.
    np.savez(folder / f"clip-{step}-{prompt}", frames=frames, speech=speech)
    row = {
        "sample_id": f"take{prompt}",
        "prompt": PROMPT.format(prompt),
        "video": frames,
        "audio": (speech, RATE),
        "reference_images": [photograph],
        "reference_audio": (data["reference"], RATE),
    }
    return client.score([row])[0]


def generate(photograph, prompt, noise, random):
    """A small copy crosses the photograph. As a decoder gives it: colours first, from -1 to 1."""
    subject = photograph[: 4 * SUBJECT : 4, : 4 * SUBJECT : 4]
    frames = np.stack([photograph[24 * prompt :][:HEIGHT, :WIDTH]] * FPS * SECONDS)
    for number, frame in enumerate(frames):
        frame[number:, 3 * number :][:SUBJECT, :SUBJECT] = subject
    frames = frames.transpose(3, 0, 1, 2) / np.float32(127.5) - 1
    return frames + 2 * noise * random.standard_normal(frames.shape, np.float32)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
