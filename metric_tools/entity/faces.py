"""Finds faces with YuNet, aligns them, and embeds them with CurricularFace."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from metric_tools.entity.appearance import Box, Picture, Vector, unit
from metric_tools.entity.curricularface import CurricularFace
from metric_tools.models.checkpoints import load_state_dict

Landmarks = NDArray[np.float64]  # (5, 2): eyes, nose tip, mouth corners; image left first

CANVAS = 640  # pixels a side: the protocol's size, and the one fixed in YuNet's file
FILLS = (1.0, 0.5)  # of the canvas; the second try finds a close-up too large for the first
CONFIDENCE = 0.8  # the highest that missed no face in benchmarks/check_entity.py
FACE_SIDE = 112
TEMPLATE = np.array(
    [
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ],
    dtype=np.float32,  # as upstream holds it; in float64 a pixel can round the other way
)


class FaceDetector:
    """Runs on the CPU: OpenCV's wheel has no CUDA. Not thread-safe."""

    def __init__(self, path: Path, confidence: float = CONFIDENCE) -> None:
        cv2.setNumThreads(torch.get_num_threads())
        self._yunet = cv2.FaceDetectorYN.create(str(path), "", (CANVAS, CANVAS), confidence)

    def find(self, picture: Picture) -> dict[Box, Landmarks]:
        height, width = picture.shape[:2]
        for fill in FILLS:
            scale = fill * CANVAS / max(height, width)
            size = max(1, round(width * scale)), max(1, round(height * scale))
            small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            canvas = np.zeros((CANVAS, CANVAS, 3), np.uint8)
            canvas[: size[1], : size[0]] = small[..., ::-1]  # YuNet takes BGR
            _, rows = self._yunet.detect(canvas)
            faces = {}
            for *coordinates, confidence in [] if rows is None else rows.tolist():
                points = np.reshape(coordinates, (-1, 2)) / scale  # corner, size, landmarks
                box = Box.within(picture, [*points[0], *(points[0] + points[1])], confidence)
                if box.is_usable:
                    faces[box] = points[2:]
            if faces:
                return faces
        return {}


class FaceEmbedder:
    def __init__(self, path: Path, device: torch.device) -> None:
        self.network, self._device = CurricularFace(), device
        self.network.load_state_dict(load_state_dict(path))
        self.network.to(device).eval()

    def embed(self, aligned: Sequence[Picture]) -> list[Vector]:
        if not aligned:
            return []
        pixels = torch.from_numpy(np.stack(aligned)).to(self._device).permute(0, 3, 1, 2)
        return [unit(vector) for vector in self.network(pixels / 127.5 - 1).cpu().numpy()]


def alignment(landmarks: Landmarks) -> NDArray[np.float64]:
    """The least-squares rotation, scale and shift onto twice the template, as a 2x3 matrix."""
    source, target = landmarks @ (1, 1j), 2 * TEMPLATE @ (1, 1j)
    (turn, shift), *_ = np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def align(picture: Picture, landmarks: Landmarks) -> Picture:
    """Warped to twice the size and then halved, as the weights' publisher does."""
    large = cv2.warpAffine(picture, alignment(landmarks), (2 * FACE_SIDE, 2 * FACE_SIDE))
    return np.asarray(cv2.resize(large, (FACE_SIDE, FACE_SIDE), interpolation=cv2.INTER_AREA))
