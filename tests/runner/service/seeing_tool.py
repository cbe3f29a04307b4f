"""A tool that scores a clip by its mean level, and reports hashes of all that it saw and heard."""

import hashlib
import json
import sys

import numpy as np

from metric_tools.contract import Response, Unscored
from metric_tools.media import Video, read_image, read_sound


def hashed(array):
    return hashlib.sha256(np.ascontiguousarray(array)).hexdigest()[:12] + str(array.shape)


def frames(path):
    video = Video(path)
    return np.stack(list(video.frames(range(video.frame_count))))


def answer(task, sample):
    clip = sample["video_path"]
    if task == "toy_two":
        sound = read_sound(clip)
        return Response.scored(
            1 + 4 * float(abs(sound).mean()), 0, details={"heard": hashed(sound)}
        )
    voice = sample["reference_audio_path"]
    details = {
        "seen": hashed(frames(clip)),
        "fps": Video(clip).fps,
        "pictures": [hashed(read_image(path)) for path in sample["reference_image_paths"]],
        "videos": [hashed(frames(path)) for path in sample["reference_video_path"]],
        "voice": voice and hashed(read_sound(voice, generated=False)),
    }
    level = float(frames(clip).mean())
    return Response.scored(1 + 4 * level / 255, level, details=details)


for request in map(json.loads, sys.stdin):
    try:
        if request["task"] == "describe":
            response = Response(status="done", output={"contract": 1, "tasks": ["toy", "toy_two"]})
        else:
            response = answer(request["task"], request["sample"])
    except Unscored as fault:
        response = Response.unscored(fault.code, fault.reason)
    response.id = request["id"]
    print(response.model_dump_json(), flush=True)
