"""Reads dlib's two face models from its own format, so that nobody has to compile dlib.

An integer is a byte that holds its length and sign, and then its magnitude, least byte first. A
real number is two integers: a mantissa and a power of two. A tensor's values are plain floats.
"""

from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

LENGTH_BITS, SIGN_BIT = 0x0F, 0x80
POINTS = 5

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Forest:
    """One stage of the shape predictor. Points are complex numbers, in a face's box from 0 to 1."""

    pixels: NDArray[np.int64]  # (trees, splits, 2): the two probes that each split compares
    thresholds: Floats  # (trees, splits)
    leaves: NDArray[np.complex64]  # (trees, leaves, points): how each moves the points
    anchors: NDArray[np.int64]  # for each probe, the point that it hangs on
    offsets: NDArray[np.complex64]  # and how far from it


def read_shape_predictor(path: Path) -> tuple[NDArray[np.complex64], list[Forest]]:
    """The mean shape, and the stages that refine it."""
    numbers = _integers(path.read_bytes())
    shape_size = 2 + 4 * POINTS  # a matrix's rows and columns, then its real numbers
    _version, mean, counts, rest = np.split(numbers, np.cumsum([1, shape_size, 1]))
    stages, trees, splits = int(counts[0]), int(rest[0]), int(rest[1])
    tree_size = 2 + 4 * splits + (splits + 1) * shape_size

    forests, rest = np.split(rest, [stages * (1 + trees * tree_size)])
    forests = forests.reshape(stages, -1)[:, 1:].reshape(stages, trees, tree_size)
    nodes = forests[..., 1 : 1 + 4 * splits].reshape(stages, trees, splits, 4)
    leaves = forests[..., 2 + 4 * splits :].reshape(stages, trees, splits + 1, shape_size)
    anchors, offsets = np.split(rest, [1 + stages * (1 + int(rest[1]))])
    parts = (
        nodes[..., :2].copy(),
        _reals(nodes[..., 2:])[..., 0],
        _points(leaves[..., 2:]),
        anchors[1:].reshape(stages, -1)[:, 1:].copy(),
        _points(offsets[1:].reshape(stages, -1)[:, 1:]),
    )
    return _points(mean[2:]), [Forest(*stage) for stage in zip(*parts, strict=True)]


def read_layers(path: Path) -> list[Floats]:
    """The flat parameters of each convolution, affine map and dense layer, from the input on."""
    content, place, layers = path.read_bytes(), 0, []

    def integer() -> int:
        nonlocal place
        start, place = place + 1, place + 1 + (content[place] & LENGTH_BITS)
        return int.from_bytes(content[start:place], "little")

    # Each layer starts with its name. What lies between them is the state of training.
    for name in [b"con_4", b"affine_"] * content.count(b"\x05con_4") + [b"fc_2"]:
        place = content.index(name, place) + len(name)
        for _ in range(3 if name == b"fc_2" else 1):  # a dense layer's sizes; the tensor's version
            integer()
        count = prod(integer() for _ in range(4))
        layers.append(np.frombuffer(content, "<f4", count, place).copy())
        place += 4 * count
    return layers


def _integers(content: bytes) -> NDArray[np.int64]:
    raw = np.frombuffer(content, np.uint8)
    steps, is_head, place = ((raw & LENGTH_BITS) + 1).tobytes(), bytearray(len(raw)), 0
    while place < len(steps):
        is_head[place] = 1
        place += steps[place]
    heads = np.flatnonzero(is_head)
    lengths, values = raw[heads] & LENGTH_BITS, np.zeros(len(heads), np.int64)
    for byte in range(lengths.max()):
        longer = lengths > byte
        values[longer] |= raw[heads[longer] + 1 + byte].astype(np.int64) << 8 * byte
    return np.where(raw[heads] & SIGN_BIT, -values, values)


def _reals(pairs: NDArray[np.int64]) -> Floats:
    return np.asarray(np.ldexp(pairs[..., ::2], pairs[..., 1::2]), np.float32)


def _points(pairs: NDArray[np.int64]) -> NDArray[np.complex64]:
    return np.ascontiguousarray(_reals(pairs)).view(np.complex64)
