"""Excerpts of real clips, and altered copies of them. A change takes and gives YUV frames."""

from fractions import Fraction
from itertools import islice

import av
import numpy as np

NEAR_LOSSLESS_QP = 12


def excerpt(path, count):
    """The first frames of a clip."""
    with av.open(str(path), metadata_errors="ignore") as container:
        frames = islice(container.decode(video=0), count)
        return [frame.to_ndarray(format="yuv420p") for frame in frames]


def write_excerpt(path, frames, qp=NEAR_LOSSLESS_QP, fps=25):
    options = {"qp": str(qp), "preset": "ultrafast", "x264-params": "deblock=0,0", "threads": "1"}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.height, stream.width = _luma(frames[0]).shape
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="yuv420p")))
        container.mux(stream.encode(None))
    return path


def _luma(frame):
    return frame[: len(frame) * 2 // 3]


def _filtered(frames, name, arguments):
    graph = av.filter.Graph()
    height, width = _luma(frames[0]).shape
    source = graph.add_buffer(width=width, height=height, format="yuv420p", time_base=Fraction(1))
    graph.link_nodes(source, graph.add(name, arguments), graph.add("buffersink")).configure()
    changed = []
    for frame in frames:
        graph.push(av.VideoFrame.from_ndarray(frame, format="yuv420p"))
        changed.append(graph.pull().to_ndarray(format="yuv420p"))
    return changed


def _relit(frames, change):
    """`change` takes a frame's index and its brightness above black."""
    changed = [frame.copy() for frame in frames]
    for index, luma in enumerate(map(_luma, changed)):
        luma[:] = (change(index, luma.astype(np.float32) - 16) + 16).round().clip(0, 255)
    return changed


def blurred(frames, share):
    """The sigma is this share of the shorter side."""
    return _filtered(frames, "gblur", f"sigma={share * min(_luma(frames[0]).shape)}")


def noisy(frames, sigma):
    """Gaussian, on brightness, in levels of 255. Each frame has its own part of one field."""
    height, width = _luma(frames[0]).shape
    generator = np.random.default_rng(0)
    field = sigma * generator.standard_normal((height + 100, width + 100), np.float32)
    corners = generator.integers(100, size=(len(frames), 2))
    parts = [field[top : top + height, left : left + width] for top, left in corners]
    return _relit(frames, lambda index, luma: luma + parts[index])


def scaled(frames, factor):
    size = f"2*trunc(iw*{factor}/2):2*trunc(ih*{factor}/2)"
    return _filtered(frames, "scale", f"{size}:flags=lanczos")


def sharpened(frames):
    return _filtered(frames, "unsharp", "5:5:1")


def lit(frames, gains):
    gains = np.broadcast_to(np.float32(gains), len(frames))
    return _relit(frames, lambda index, luma: luma * gains[index])


def flickering(frames, depth):
    return lit(frames, 1 + depth * np.random.default_rng(0).choice([-1, 1], len(frames)))


def strobing(frames, depth):
    return lit(frames, 1 + depth * (-1) ** np.arange(len(frames)))


def frozen(frames, share):
    """The last frames hold the first of them."""
    kept = round(len(frames) * (1 - share))
    return frames[:kept] + [frames[kept]] * (len(frames) - kept)


def blackened(frames, share):
    black = np.full_like(frames[0], 128)
    _luma(black)[:] = 16
    kept = round(len(frames) * (1 - share))
    return frames[:kept] + [black] * (len(frames) - kept)


def shuffled(frames, length):
    """Within each run of this many frames."""
    generator = np.random.default_rng(0)
    order = np.lexsort([generator.random(len(frames)), np.arange(len(frames)) // length])
    return [frames[index] for index in order]


def barred(frames, across=0, down=0):
    """Each bar is this share of the picture's width or height."""
    height, width = _luma(frames[0]).shape
    x, y = 2 * round(width * across / 2), 2 * round(height * down / 2)
    return _filtered(frames, "pad", f"{width + 2 * x}:{height + 2 * y}:{x}:{y}")


def with_inset(frames, picture):
    """A Pillow image's brightness, in a corner, at a third of the shorter side."""
    small = picture.convert("L")
    small.thumbnail([min(_luma(frames[0]).shape) // 3] * 2)

    def pasted(_, luma):
        luma[: small.height, : small.width] = np.asarray(small) * (219 / 255)
        return luma

    return _relit(frames, pasted)
