"""A subject that is shown twice: as a clone, perhaps covered, or as its reference pasted in.

Damage hides a double far more easily than it makes one. So a face that is hard to read must differ
more to pass as somebody else, and a double that is once seen counts throughout the clip.
But some face in a crowd always resembles the person, so one in the background must do so plainly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from metric_tools.entity.appearance import Box, Face, faces_of_bodies
from metric_tools.entity.inference import Looks
from metric_tools.entity.tracks import CLEAR, Track

BEST = 0.75  # the quantile of a face's readings that counts, so spoiling the rest hides nothing
LEAST_TOGETHER = 2  # moments
PEER, DIMMER = 0.8, 0.03  # of the side of the person's face; less than the detector's faith in it
BEHIND = 0.5  # of that side; a face that is never larger is one of the crowd
LASTING = (0.03, 0.09)  # shares of the clip: from a dissolve's overlap, to a double that was there
# From a burned-in thumbnail to a picture that could hide a face, as shares of the shorter side.
PASTED_FACE, PASTED_PICTURE = (0.14, 0.18), (0.2, 0.24)


@dataclass(frozen=True, order=True)
class Double:
    share: float = 0.0  # of the full charge
    cause: Literal["cloned", "cloned elsewhere", "pasted", "covered"] = "cloned"


def resemblance(own: Track, other: Track, person: Looks) -> float:
    """From 0 to 1: whether `other`, seen beside the person's `own` face, is that person again.

    It is judged where it is clear, since all small or turned faces look alike.
    """
    together = [m for m, face in other.items() if m in own and face.clarity >= CLEAR]
    if len(together) < LEAST_TOGETHER:
        return 0.0
    gauge, faces = person.gauge, [other[m] for m in together]
    alike = _best_reading(faces, person)
    first = _best_reading(list(own.values()), person)
    if max(other[m].box.side / own[m].box.side for m in together) < BEHIND:
        return gauge.certainty(alike, first)
    pairs = [
        gauge.similarity(other[m].vector, [own[m].vector])
        for m in together
        if own[m].clarity >= CLEAR
    ]
    if len(pairs) >= LEAST_TOGETHER and _best(pairs) >= gauge.clone and gauge.likeness(alike):
        return 1.0
    return gauge.doubt(alike, None if is_obscured(own, other) else first)


def is_obscured(own: Track, other: Track) -> bool:
    """Drawn over; or for long as near and as frontal as the `own` face, and yet less of a face."""
    if fmean(face.is_marked for face in other.values()) > 1 / 2:
        return True
    dim = [
        face.clarity >= CLEAR
        and face.box.side >= PEER * own[moment].box.side
        and face.box.confidence <= own[moment].box.confidence - DIMMER
        for moment, face in other.items()
        if moment in own
    ]
    return sum(dim) >= len(own) / 2


def pasted_face(track: Track, size: tuple[int, int]) -> float:
    side = fmean(face.box.side for face in track.values())
    return float(np.interp(side / min(size), PASTED_FACE, [0, 1]))


def pasted_picture(sides: Sequence[float]) -> Double:
    """From the longer side of the largest inset at each of a few moments. One may be chance."""
    return Double(float(np.interp(sorted([0, *sides])[-2], PASTED_PICTURE, [0, 1])), "pasted")


def is_covered(patches: Sequence[Box], people: Sequence[Box], faces: Sequence[Box]) -> bool:
    """Whether somebody shows no face, and has a patch where it would be."""
    with_faces = faces_of_bodies(people, faces)
    faceless = [body for n, body in enumerate(people) if n not in with_faces]
    heads = faces_of_bodies(faceless, patches).items()
    return any(patches[p].top - faceless[b].top < patches[p].height for b, p in heads)


def throughout(seen: Mapping[int, Double], moments: Sequence[int]) -> dict[int, Double]:
    """A double that goes out of sight may only be hidden."""
    shares = sorted((double.share for double in seen.values()), reverse=True)
    lasting = np.interp(np.arange(1, len(shares) + 1) / len(moments), LASTING, [0, 1])
    share = float(max((lasting * shares)[LEAST_TOGETHER - 1 :], default=0))
    is_pasted = max(seen.values(), default=Double()).cause == "pasted"
    hidden = Double(share, "pasted" if is_pasted else "cloned elsewhere")
    return {m: seen[m] if m in seen and seen[m].share >= share else hidden for m in moments}


def _best_reading(faces: Sequence[Face], person: Looks) -> float:
    """Damage that changes from frame to frame cancels in the mean of the faces."""
    mean = person.gauge.centre([face.vector for face in faces])
    return max(person.similarity(mean), _best([person.similarity(f.vector) for f in faces]))


def _best(readings: Sequence[float]) -> float:
    return float(np.quantile(readings, BEST, method="lower"))
