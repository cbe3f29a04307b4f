"""Shares a clip's speech out among several reference voices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.optimize import linear_sum_assignment

from metric_tools.contract import LOWEST_SCORE
from metric_tools.protocols.multiref.timing import Times

PIECE_SEC = 0.8  # long enough to tell a voice, and short enough for turns with no pause between
ALIKE = 0.1  # by which one voice's cosines with two references differ by chance
TIE = 1e-3  # the weight of a cosine beside a score


def by_voice(
    parts: Sequence[Times], embeddings: NDArray[np.float64], count: int
) -> list[list[Times]]:
    """At most `count` groups of pieces that sound alike, by Ward's method.

    The references have no say here, or each would pick the pieces that flatter it.
    """
    if len(parts) <= count:
        return [[part] for part in parts]
    groups: list[list[Times]] = [[] for _ in range(count)]
    labels = cut_tree(linkage(embeddings, "ward"), count)
    for (start, end), [label] in zip(parts, labels, strict=True):
        group = groups[label]
        group.append((group.pop()[0] if group and group[-1][1] == start else start, end))
    return groups


def own_parts(cosines: NDArray[np.float64]) -> NDArray[np.float64]:
    """The cosines of (references, groups), less what shows a group to be another reference's.

    It is taken off by degrees, or a voice that lies between two references would score by chance.
    """
    return np.asarray(cosines - np.maximum(0, cosines.max(axis=0) - cosines - ALIKE))


def matches(scores: NDArray[np.float64], cosines: NDArray[np.float64]) -> dict[int, int]:
    """Each reference's group, for the best mean score. No group serves twice.

    A reference has none if what is left for it earns nothing and is nearer to another, as when one
    voice says all.
    """
    pairs = zip(*linear_sum_assignment(scores + TIE * cosines, maximize=True), strict=True)
    is_own = (scores > LOWEST_SCORE) | (cosines == cosines.max(axis=0))
    return {int(r): int(g) for r, g in pairs if is_own[r, g]}
