"""dlib's face recognition, run in numpy and torch: five points, an aligned chip, and a ResNet."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from metric_tools.entity.appearance import Box, Picture
from metric_tools.entity.dlib_files import read_layers, read_shape_predictor

Points = NDArray[np.complex128]  # x + iy

SHAPE_FILE = "shape_predictor_5_face_landmarks.dat"
NETWORK_FILE = "dlib_face_recognition_resnet_model_v1.dat"
CHIP, PADDING = 150, 0.25
# The corners of the eyes and the base of the nose, in a chip without padding.
TEMPLATE = np.array(
    [
        0.8595674595992 + 0.2134981538014j,
        0.6460604764104 + 0.2289674387677j,
        0.1205750620789 + 0.2137274526848j,
        0.3340850613712 + 0.2290642403242j,
        0.4901123135679 + 0.6277975316475j,
    ]
)
MEAN_COLOUR = (122.782, 117.001, 104.298)
LEVELS = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))  # channels, residual blocks
EMBEDDING = 128


class ShapePredictor:
    """Kazemi and Sullivan's cascade of regression trees."""

    def __init__(self, path: Path) -> None:
        self._mean, self._forests = read_shape_predictor(path)

    def points(self, picture: Picture, box: Box) -> Points:
        def pixels(points: NDArray[np.complex64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
            x = box.left + points.real.astype(float) * (box.width - 1)
            y = box.top + points.imag.astype(float) * (box.height - 1)
            return np.floor(x + 0.5).astype(np.intp), np.floor(y + 0.5).astype(np.intp)

        shape, (height, width) = self._mean, picture.shape[:2]
        for forest in self._forests:
            turn, _ = similarity_map(self._mean, shape)
            x, y = pixels(np.complex64(turn) * forest.offsets + shape[forest.anchors])
            inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
            greys = picture[y % height, x % width].sum(axis=1, dtype=np.int32) // 3 * inside
            count, splits = forest.thresholds.shape
            trees, nodes = np.arange(count), np.zeros(count, np.intp)
            for _ in range(splits.bit_length()):
                one, other = greys[forest.pixels[trees, nodes]].T
                nodes = 2 * nodes + np.where(one - other > forest.thresholds[trees, nodes], 1, 2)
            shape = shape + forest.leaves[trees, nodes - splits].sum(axis=0)
        x, y = pixels(shape)
        return np.asarray(x + 1j * y)


def similarity_map(
    source: NDArray[np.complexfloating], target: NDArray[np.complexfloating]
) -> tuple[complex, complex]:
    """The least-squares `turn` and `shift` for which turn * source + shift is near the target."""
    centred = source - source.mean()
    turn = complex(np.vdot(centred, target) / np.vdot(centred, centred))
    return turn, complex(target.mean() - turn * source.mean())


def chip(picture: Picture, points: Points) -> Picture:
    """The upright face. As in dlib, a large one is halved until it is under twice the chip."""
    turn, shift = similarity_map((TEMPLATE + PADDING * (1 + 1j)) / (1 + 2 * PADDING) * CHIP, points)
    centre, side = turn * CHIP / 2 * (1 + 1j) + shift, abs(turn) * CHIP - 1
    while side / 2 + 1 > CHIP:
        # dlib's halved picture starts two pixels in, and it reckons with 2.5 across and 1.5 down.
        picture = np.asarray(cv2.pyrDown(picture))
        centre, side = centre / 2 - (0.25 - 0.25j), side / 2
    step = np.exp(1j * np.angle(turn)) * side / (CHIP - 1)
    corner = centre - step * (CHIP - 1) / 2 * (1 + 1j)
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, matrix, (CHIP, CHIP), flags=flags))


class ResNet:
    """Chips, (n, 150, 150, 3) -> (n, 128). Two faces of one person lie within 0.6 of each other."""

    def __init__(self, path: Path, device: torch.device) -> None:
        *layers, dense = (torch.from_numpy(layer).to(device) for layer in read_layers(path))
        widths = [LEVELS[0][0], *(width for width, count in LEVELS for _ in range(2 * count))]
        self._convolutions, inputs, side = [], 3, 7
        for width, own, affine in zip(widths, layers[::2], layers[1::2], strict=True):
            gain, offset = affine.view(2, width)  # a batch norm, folded in
            kernel = own[:-width].view(width, inputs, side, side) * gain.view(-1, 1, 1, 1)
            self._convolutions.append((kernel, own[-width:] * gain + offset))
            inputs, side = width, 3
        self._dense = dense.view(inputs, EMBEDDING)

    def __call__(self, chips: NDArray[np.uint8]) -> NDArray[np.float32]:
        pixels = torch.from_numpy(chips).to(self._dense.device)
        x = ((pixels - self._dense.new_tensor(MEAN_COLOUR)) / 256).permute(0, 3, 1, 2)
        weights = iter(self._convolutions)
        x = functional.max_pool2d(functional.conv2d(x, *next(weights), stride=2).relu(), 3, 2)
        for level, (_, count) in enumerate(LEVELS):
            for block in range(count):
                halves = level > 0 and block == 0
                y = functional.conv2d(x, *next(weights), stride=1 + halves, padding=1 - halves)
                y = functional.conv2d(y.relu(), *next(weights), padding=1)
                x = _padded_sum(functional.avg_pool2d(x, 2) if halves else x, y).relu()
        return np.asarray((x.mean(dim=(2, 3)) @ self._dense).cpu().numpy())


def _padded_sum(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """dlib adds tensors of unequal shapes as if each went on with zeros."""
    if one.shape == other.shape:
        return one + other
    total = one.new_zeros([max(sizes) for sizes in zip(one.shape, other.shape, strict=True)])
    for part in (one, other):
        total[tuple(map(slice, part.shape))] += part
    return total
