"""Excerpts of real clips, and damaged copies of them."""

import av
import numpy as np
from PIL import Image, ImageFilter

from metric_tools.media import Video

BLUR_SIGMA = 3  # pixels
HEAVY_QP = 45


def excerpt(path, count):
    """Consecutive frames from the middle of a clip."""
    video = Video(str(path))
    start = (video.frame_count - count) // 2
    return list(video.frames(range(start, start + count)))


def write_clip(path, frames, qp=0):
    """H.264, which is lossless at QP 0 but for the change to YUV."""
    with av.open(str(path), "w") as container:
        options = {"qp": str(qp), "preset": "medium" if qp else "ultrafast"}
        stream = container.add_stream("libx264", rate=25, options=options)
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode(None))
    return path


def blurred(path, frames):
    blur = ImageFilter.GaussianBlur(BLUR_SIGMA)
    return write_clip(path, [np.array(Image.fromarray(frame).filter(blur)) for frame in frames])


def compressed(path, frames):
    return write_clip(path, frames, HEAVY_QP)


def noisy(path, frames, sigma):
    """Gaussian, drawn for each colour channel; `sigma` is in levels of 255."""
    generator = np.random.default_rng(0)
    grain = (sigma * generator.standard_normal(f.shape, np.float32) for f in frames)
    sums = (frame + noise for frame, noise in zip(frames, grain, strict=True))
    return write_clip(path, [total.round().clip(0, 255).astype(np.uint8) for total in sums])
