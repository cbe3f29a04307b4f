"""parity.py SHARED: what the production loader and code give for the inputs of the golden files."""

import hashlib
import json
import sys
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from metric_tools.media import Video, read_image, read_sound
from metric_tools.serving.spec import tool_spec
from metric_tools.syncnet import rule
from metric_tools.syncnet.mfcc import mfcc
from metric_tools.syncnet.s3fd import suppress
from metric_tools.syncnet.tool import SyncNetOptions, load
from metric_tools.syncnet.tracks import frame_times

PARITY = f"{sys.argv[1]}/parity"
sys.path.append(PARITY)
from synth_checkpoint import noise, summary  # noqa: E402


def golden(name):
    return json.loads(Path(PARITY, f"{name}.golden.json").read_text())


@contextmanager
def recording(network, names):
    stages = {}
    hooks = [
        network.get_submodule(name).register_forward_hook(
            lambda _module, _input, output, name=name: stages.update({name: summary(output)})
        )
        for name in names
    ]
    with torch.inference_mode():
        yield stages
    for hook in hooks:
        hook.remove()


def tensor(values):
    return torch.from_numpy(values.astype(np.float32))


def s3fd_network(detector):
    with recording(detector.network, golden("s3fd")["network"]["stages"]) as stages:
        boxes, faces = detector.network(tensor(60 * noise("s3fd.image", (1, 3, 150, 214))))
    return stages | {"decoded_corners": summary(boxes[0]), "face_probability": summary(faces[0])}


def s3fd_frame(detector, frame):
    seen = []
    hook = detector.network.register_forward_hook(lambda _, given, out: seen.append(given + out))
    (boxes,) = detector([frame])
    hook.remove()
    ((images, corners, faces),) = seen
    corners, faces = corners[0].numpy(), faces[0].numpy()
    return {
        "network_input": summary(images),
        "decoded_corners": summary(corners),
        "face_probability": summary(faces),
        "boxes": boxes.tolist(),
        "scores": faces[suppress(corners, faces)].tolist(),
    }


def syncnet_network(network):
    recorded = golden("syncnet")["network"]
    names = [*recorded["audio"]["stages"], *recorded["video"]["stages"]]
    with recording(network, names) as stages:
        network.sound(tensor(20 * noise("syncnet.audio", (2, 1, 13, 20))))
        network.lips(tensor(127.5 * noise("syncnet.video", (2, 3, 5, 224, 224)) + 127.5))
    return stages


def sync(lips, sound):
    distances = rule.distances_by_shift(lips, sound)
    return asdict(rule.sync_of(distances)) | {"mean_distance_by_shift": distances}


def syncnet_clip(embedder):
    video = Video(f"{PARITY}/fixtures/face_crop.mkv")
    crops = np.stack(list(video.frames_at(frame_times(range(video.frame_count)))))
    samples = read_sound(video.path)
    lips, sound = embedder.lips(crops), embedder.sound(samples)
    return sync(lips, sound) | {
        "bgr_sha256": hashlib.sha256(crops[..., ::-1].tobytes()).hexdigest(),
        "pcm_sha256": hashlib.sha256((samples * 32768).astype("<i2").tobytes()).hexdigest(),
        "mfcc": mfcc(samples).tolist(),
        "video_embeddings": summary(lips),
        "audio_embeddings": summary(sound),
    }


models = load(SyncNetOptions(device="cpu", models=tool_spec("syncnet").models))
frame = read_image(f"{PARITY}/fixtures/frame.png")
track = noise("syncnet.track", (43, 16)).astype(np.float32)
results = {
    "s3fd_network": s3fd_network(models.find_faces),
    "s3fd_frames": [s3fd_frame(models.find_faces, part) for part in (frame, frame[:946, :534])],
    "s3fd_batch": [b.tolist() for b in models.find_faces([frame[::-1].copy(), frame] * 2)][1::2],
    "syncnet_network": syncnet_network(models.embedder.network),
    "syncnet_clip": syncnet_clip(models.embedder),
    "offset_sign": sync(track[:40], track[3:]),
}
print(json.dumps(results))
