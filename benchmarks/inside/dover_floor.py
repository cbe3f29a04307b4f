"""Times DOVER++'s network on one video's three clips, then a matrix product of equal FLOPs."""

import json
import sys
import time

import torch
from torch import nn

from metric_tools.contract import Options
from metric_tools.dover.mosaics import normalised, protocol_mosaics
from metric_tools.dover.network import TOKENS, Attention
from metric_tools.dover.tool import load
from metric_tools.media import Video
from metric_tools.serving.spec import tool_spec


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def count(module, _, output):
    """Matrix products alone, at two operations for each multiplication."""
    if isinstance(module, Attention):  # queries by keys, then weights by values
        flops.append(4 * TOKENS * output.numel())
    elif isinstance(module, nn.Linear | nn.Conv3d):
        flops.append(2 * module.weight[0].numel() * output.numel())


network = load(Options(device="cpu", models=tool_spec("dover").models))
clips = normalised(protocol_mosaics(Video(sys.argv[1]), seed=0), network.device)
flops = []
for part in network.modules():
    part.register_forward_hook(count)
network_time = timed(lambda: network(clips))

side = round((sum(flops) / 2) ** (1 / 3))
left, right, product = torch.rand(3, side, side)
product_time = timed(lambda: torch.mm(left, right, out=product))
print(json.dumps({"flops": sum(flops), "network": network_time, "product": product_time}))
