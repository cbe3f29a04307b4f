"""What the networks make of a reference or of a frame: boxes and unit vectors."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Unscored
from metric_tools.entity.boxes import Box
from metric_tools.entity.shots import Layout

Vector = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Appearance:
    """One figure, thing or whole picture."""

    box: Box
    whole: Vector  # of everything in the box
    face: Vector | None = None
    head: Vector | None = None  # of a cartoon

    def identity(self, cartoon: bool) -> Vector | None:
        return self.head if cartoon else self.face


@dataclass(frozen=True)
class Observation:
    """One frame's candidates for each role."""

    size: tuple[int, int]  # width, height
    human: list[Appearance]
    object: list[Appearance]
    scene: list[Appearance]
    layout: Layout | None = None  # None if the frame is blank or blurred
    covered: bool = False  # a copy of a reference is painted over


def unit(vector: Vector) -> Vector:
    length = float(np.linalg.norm(vector))
    if not 0 < length < np.inf:
        raise Unscored(Code.TOOL_FAILED, "a network gave an embedding that is zero or not a number")
    return vector / np.float32(length)


def similarity(vector: Vector, references: Iterable[Vector]) -> float:
    """The best cosine, from 0 to 1."""
    return min(1.0, max(0.0, *(float(vector @ reference) for reference in references)))
