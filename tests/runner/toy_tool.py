"""A tool that uses nothing of ours. Each "clip" is a line of text that tells it what to do."""

import json
import os
import signal
import socket
import sys
import time
from pathlib import Path

TASKS = ["toy", "toy_two", "checklist", "paste_artifact", "entity_fidelity"]


def surroundings():
    def can_write(folder):
        try:
            Path(folder, "probe").touch()
        except OSError:
            return False
        return True

    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "uid": os.getuid(),
        "capabilities": int(status["CapEff"], 16),
        "writable": [folder for folder in ("/", "/tmp", clip.parent) if can_write(folder)],
        "interfaces": [name for _, name in socket.if_nameindex()],
        "variables": dict(os.environ),
    }


def act(word, value="3", path=None, *_):
    if word == "crash":
        os._exit(7)
    if word == "killed":  # as the kernel ends a process that runs out of memory
        os.kill(os.getpid(), signal.SIGKILL)
    if word == "hang":
        time.sleep(600)
    if word == "garbage":
        print("Loading model... done", flush=True)
    if word == "rewrite":
        clip.write_text("score 1")
    if word == "edit":
        with Path(path).open("a") as file:
            file.write("# edited\n")
    if word == "paid":  # a call that comes back only once the run is ending
        print(json.dumps({"notice": "warning", "text": "calling"}), flush=True)
        assert json.loads(next(sys.stdin)) == {"task": "drain"}
    if word == "slow":
        time.sleep(0.1)
    if word == "wait":
        print("waiting", file=sys.stderr, flush=True)
        while not clip.with_name("gate").exists():
            time.sleep(0.05)
    if word == "fail":
        return {"status": "error", "code": "bad_media", "reason": "it is not a clip"}
    if word == "silent":
        return {"status": "skipped", "code": "output_missing", "reason": "no sound"}
    details = surroundings() if word == "inspect" else {"inputs": request["inputs"]}
    return {
        "status": "scored",
        "score": float(value),
        "raw_score": 2 * float(value),
        "details": details,
        "artifacts": [{"name": "frame", "data": f"AAA{value}"}] if word == "draw" else None,
    }


for line in sys.stdin:
    request = json.loads(line)
    clip = Path(request.get("sample", {}).get("video_path", ""))
    if request["task"] == "describe":
        if request["options"].get("broken"):
            sys.exit("libtoy.so: cannot open shared object file")
        if marker := request["options"].get("only_once"):
            Path(marker).touch(exist_ok=False)
        output = {"contract": 1, "tasks": TASKS, "max_in_flight": 3}
        output["drains"] = request["options"].get("drains", False)
        response = {"status": "done", "output": output}
    elif request["task"] == "checklist":
        prompt = request["sample"]["prompt"]
        response = {"status": "done", "output": {"audio": [prompt]}}
        if prompt == "fail":
            response = act("fail")
    elif request["task"] == "paste_artifact":
        response = {"status": "done", "output": {"paste_penalty": 0.9}}
    elif clip.read_text().startswith('"'):  # the response's own fields
        print(f'{{"id": "{request["id"]}", {clip.read_text()}}}', flush=True)
        continue
    else:
        response = act(*clip.read_text().split())
    print(json.dumps({"id": request["id"], **response}, default=str), flush=True)
