"""one_face.py SHARED OUT LEFT TOP RIGHT BOTTOM: an S3FD checkpoint that always finds that box."""

import sys

import torch

shared, out, *corners = sys.argv[1:]
sys.path.append(f"{shared}/parity")
from synth_checkpoint import state_dict  # noqa: E402

state = state_dict("s3fd")
for key, tensor in state.items():
    if key.startswith(("loc.", "conf.", "extras.3.")):
        tensor.zero_()
for tap in range(5):
    state[f"conf.{tap}.bias"][-1] = -10
# The coarsest tap is all ones, so only its first cell has nothing above it and nothing to its left.
state["extras.3.bias"][:] = 1
state["conf.5.bias"][1] = 10
state["conf.5.weight"][1, 0, 0, 1] = state["conf.5.weight"][1, 0, 1, 0] = -20
# That cell's anchor is centred at (64, 64) with a side of 512, in a frame shrunk four times.
low, high = torch.tensor([float(corner) / 4 for corner in corners]).split(2)
state["loc.5.bias"][:2] = ((low + high) / 2 - 64) / (0.1 * 512)
state["loc.5.bias"][2:] = ((high - low) / 512).log() / 0.2
torch.save(state, out, _use_new_zipfile_serialization=False)
print("{}")
