"""Makes lips.csv and media/lips/ from the demo's own files: `python examples/make_lips.py`.

A photograph is made to talk like a puppet: its jaw drops with the vowels of the demo's first line.
"""

import csv
from pathlib import Path

import av
import numpy as np
from PIL import Image

HERE = Path(__file__).parent
PHOTOGRAPH = "media/references/astronaut.jpg"
SOUND = "media/faithful/demo_board1_001.mp4"
PROMPT = '@Image1 says, "The weather is clear and the rocket is ready to fly tonight."'
FPS, RATE, SECONDS = 25, 16_000, 5
VOWELS = (500, 2000)  # hertz
# Generator -> how wide it opens the mouth, and by how many frames the lips run ahead of the sound.
GENERATORS = {"in_step": (1, 0), "sound_late": (1, 7), "still_mouth": (0, 0)}

# In pixels of the photograph.
LEFT, TOP, WIDTH, HEIGHT = 142, 20, 144, 224  # what is shown, at twice its size
MOUTH_X, CORNERS_Y, TEETH_Y, CHIN_Y = 213, 141, 150, 178
HALF_MOUTH, HALF_JAW, WIDEST = 20, 42, 8
FINE = 6  # the photograph is enlarged so much before it is bent
THROAT = (60, 20, 20)


def read_sound() -> np.ndarray:
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(HERE / SOUND)) as clip:
        parts = [part for frame in clip.decode(audio=0) for part in resampler.resample(frame)]
    return np.concatenate([part.to_ndarray()[0] for part in parts])[: SECONDS * RATE]


def openings(sound: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each frame. The mouth stays shut for the beeps before the line."""
    pieces = sound.reshape(SECONDS * FPS, -1)
    hertz = np.fft.rfftfreq(pieces.shape[1], 1 / RATE)
    power = np.abs(np.fft.rfft(pieces * np.hanning(pieces.shape[1]))) ** 2
    level = power[:, (hertz > VOWELS[0]) & (hertz < VOWELS[1])].sum(axis=1) ** 0.25
    level[: round(0.7 * FPS)] = 0
    return np.convolve(level / level.max(), [0.25, 0.5, 0.25], "same")


def picture(fine: np.ndarray, opening: float) -> np.ndarray:
    y, x = np.mgrid[TOP : TOP + HEIGHT : 0.5, LEFT : LEFT + WIDTH : 0.5]
    lip = np.clip(1 - ((x - MOUTH_X) / HALF_MOUTH) ** 2, 0, 1)
    jaw = np.clip(1 - ((x - MOUTH_X) / HALF_JAW) ** 2, 0, 1)
    below = y - (CORNERS_Y + (TEETH_Y - CORNERS_Y) * lip)
    to_chin = np.clip(below / (CHIN_Y - TEETH_Y), 0, 1)
    down_the_neck = np.clip((y - CHIN_Y - WIDEST) / 25, 0, 1)
    drop = opening * WIDEST * (lip + (jaw - lip) * to_chin) * (1 - down_the_neck) * (below > 0)
    pixels = fine[((y - drop) * FINE).astype(int), (x * FINE).astype(int)]
    inside = (np.clip(below, 0, 1) * np.clip(drop - below, 0, 1))[..., None]
    return (pixels * (1 - inside) + inside * THROAT).astype(np.uint8)


def write_clip(path: Path, fine: np.ndarray, mouth: np.ndarray, sound: np.ndarray) -> None:
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        video = container.add_stream("libx264", FPS, {"crf": "20"})
        video.width, video.height = 2 * WIDTH, 2 * HEIGHT
        track = container.add_stream("aac", RATE, layout="mono", bit_rate=48_000)
        samples = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        samples.sample_rate, samples.pts = RATE, 0
        container.mux(track.encode(samples) + track.encode())
        for opening in mouth:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture(fine, opening), "rgb24")))
        container.mux(video.encode())


def main() -> None:
    with Image.open(HERE / PHOTOGRAPH) as photo:
        fine = np.array(photo.resize((photo.width * FINE, photo.height * FINE)))
    sound = read_sound()
    (HERE / "media/lips").mkdir(exist_ok=True)
    with (HERE / "lips.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            ["sample_id", "model_name", "prompt", "video_path", "reference_image_paths"]
        )
        for generator, (width, ahead) in GENERATORS.items():
            path = f"media/lips/{generator}.mp4"
            write_clip(HERE / path, fine, width * np.roll(openings(sound), -ahead), sound)
            writer.writerow(["puppet", generator, PROMPT, path, PHOTOGRAPH])


if __name__ == "__main__":
    main()
