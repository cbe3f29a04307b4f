"""What the networks make of a picture: boxes, whose face is whose, and unit vectors."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Unscored
from metric_tools.entity import rule

Picture = NDArray[np.uint8]  # RGB, (height, width, 3)
Grey = NDArray[np.uint8]
Levels = NDArray[np.float32]  # grey, from 0 to 255

MIN_SIDE, MIN_AREA = 8, 256  # pixels
APART = 0.2  # the overlap up to which two boxes hold two things
# The body assumed for a face that no person box holds, in face widths and heights.
BODY_WIDTH, BODY_HEIGHT, BODY_ABOVE_FACE_CENTRE = 3.2, 5.8, 0.8

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class Box:
    """In pixels; `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int
    confidence: float = 0.0

    @classmethod
    def within(cls, picture: Picture, corners: Iterable[float], confidence: float = 0.0) -> "Box":
        height, width = picture.shape[:2]
        limits = zip(corners, (width, height, width, height), strict=True)
        left, top, right, bottom = (min(max(round(value), 0), limit) for value, limit in limits)
        return cls(left, top, right, bottom, confidence)

    @classmethod
    def whole(cls, picture: Picture) -> "Box":
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def side(self) -> float:
        """That of a square of the same area."""
        return math.sqrt(self.area)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def is_usable(self) -> bool:
        return min(self.width, self.height) >= MIN_SIDE and self.area >= MIN_AREA

    def overlap(self, other: "Box") -> float:
        """The share of the smaller box that lies in the larger."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(0, width) * max(0, height) / min(self.area, other.area)

    def mean_with(self, other: "Box") -> "Box":
        """Rounded outwards, so that a mirror image rounds alike."""
        return Box(
            (self.left + other.left) // 2,
            (self.top + other.top) // 2,
            math.ceil((self.right + other.right) / 2),
            math.ceil((self.bottom + other.bottom) / 2),
            (self.confidence + other.confidence) / 2,
        )

    def scaled(self, factor: float) -> "Box":
        left, top, right, bottom = (round(side * factor) for side in astuple(self)[:4])
        return Box(left, top, right, bottom)

    def share_of(self, picture: Picture) -> float:
        return self.area / Box.whole(picture).area

    def shares(self, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """Its sides from 0 to 1, in a picture of this width and height."""
        width, height = size
        return self.left / width, self.top / height, self.right / width, self.bottom / height

    def square(self, scale: float, drop: float = 0.0) -> "Box":
        """Round its centre, lowered by a share of its height. It may reach out of the picture."""
        (x, y), reach = self.centre, scale * self.side / 2
        y += drop * self.height
        return Box(round(x - reach), round(y - reach), round(x + reach), round(y + reach))

    def crop(self, picture: Picture) -> Picture:
        return picture[self.top : self.bottom, self.left : self.right]


@dataclass(frozen=True)
class Detections:
    """What a detector found in one picture. Each list is in order of falling confidence."""

    people: list[Box]
    characters: list[Box]  # whatever might be a cartoon subject, and the people
    things: list[Box]  # anything at all, people too, since a garment is worn
    heads: list[Box]  # of cartoons


def largest(boxes: Iterable[Box], count: int) -> list[Box]:
    return sorted(boxes, key=lambda box: box.area, reverse=True)[:count]


def apart(boxes: Iterable[Box], overlap: float = APART) -> list[Box]:
    """Each box that holds another thing than the ones before it."""
    kept: list[Box] = []
    for box in boxes:
        if all(box.overlap(other) <= overlap for other in kept):
            kept.append(box)
    return kept


def faces_of_bodies(bodies: Sequence[Box], faces: Sequence[Box]) -> dict[int, int]:
    """Body index -> face index. Where boxes overlap, the face nearest a body's top is its own."""
    nearness = {}
    for b, body in enumerate(bodies):
        for f, face in enumerate(faces):
            x, y = face.centre
            if body.left <= x <= body.right and body.top <= y <= body.bottom:
                nearness[b, f] = -math.hypot(x - body.centre[0], face.top - body.top) / face.height
    return rule.one_to_one(nearness)


def assumed_body(face: Box, picture: Picture) -> Box:
    x, y = face.centre
    reach, top = BODY_WIDTH * face.width / 2, y - BODY_ABOVE_FACE_CENTRE * face.height
    return Box.within(picture, (x - reach, top, x + reach, top + BODY_HEIGHT * face.height))


@dataclass(frozen=True, eq=False)
class Face:
    box: Box
    vector: Vector
    clarity: float = 1.0  # how much it says about who this is; a profile says little
    is_faint: bool = False  # hardly a face to the detector, so it earns nothing
    is_marked: bool = False  # lettering or lines are drawn over it


@dataclass(frozen=True, eq=False)
class Appearance:
    """One figure, thing or whole picture."""

    box: Box
    whole: Vector  # of everything in the box
    head: Vector | None = None  # of a cartoon


@dataclass(frozen=True)
class Observation:
    """One frame's candidates for each role."""

    human: list[Appearance]
    object: list[Appearance]
    scene: list[Appearance]
    bodies: dict[Box, Vector]  # by the box of each face


def unit(vector: Vector) -> Vector:
    length = float(np.linalg.norm(vector))
    if not 0 < length < np.inf:
        raise Unscored(Code.TOOL_FAILED, "a network gave an embedding that is zero or not a number")
    return vector / np.float32(length)
