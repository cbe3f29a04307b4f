"""Tells a voice from its recording, in GE2E's embedding.

The network finds two noisy, muffled or clipped voices alike, whoever speaks. So the directions in
which such damage moves an embedding count less. benchmarks/inside/fit_channel.py fits them, and
credits its data.
"""

import json
from functools import cache
from pathlib import Path

import torch


def voice_of(embedding: torch.Tensor) -> torch.Tensor:
    """How it differs from an average voice."""
    own = embedding - _fitted("mean", embedding.device)
    nuisances = _fitted("nuisances", embedding.device)
    return own - nuisances @ own @ nuisances


def damage_of(embedding: torch.Tensor) -> float:
    """From 0, for the cleanest speech, to about 1."""
    line = _fitted("damage", embedding.device)
    return max(0.0, float(line[0] + line[1:] @ embedding))


@cache
def _fitted(name: str, device: torch.device) -> torch.Tensor:
    numbers = json.loads(Path(__file__).with_name("channel.json").read_bytes())[name]
    return torch.tensor(numbers, device=device)
