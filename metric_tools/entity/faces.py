"""Finds faces with YuNet, and embeds them with CurricularFace or with dlib's ResNet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from metric_tools.entity import dlib_faces, rule
from metric_tools.entity.appearance import Box, Picture, Vector, apart, unit
from metric_tools.entity.curricularface import CurricularFace
from metric_tools.models.checkpoints import load_state_dict

Landmarks = NDArray[np.float64]  # (5, 2): eyes, nose tip, mouth corners; image left first
MIRRORED = [1, 0, 2, 4, 3]  # the landmarks' order in a mirror image

LEAST_SIDE, SIDE = 320, 640  # pixels: a picture's long side is brought within these
STRIDE = 32  # YuNet takes multiples of it
FILLS = (1.0, 0.5)  # the second try finds a close-up too large for the first
CONFIDENCE = 0.8  # the highest that missed none of 129 faces in generated clips
FAINT = 0.4  # from here on it may be a face that damage hides
SAME_FACE = 0.6  # the overlap of a face's box with that in the mirror image
# dlib's detector gives a square: its side, and how far below YuNet's centre, in YuNet's sizes.
SQUARE_SIDE, SQUARE_DROP = 0.95, 0.06
# Where YuNet's landmarks lie in dlib's chip without padding: the medians of 20 frontal faces.
IN_CHIP = np.array([0.225 + 0.2j, 0.775 + 0.2j, 0.5 + 0.54j, 0.26 + 0.775j, 0.74 + 0.775j])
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

    def __init__(self, path: Path) -> None:
        cv2.setNumThreads(torch.get_num_threads())
        self._yunet = cv2.FaceDetectorYN.create(str(path), "", (SIDE, SIDE), FAINT)

    def find(self, picture: Picture, most_side: int = SIDE) -> dict[Box, Landmarks]:
        """The faint faces too."""
        height, width = picture.shape[:2]
        faint: dict[Box, Landmarks] = {}
        for fill in FILLS:
            scale = fill * min(max(height, width, LEAST_SIDE), most_side) / max(height, width)
            size = max(1, round(width * scale)), max(1, round(height * scale))
            small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            across, down = (STRIDE * ceil(side / STRIDE) for side in size)
            canvas = np.zeros((down, across, 3), np.uint8)
            canvas[: size[1], : size[0]] = small[..., ::-1]  # YuNet takes BGR
            self._yunet.setInputSize((across, down))
            _, rows = self._yunet.detect(canvas)
            faces = {}
            for *coordinates, confidence in [] if rows is None else rows.tolist():
                points = np.reshape(coordinates, (-1, 2)) / scale  # corner, size, landmarks
                box = Box.within(picture, [*points[0], *(points[0] + points[1])], confidence)
                if box.is_usable:
                    faces[box] = points[2:]
            if any(box.confidence >= CONFIDENCE for box in faces):
                return faces
            faint = faint or faces
        return faint

    def find_both_ways(self, picture: Picture, most_side: int = SIDE) -> dict[Box, Landmarks]:
        """In the picture and in its mirror image, which YuNet sees a little otherwise."""
        own = self.find(picture, most_side)
        other = mirrored(self.find(mirror(picture), most_side), picture.shape[1])
        ours, theirs = list(own), list(other)
        overlaps = {
            (a, b): one.overlap(two) * min(one.side, two.side) / max(one.side, two.side)
            for a, one in enumerate(ours)
            for b, two in enumerate(theirs)
        }
        pairs = rule.one_to_one({p: share for p, share in overlaps.items() if share > SAME_FACE})
        both = {
            ours[a].mean_with(theirs[b]): (own.pop(ours[a]) + other.pop(theirs[b])) / 2
            for a, b in pairs.items()
        }
        found = both | own | other
        return {b: found[b] for b in apart(sorted(found, key=lambda b: -b.confidence), SAME_FACE)}


def mirror(picture: Picture) -> Picture:
    return np.asarray(cv2.flip(picture, 1), np.uint8)


def mirrored(faces: Mapping[Box, Landmarks], width: int) -> dict[Box, Landmarks]:
    """Where they lie in the mirror image of a picture of this width."""
    return {
        replace(box, left=width - box.right, right=width - box.left): (
            points[MIRRORED] * (-1, 1) + (width, 0)
        )
        for box, points in faces.items()
    }


def turn_of(landmarks: Landmarks) -> float:
    """How far aside the nose is: 0 from the front, and 1 where it is in line with an eye."""
    left_eye, right_eye, nose, left_mouth, right_mouth = landmarks @ (1, 1j)
    eyes, mouth = (left_eye + right_eye) / 2, (left_mouth + right_mouth) / 2
    aside = abs(((nose - eyes) * np.conj(mouth - eyes)).imag)
    return float(2 * aside / max(1.0, abs(mouth - eyes) * abs(right_eye - left_eye)))


class CurricularEmbedder:
    gauge = rule.CURRICULARFACE

    def __init__(self, path: Path, device: torch.device) -> None:
        self.network, self._device = CurricularFace(), device
        self.network.load_state_dict(load_state_dict(path))
        self.network.to(device).eval()

    def embed(self, picture: Picture, faces: Mapping[Box, Landmarks]) -> list[Vector]:
        return self.embed_aligned([align(picture, landmarks) for landmarks in faces.values()])

    def embed_aligned(self, aligned: Sequence[Picture]) -> list[Vector]:
        pixels = torch.from_numpy(np.stack(aligned)).to(self._device).permute(0, 3, 1, 2)
        return [unit(vector) for vector in self.network(pixels / 127.5 - 1).cpu().numpy()]


class DlibEmbedder:
    gauge = rule.DLIB

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.predictor = dlib_faces.ShapePredictor(folder / dlib_faces.SHAPE_FILE)
        self.network = dlib_faces.ResNet(folder / dlib_faces.NETWORK_FILE, device)

    def embed(self, picture: Picture, faces: Mapping[Box, Landmarks]) -> list[Vector]:
        chips = [dlib_faces.chip(picture, self._points(picture, *face)) for face in faces.items()]
        return list(self.network(np.stack(chips)))

    def _points(self, picture: Picture, box: Box, landmarks: Landmarks) -> dlib_faces.Points:
        """dlib's aligner loses its way on a turned face, where YuNet's landmarks stay steady."""
        if turn_of(landmarks) <= rule.TURNS[0]:
            return self.predictor.points(picture, box.square(SQUARE_SIDE, SQUARE_DROP))
        turn, shift = dlib_faces.similarity_map(IN_CHIP, landmarks @ (1, 1j))
        return turn * dlib_faces.TEMPLATE + shift


def alignment(landmarks: Landmarks) -> NDArray[np.float64]:
    """The least-squares rotation, scale and shift onto twice the template, as a 2x3 matrix."""
    source, target = landmarks @ (1, 1j), 2 * TEMPLATE @ (1, 1j)
    (turn, shift), *_ = np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def align(picture: Picture, landmarks: Landmarks) -> Picture:
    """Warped to twice the size and then halved, as the weights' publisher does."""
    large = cv2.warpAffine(picture, alignment(landmarks), (2 * FACE_SIDE, 2 * FACE_SIDE))
    return np.asarray(cv2.resize(large, (FACE_SIDE, FACE_SIDE), interpolation=cv2.INTER_AREA))
