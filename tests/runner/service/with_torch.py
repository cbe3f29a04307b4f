"""Runs where torch is, and prints whether each kind of tensor gives what its array does."""

import json
import runpy
import sys

import torch

as_columns = runpy.run_path(sys.argv[1])["as_columns"]


def same(key, tensor, array, **more):
    rows = ({key: value, "fps": 8, "audio_sample_rate": 16_000} | more for value in (tensor, array))
    one, other = map(as_columns, rows)
    return one == other


levels = torch.randint(0, 256, (3, 5, 6, 8), dtype=torch.uint8)
frames = levels.permute(1, 2, 3, 0).numpy()
signed = (levels / 127.5 - 1).requires_grad_()
sound = torch.rand(1, 2, 100)
found = {
    "float32": same("video", signed[None], frames, value_range=(-1, 1)),
    "bfloat16": same("video", levels.bfloat16(), frames, value_range=(0, 255)),
    "uint8": same("video", levels, frames),
    "sound": same("audio", sound, sound[0].numpy().T),
    "rate": same("audio", (sound, torch.tensor(8000)), (sound, 8000)),
    "picture": same("reference_images", [levels[:, 0] / 255], frames[0]),
}
print(json.dumps(found))
