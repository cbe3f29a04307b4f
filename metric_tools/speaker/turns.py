"""Shares a clip's speech out among several reference voices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.optimize import linear_sum_assignment

from metric_tools.protocols.multiref.timing import Times

PIECE_SEC = 0.8  # long enough to tell a voice, and short enough for turns with no pause between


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


def matches(cosines: NDArray[np.float64]) -> dict[int, int]:
    """Each reference's group, from the cosines of (references, groups). No group serves twice.

    A reference has none if what is left for it is nearer to another, as when one voice says all.
    """
    pairs = zip(*linear_sum_assignment(cosines, maximize=True), strict=True)
    return {int(r): int(g) for r, g in pairs if cosines[r, g] == cosines[:, g].max()}
