"""Runs with torch: what load_state_dict makes of each form of file."""

import io
import json
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import torch

from metric_tools.contract import Unscored
from metric_tools.models.checkpoints import load_state_dict


def saved(payload, zipped=True):
    buffer = io.BytesIO()
    torch.save(payload, buffer, _use_new_zipfile_serialization=zipped)
    return buffer.getvalue()


def edited(content, old, new):
    assert old in content
    return content.replace(old, new)


def outcome(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "weights.pth")
        path.write_bytes(content)
        try:
            return {key: tensor.sum().item() for key, tensor in load_state_dict(path).items()}
        except Unscored as unscored:
            return f"{unscored.code}: {unscored.reason}"


flat = {"weight": torch.ones(1000)}
wrapped = {"state_dict": flat, "validation_results": (np.float64(0.8),)}
files = {
    "flat": saved(flat),
    "wrapped": saved(wrapped),
    "pre-zip": saved(flat, zipped=False),
    "numpy 1": edited(saved(wrapped, zipped=False), b"numpy._core", b"numpy.core"),
    "from a GPU": edited(saved(flat, zipped=False), b"\x03\0\0\0cpu", b"\x06\0\0\0cuda:0"),
    "cut short": saved(wrapped)[:-1000],
    "pre-zip, cut short": saved(flat, zipped=False)[:-1000],
    "empty": b"",
    "web page": b"<html>Sign in</html>",
    "other objects": saved(wrapped | {"share": Fraction(1, 3)}),
    "no weights": saved({"epoch": 3}),
}
print(json.dumps({name: outcome(content) for name, content in files.items()}))
