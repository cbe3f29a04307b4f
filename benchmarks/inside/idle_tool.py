"""A tool that does nothing for the tasks that it is given, with responses of a judge's size."""

import json
import sys
import zlib

ITEM = {
    "question": "Does the subject walk through the park?",
    "score": 4,
    "reason": "It does. " * 8,
}
OUTPUTS = {
    "describe": {"contract": 1, "tasks": sys.argv[1:], "max_in_flight": 2},
    "checklist": {"audio": ["Are there footsteps?"]},
    "paste_artifact": {"paste_penalty": 1},
    "stable_speaking_frontal_face": {"keep": True},
}

for line in sys.stdin:
    request = json.loads(line)
    if request["task"] in OUTPUTS:
        response = {"status": "done", "output": OUTPUTS[request["task"]]}
    else:
        score = 1 + zlib.crc32(line.encode()) % 401 / 100
        response = {"status": "scored", "score": score, "raw_score": score}
        response |= {"reason": ITEM["reason"], "details": {"items": [ITEM] * 4}}
    print(json.dumps({"id": request["id"], **response}), flush=True)
