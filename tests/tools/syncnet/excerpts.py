"""Short, small pieces of the talking heads in the test data."""

import numpy as np
from PIL import Image

from metric_tools.media import SAMPLE_RATE, Video, read_sound

FPS = 25
SPEAKING = 5.1  # seconds; from here the man of demo2 speaks for 3.6 s without a pause
# Squares with the head in their middle.
HEADS = {"demo1": (290, 480, 830, 1020), "demo2": (270, 190, 810, 730)}


def pictures(data, seconds, name="demo2", size=(256, 256), region=None):
    video = Video(str(data / f"talking/{name}_video.mp4"))
    first = round(SPEAKING * FPS)
    return [
        np.asarray(Image.fromarray(frame).crop(region or HEADS[name]).resize(size, Image.BILINEAR))
        for frame in video.frames(range(first, first + round(seconds * FPS)))
    ]


def speech(data, seconds):
    sound = read_sound(str(data / "talking/demo2_video.mp4"))
    return sound[round(SPEAKING * SAMPLE_RATE) :][: round(seconds * SAMPLE_RATE)]


def silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)
