"""DOVER++'s technical branch: a Video Swin Tiny with a gated position bias, and a small head.

Attributes are named after the checkpoint's keys. Features are (clip, time, row, column, channel).
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from metric_tools.dover.mosaics import CELLS
from metric_tools.models.checkpoints import load_state_dict

DEPTHS = (2, 2, 6, 2)
WIDTHS = (96, 192, 384, 768)
HEAD_WIDTH = 32  # of one attention head
MLP_RATIO = 4
EMBEDDED = (2, 4, 4)  # frames and pixels in a token
HIDDEN = 64

WINDOW = (8, 7, 7)  # time, rows, columns
AREA = WINDOW[1] * WINDOW[2]
TOKENS = WINDOW[0] * AREA
TABLE_ROWS = (2 * WINDOW[0] - 1) * (2 * WINDOW[1] - 1) * (2 * WINDOW[2] - 1)
MASKED = -100.0


@dataclass(frozen=True)
class Window:
    """The tokens that attend to each other, and what biases each pair of them."""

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


class Attention(nn.Module):
    def __init__(self, width: int, gated: bool) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.qkv = nn.Linear(width, 3 * width)
        self.proj = nn.Linear(width, width)
        table = (TABLE_ROWS, self.heads)
        self.relative_position_bias_table = nn.Parameter(torch.empty(table))
        self.fragment_position_bias_table = nn.Parameter(torch.empty(table)) if gated else None

    def biases(self, layout: list[Window]) -> Iterator[Tensor]:
        """For each window, gate x relative + (1 - gate) x fragment + mask: (head, query, key)."""
        relative = self._by_pair(self.relative_position_bias_table)
        gated = self.fragment_position_bias_table is not None
        fragment = self._by_pair(self.fragment_position_bias_table) if gated else relative
        gap = relative - fragment
        for window in layout:
            bias = torch.addcmul(fragment, gap, window.gate).view(self.heads, TOKENS, TOKENS)
            yield bias if window.mask is None else bias.add_(window.mask)

    def _by_pair(self, table: Tensor) -> Tensor:
        """(head, query's time, query's place, key), which a window's gate broadcasts over."""
        rows = table_rows(table.device).flatten()
        return table.T.contiguous().index_select(1, rows).view(self.heads, -1, AREA, TOKENS)

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        qkv = self.qkv(tokens).unflatten(-1, (3, self.heads, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*qkv, attn_mask=bias[None])
        return self.proj(mixed.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, width: int, gated: bool, shifted: bool) -> None:
        super().__init__()
        self.shifted = shifted
        self.norm1 = nn.LayerNorm(width)
        self.attn = Attention(width, gated)
        self.norm2 = nn.LayerNorm(width)
        inner = MLP_RATIO * width
        self.mlp = _chain(fc1=nn.Linear(width, inner), gelu=nn.GELU(), fc2=nn.Linear(inner, width))

    def forward(self, features: Tensor) -> Tensor:
        """One window at a time, for all clips: they share its bias, and little is held at once."""
        layout = windows(tuple(features.shape[1:4]), self.shifted, features.device)
        grid = features.flatten(1, 3)
        result = torch.empty_like(grid)
        for window, bias in zip(layout, self.attn.biases(layout), strict=True):
            tokens = grid.index_select(1, window.tokens)
            tokens += self.attn(self.norm1(tokens), bias)
            tokens += self.mlp(self.norm2(tokens))
            result.index_copy_(1, window.tokens, tokens)
        return result.view_as(features)


class PatchEmbedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.proj = nn.Conv3d(3, WIDTHS[0], EMBEDDED, stride=EMBEDDED)
        self.norm = nn.LayerNorm(WIDTHS[0])

    def forward(self, clips: Tensor) -> Tensor:
        return self.norm(self.proj(clips).movedim(1, -1))


class PatchMerging(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduction = nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        quarters = [features[:, :, row::2, column::2] for column in (0, 1) for row in (0, 1)]
        return self.reduction(self.norm(torch.cat(quarters, dim=-1)))


class Technical(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.technical_backbone = _chain(
            patch_embed=PatchEmbedding(),
            layers=nn.Sequential(*map(_stage, DEPTHS, WIDTHS)),
            norm=nn.LayerNorm(WIDTHS[-1]),
        )
        self.technical_head = _chain(
            fc_hid=nn.Conv3d(WIDTHS[-1], HIDDEN, 1), gelu=nn.GELU(), fc_last=nn.Conv3d(HIDDEN, 1, 1)
        )

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.inference_mode()
    def forward(self, clips: Tensor) -> Tensor:
        """From (clip, RGB, 32, 224, 224) to a quality map of (clip, 1, 16, 7, 7)."""
        return self.technical_head(self.technical_backbone(clips).movedim(-1, 1))


def load_network(checkpoint: Path, device: torch.device) -> Technical:
    state = {
        key: tensor
        for key, tensor in load_state_dict(checkpoint).items()
        if not key.startswith("aesthetic_") and not key.endswith(".relative_position_index")
    }
    network = Technical()
    network.load_state_dict(state)
    return network.to(device).eval()


def _stage(depth: int, width: int) -> nn.Module:
    last = width == WIDTHS[-1]
    blocks = [Block(width, gated=not last, shifted=n % 2 == 1) for n in range(depth)]
    return _chain(
        blocks=nn.Sequential(*blocks), downsample=nn.Identity() if last else PatchMerging(width)
    )


def _chain(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))
