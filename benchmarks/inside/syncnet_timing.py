"""syncnet_timing.py CLIP N: times the task, the task with detect_every=N, and S3FD alone."""

import json
import resource
import sys
import time

import torch

from metric_tools.contract import Request, Sample
from metric_tools.serving.spec import tool_spec
from metric_tools.syncnet.tool import SyncNetOptions, lip_sync, load

clip, detect_every = sys.argv[1], int(sys.argv[2])
models = load(SyncNetOptions(device="cpu", models=tool_spec("syncnet").models))
s3fd = models.find_faces.network


def timed(work, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def task(every):
    request = Request(task="speech_lip_synchronization", sample=Sample(video_path=clip))
    response = lip_sync(models, request, SyncNetOptions(detect_every=every))
    assert response.status == "scored", response.reason


@torch.inference_mode()
def bare(batches):
    for batch in batches:
        s3fd(batch)


task(25)  # the first call of each network is slower
batches = []  # bare S3FD gets the very tensors that the task gave it
hook = s3fd.register_forward_pre_hook(lambda _, given: batches.extend(given))
times = {"whole": timed(task, 1)}
hook.remove()
times |= {"bare": timed(bare, batches), "sparse": timed(task, detect_every)}
peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(json.dumps(times | {"frames": sum(map(len, batches)), "peak_gb": peak_gb}))
