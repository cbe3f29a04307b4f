"""Two metrics of a user's. `sharpness` is honest; `busyness` takes noise for quality."""

import json
import sys
import time
from pathlib import Path

import av
import numpy as np


def answer(task, path, options):
    if options.get("fails_on") and options["fails_on"] in Path(path).name:
        return {"status": "error", "code": "tool_failed", "reason": "it failed as told"}
    if options.get("waits_on") and options["waits_on"] in Path(path).name:
        Path(options["marker"]).touch()
        time.sleep(600)
    with av.open(path) as container:
        grey = next(container.decode(video=0)).to_ndarray(format="gray").astype(float)
    steps = np.abs(np.diff(grey))
    level = steps.max() / 255 if task == "sharpness" else steps.mean() / 100
    return {"status": "scored", "score": 1 + 4 * min(level, 1), "raw_score": level}


for line in sys.stdin:
    request = json.loads(line)
    if request["task"] == "describe":
        response = {"status": "done", "output": {"contract": 1, "tasks": ["sharpness", "busyness"]}}
    else:
        response = answer(request["task"], request["sample"]["video_path"], request["options"])
    print(json.dumps({"id": request["id"], **response}), flush=True)
