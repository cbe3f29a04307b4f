"""Excerpts of real clips, and altered copies of them. A change takes and gives YUV frames."""

from fractions import Fraction
from itertools import islice

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import map_coordinates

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


def sharpened(frames, amount, size=5):
    return _filtered(frames, "unsharp", f"{size}:{size}:{amount}")


def resized(frames, lines):
    return _filtered(frames, "scale", f"-2:{lines}")


def mirrored(frames):
    return _filtered(frames, "hflip", "")


def saturated(frames, gain):
    changed = [frame.copy() for frame in frames]
    for chroma in (frame[len(frame) * 2 // 3 :] for frame in changed):
        chroma[:] = ((chroma - 128.0) * gain + 128).round().clip(0, 255)
    return changed


def contrasted(frames, gain):
    return _relit(frames, lambda _, luma: ((luma - 110) * gain + 110).clip(0, 219))


def burning(frames, gain):
    return lit(frames, np.linspace(1, gain, len(frames)))


def graded(frames, brightness, contrast=1):
    """As FFmpeg's `eq` does it. Each is one figure, or a figure for each frame."""
    lifts, gains = (np.broadcast_to(figure, len(frames)) for figure in (brightness, contrast))
    return _relit(frames, lambda n, luma: (luma - 112) * gains[n] + 112 + 255 * lifts[n])


def within(frames, start, stop, change):
    return [*frames[:start], *change(frames[start:stop]), *frames[stop:]]


def _redrawn(frames, draw):
    """`draw` takes a frame's index and its brightness as a Pillow image, and returns another."""

    def change(index, luma):
        return np.asarray(draw(index, Image.fromarray(luma.clip(0).astype(np.uint8))), np.float32)

    return _relit(frames, change)


def lettered(frames, text, across, down, drift=0):
    """Centred at these shares of the frame, and drifting by this share of its width a frame."""

    def draw(index, image):
        font = ImageFont.load_default(image.height // 18)
        place = image.width * (across + drift * index), image.height * down
        ImageDraw.Draw(image).text(place, text, 219, font, "mm", stroke_width=1, stroke_fill=0)
        return image

    return _redrawn(frames, draw)


def zoomed(frames, step):
    def zoom(plane, share):
        image = Image.fromarray(plane)
        x, y = (side * share for side in image.size)
        return np.ravel(image.resize(image.size, box=(x, y, image.width - x, image.height - y)))

    height, width = _luma(frames[0]).shape
    changed = []
    for index, frame in enumerate(frames):
        planes = frame[:height], *frame[height:].reshape(2, height // 2, width // 2)
        changed.append(np.concatenate([zoom(p, step * index) for p in planes]).reshape(frame.shape))
    return changed


def rippled(frames, pixels):
    def change(index, luma):
        rows, columns = np.indices(luma.shape)
        sources = [
            own + pixels * np.sin(other / 20 + index / 4)
            for own, other in ((rows, columns), (columns, rows))
        ]
        return map_coordinates(luma, sources, order=1, mode="nearest")

    return _relit(frames, change)


def gridded(frames):
    return _filtered(frames, "drawgrid", "w=24:h=24:t=1:c=white@0.5")


def lit(frames, gains):
    gains = np.broadcast_to(np.float32(gains), len(frames))
    return _relit(frames, lambda index, luma: luma * gains[index])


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


def dimmed_under_a_square(frames):
    """The square is white, a sixth of the height, and crosses the picture."""

    def drawn(index, luma):
        luma, side = luma / 2, len(luma) // 6
        luma[side : 2 * side, index * side // 2 :][:, :side] = 219
        return luma

    return _relit(frames, drawn)


def with_inset(frames, picture):
    """A Pillow image's brightness, in a corner, at a third of the shorter side."""
    small = picture.convert("L")
    small.thumbnail([min(_luma(frames[0]).shape) // 3] * 2)

    def pasted(_, luma):
        luma[: small.height, : small.width] = np.asarray(small) * (219 / 255)
        return luma

    return _relit(frames, pasted)
