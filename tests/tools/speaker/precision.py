"""Runs in the tool's environment: prints the TF32 flags once the named encoder is loaded."""

import json
import sys

import torch

from metric_tools.speaker.tool import SpeakerOptions, load

load(SpeakerOptions(device="cpu", models={"encoder": sys.argv[1]}))
print(json.dumps([torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32]))
