"""MediaPipe's face detector and face mesh, whose weights ship in its wheel.

Neither keeps anything between calls, so a clip's result does not depend on the one before it.
"""

import sys
from collections.abc import Iterator
from itertools import product
from types import ModuleType

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.lips.faces import Landmarks, Picture, Square

SIDE = 192  # pixels; the input of both networks
MIN_CONFIDENCE = 0.5
DETECTED_TO_SQUARE = 1.5  # the mesh wants a margin around the detector's box
TILE_STEP = 0.75  # of a tile's side, so that a small face lies whole in some tile
MIN_TILE = 256  # pixels; a smaller tile would only find faces that are too small to read

_DETECTOR = """
    input_stream: "image" output_stream: "faces" num_threads: 1
    node { calculator: "FaceDetectionFullRangeCpu"
           input_stream: "IMAGE:image" output_stream: "DETECTIONS:faces" }"""
_MESH = """
    input_stream: "image" input_stream: "square" output_stream: "mesh" num_threads: 1
    input_side_packet: "refined"
    node { calculator: "FaceLandmarkCpu" input_side_packet: "WITH_ATTENTION:refined"
           input_stream: "IMAGE:image" input_stream: "ROI:square"
           output_stream: "LANDMARKS:mesh" }"""
# A landmark as it is serialised. Reading them one by one would take as long as the network.
_POINT = np.dtype({"names": [*"xyz"], "formats": ["<f4"] * 3, "offsets": [3, 8, 13]})


class FaceMesh:
    """Not thread-safe."""

    def __init__(self) -> None:
        # MediaPipe imports this to draw plots, which we never ask for, and the image lacks it.
        for name in ("matplotlib", "matplotlib.pyplot"):
            sys.modules.setdefault(name, ModuleType(name))
        from mediapipe.framework.formats.rect_pb2 import NormalizedRect
        from mediapipe.python.solution_base import SolutionBase

        self._detector = SolutionBase(graph_config=_DETECTOR)
        self._mesh = SolutionBase(graph_config=_MESH, side_inputs={"refined": True})
        self._whole = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)

    def find(self, picture: Picture, *, closely: bool) -> Iterator[Square]:
        """Faces, some more than once. `closely` also searches for very small and large ones."""
        height, width, _ = picture.shape
        whole = Square(width / 2, height / 2, max(height, width))
        tiles = [whole, whole._replace(side=2 * whole.side)] if closely else [whole]
        if closely and (side := whole.side * 0.4) >= MIN_TILE:
            centres = product(_centres(width, side), _centres(height, side))
            tiles += [Square(x, y, side) for x, y in centres]
        for tile in tiles:
            for face in self._detector.process(crop(picture, tile)).faces or ():
                if face.score[0] >= MIN_CONFIDENCE:
                    box = face.location_data.relative_bounding_box
                    right_eye, left_eye, *_ = face.location_data.relative_keypoints
                    yield Square(
                        tile.x + (box.xmin + box.width / 2 - 0.5) * tile.side,
                        tile.y + (box.ymin + box.height / 2 - 0.5) * tile.side,
                        box.width * tile.side * DETECTED_TO_SQUARE,
                        np.arctan2(left_eye.y - right_eye.y, left_eye.x - right_eye.x),
                    )

    def read(self, picture: Picture, square: Square) -> tuple[Landmarks, Picture] | None:
        """The landmarks of the face in that square, and its crop. None if it holds no face."""
        face = crop(picture, square)
        mesh = self._mesh.process({"image": face, "square": self._whole}).mesh
        if mesh is None:
            return None
        points = np.frombuffer(mesh.SerializeToString(), _POINT)
        flat = square.to_picture(np.column_stack([points["x"], points["y"]]))
        return np.column_stack([flat, points["z"] * square.side]), face


def crop(picture: Picture, square: Square) -> NDArray[np.uint8]:
    """Upright, and black beyond the picture's edge."""
    # Sampled finely and then averaged, since a warp alone skips pixels.
    fine = SIDE * min(4, int(np.ceil(square.side / SIDE / 2)))
    corner, across, down = square.to_picture((np.array([[0, 0], [1, 0], [0, 1]]) + 0.5) / fine)
    warp = np.column_stack([across - corner, down - corner, corner - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(picture, warp, (fine, fine), flags=flags)
    return np.asarray(cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def _centres(length: int, side: float) -> NDArray[np.float64]:
    if length <= side:
        return np.array([length / 2])
    count = int(np.ceil((length - side) / (side * TILE_STEP) - 0.05)) + 1
    return np.linspace(side / 2, length - side / 2, count)
