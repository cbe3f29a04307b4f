"""Short, small clips cut from the talking heads in the test data."""

import numpy as np
from PIL import Image

from metric_tools.media import SAMPLE_RATE, Video, read_sound

FPS = 25
SPEAKING = 4.2  # seconds; from here the man of demo2 speaks for a while without a pause


def pictures(data, seconds, width, name="demo2", start=SPEAKING):
    """The square at the top of the portrait frame, which holds the head."""
    video = Video(str(data / f"talking/{name}_video.mp4"))
    first = round(start * FPS)
    for frame in video.frames(range(first, first + round(seconds * FPS))):
        square = Image.fromarray(frame[200:1280])
        yield np.asarray(square.resize((width, width), Image.Resampling.BILINEAR))


def speech(data, seconds, start=SPEAKING):
    sound = read_sound(str(data / "talking/demo2_video.mp4"))
    return sound[round(start * SAMPLE_RATE) :][: round(seconds * SAMPLE_RATE)]


def silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)
