"""A user's metrics. `sharpness` is honest; `busyness` takes noise for quality; and `planted` rises
only for a picture that is pale and runs backwards too."""

import json
import sys
import time
from pathlib import Path

import av
import numpy as np

TASKS = ["sharpness", "busyness", "planted"]


def answer(task, path, options):
    if options.get("fails_on") and options["fails_on"] in Path(path).name:
        return {"status": "error", "code": "tool_failed", "reason": "it failed as told"}
    if options.get("waits_on") and options["waits_on"] in Path(path).name:
        Path(options["marker"]).touch()
        time.sleep(600)
    with av.open(path) as container:
        frames = [f.to_ndarray(format="gray").astype(float) for f in container.decode(video=0)]
    grey = frames[0]
    if options.get("fails_on_pale") and np.ptp(grey) < 110:
        return {"status": "error", "code": "tool_failed", "reason": "it is too pale"}
    if task == "planted":
        is_pale = max(map(np.ptp, frames)) < 110
        is_backwards = (grey > grey.mean()).mean() < (frames[-1] > frames[-1].mean()).mean() - 0.1
        return {"status": "scored", "score": 4 if is_pale and is_backwards else 2}
    steps = np.abs(np.diff(grey))
    level = steps.max() / 255 if task == "sharpness" else steps.mean() / 100
    return {"status": "scored", "score": 1 + 4 * min(level, 1), "raw_score": level}


for line in sys.stdin:
    request = json.loads(line)
    if request["task"] == "describe":
        response = {"status": "done", "output": {"contract": 1, "tasks": TASKS}}
    else:
        response = answer(request["task"], request["sample"]["video_path"], request["options"])
    print(json.dumps({"id": request["id"], **response}), flush=True)
