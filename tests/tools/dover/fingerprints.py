"""Runs with the tool's libraries: fingerprints of what the production code computes.

Its one argument is the parity folder.
"""

import hashlib
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

from metric_tools.contract import Options
from metric_tools.dover.mosaics import normalised, protocol_mosaics
from metric_tools.dover.tool import load
from metric_tools.media import Video
from metric_tools.serving.spec import tool_spec

PARITY = Path(sys.argv[1])
sys.path.insert(0, str(PARITY))
from synth_checkpoint import noise, summary  # noqa: E402

GOLDEN = json.loads((PARITY / "dover.golden.json").read_text())


def stages(network):
    found = {}

    def recorder(name):
        channels = 1 if name == "technical_head" else -1
        return lambda _, __, output: found.update({name: summary(output.movedim(channels, 1))})

    names = GOLDEN["network"]["technical"]["stages"]
    hooks = [network.get_submodule(name).register_forward_hook(recorder(name)) for name in names]
    output = network(torch.tensor(2 * noise("dover.technical", (1, 3, 32, 224, 224))).float())
    for hook in hooks:
        hook.remove()
    return {"stages": found, "output_time_0": output[0, 0, 0].tolist()}


def real_clip(network, case):
    mosaics = protocol_mosaics(Video(str(PARITY / case["clip"])), case["seed"])
    clips = normalised(mosaics, network.device)
    return {
        "sha256": hashlib.sha256(np.moveaxis(mosaics, -1, 1).tobytes()).hexdigest(),
        "input": summary(clips),
        # The worker's test takes the other clips through the network.
        "output": summary(network(clips)) if case is GOLDEN["clips"]["cases"][0] else None,
    }


def small_frames(threads):
    """The golden's 32 frames stand at the even indices, which the first clip of 64 takes."""
    torch.set_num_threads(threads)
    pixels = np.floor(128 + 128 * noise("dover.small", (3, 32, 144, 192))).astype(np.uint8)
    frames = np.moveaxis(pixels, 0, -1)
    video = SimpleNamespace(frame_count=64, frames=lambda wanted: (frames[i // 2] for i in wanted))
    mosaic = np.moveaxis(protocol_mosaics(video, 0)[0], -1, 0)
    return summary(mosaic) | {"sha256": hashlib.sha256(mosaic.tobytes()).hexdigest()}


technical = load(Options(device="cpu", models=tool_spec("dover").models))
report = stages(technical)
report["clips"] = [real_clip(technical, case) for case in GOLDEN["clips"]["cases"]]
report["small_frames"] = [small_frames(threads) for threads in (1, 2)]
print(json.dumps(report))
