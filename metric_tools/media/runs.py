"""The stretches of frames or samples in which something holds."""

import numpy as np
from numpy.typing import NDArray


def runs(holds: NDArray[np.bool_], gap: int = 0) -> list[tuple[int, int]]:
    """The start and stop of each run of True, joined across gaps of at most `gap`."""
    places = np.flatnonzero(holds)
    parts = np.split(places, np.flatnonzero(np.diff(places) > gap + 1) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts if part.size]
