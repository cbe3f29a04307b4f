"""Writes the clip of `doctor --live`: three colours, under one of the demo's synthetic voices."""

from pathlib import Path

import av
import numpy as np
from PIL import ImageColor

from metric_tools.media import SAMPLE_RATE, read_sound
from multiref_compass.locations import TRIAL_CLIP
from multiref_compass.setup.live_check import COLOURS

VOICE = Path(__file__).parents[1] / "examples/media/references/woman.wav"
WIDTH, HEIGHT, FPS = 320, 180, 12

speech = read_sound(str(VOICE), generated=False)
with av.open(str(TRIAL_CLIP), "w") as clip:
    picture = clip.add_stream("libx264", FPS, width=WIDTH, height=HEIGHT, pix_fmt="yuv420p")
    sound = clip.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=32_000)
    frames = round(len(speech) / SAMPLE_RATE * FPS)
    for number in range(frames):
        colour = ImageColor.getrgb(COLOURS[number * len(COLOURS) // frames])
        pixels = np.full((HEIGHT, WIDTH, 3), colour, np.uint8)
        clip.mux(picture.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
    track = av.AudioFrame.from_ndarray(speech[None], "fltp", "mono")
    track.sample_rate = SAMPLE_RATE
    clip.mux([*picture.encode(), *sound.encode(track), *sound.encode()])
