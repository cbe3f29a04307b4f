"""The geometry of attention: which tokens share a window, and what biases each pair of them."""

from dataclasses import dataclass
from functools import cache

import torch

from metric_tools.dover.mosaics import CELLS

WINDOW = (8, 7, 7)  # time, rows, columns
AREA = WINDOW[1] * WINDOW[2]
TOKENS = WINDOW[0] * AREA
TABLE_ROWS = (2 * WINDOW[0] - 1) * (2 * WINDOW[1] - 1) * (2 * WINDOW[2] - 1)
MASKED = -100.0


@dataclass(frozen=True)
class Window:
    tokens: torch.Tensor  # their places in the flattened grid
    # (AREA, TOKENS): how many mosaic cells lie between query and key; the same at every time.
    # It is a distance, often above 1, not a flag.
    gate: torch.Tensor
    # (TOKENS, TOKENS): parts the tokens that the shift wrapped round from those that it did not.
    mask: torch.Tensor | None


@cache
def windows(grid: tuple[int, int, int], shifted: bool, device: torch.device) -> list[Window]:
    """Every window of a (time, rows, columns) grid. A shifted one starts half a window later."""
    size, window = torch.tensor(grid), torch.tensor(WINDOW)
    shift = (window // 2) * (size > window) * shifted
    found = []
    for corner in _positions(*(size // window).tolist()) * window + shift:
        places = corner + _positions(*WINDOW)
        wrapped, places = places >= size, places % size
        cells = places[:, 1:] // (size[1:] // CELLS)
        gate = (cells[:AREA, None] - cells).abs().sum(-1).float()
        mask = None
        if wrapped.any():
            mask = MASKED * (wrapped[:, None] != wrapped).any(-1).to(device)
        found.append(Window(_flat(places, size).to(device), gate.to(device), mask))
    return found


@cache
def table_rows(device: torch.device) -> torch.Tensor:
    """(query, key): the row of a bias table for that pair's relative position."""
    places, window = _positions(*WINDOW), torch.tensor(WINDOW)
    return _flat(places[:, None] - places + window - 1, 2 * window - 1).to(device)


def _positions(*sizes: int) -> torch.Tensor:
    return torch.cartesian_prod(*map(torch.arange, sizes))


def _flat(places: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
    time, row, column = places.unbind(-1)
    return (time * size[1] + row) * size[2] + column
