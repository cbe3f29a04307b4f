"""stand_ins.py CASES: the tool's task, with a stand-in wherever synthetic weights cannot serve.

Synthetic S3FD finds no real face, and synthetic SyncNet knows nothing of timing. Each case of the
JSON file is a clip and the stand-ins for it; all else is the production code.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import torch

from metric_tools.contract import Request, Sample
from metric_tools.models.speech import SpeechDetector
from metric_tools.syncnet.crops import CASCADE, crop
from metric_tools.syncnet.network import Embedder
from metric_tools.syncnet.tool import Models, SyncNetOptions, lip_sync

cases_file, checkpoint = map(Path, sys.argv[1:])
cv2.setNumThreads(1)
cascade = cv2.CascadeClassifier(str(CASCADE))


def real_faces(frame):
    grey = cv2.cvtColor(frame[::2, ::2].copy(), cv2.COLOR_RGB2GRAY)
    # The cascade takes patches of the tiled wall for small faces.
    found = cascade.detectMultiScale(grey, 1.1, 4, minSize=(60, 60))
    return [(2 * x, 2 * y, 2 * (x + w), 2 * (y + h)) for x, y, w, h in found]


class Loudness:
    """Finds a face in sync when its brightness follows the sound's level in decibels."""

    def lips(self, crops):
        return self._steps(crops[:, 100:124, 100:124].mean(axis=(1, 2, 3)))

    def sound(self, samples):
        return self._steps(np.log(samples.reshape(-1, 640).std(axis=1) + 1e-3))

    def _steps(self, levels):
        changes = np.diff(np.lib.stride_tricks.sliding_window_view(levels, 5)[:-1])
        return 10 * changes / (np.linalg.norm(changes, axis=1, keepdims=True) + 1e-6)


def run(clip, boxes=None, loudness=False, detect_every=1):
    detections = []

    def find_faces(frames):
        for frame in frames:
            found = np.array(real_faces(frame) if boxes is None else boxes, float).reshape(-1, 4)
            detections.append(found.tolist())
            yield found

    models = Models(cpu, speech, find_faces, Loudness() if loudness else syncnet)
    request = Request(task="", sample=Sample(video_path=str(cases_file.with_name(clip))))
    response = lip_sync(models, request, SyncNetOptions(detect_every=detect_every))
    return response.model_dump(mode="json") | {"detections": detections}


def crop_of_ramps(box):
    """In the frame, red is the column and green the row."""
    rows, columns = np.indices((250, 250), np.uint8)
    cut = crop(np.dstack([columns, rows, np.zeros_like(rows)]), np.array(box, float))
    return {"first": cut[0, 0].tolist(), "last": cut[-1, -1].tolist(), "shape": cut.shape}


cpu = torch.device("cpu")
speech, syncnet = SpeechDetector(), Embedder(checkpoint, cpu)
results = {
    name: crop_of_ramps(case["crop"]) if "crop" in case else run(**case)
    for name, case in json.loads(cases_file.read_text()).items()
}
print(json.dumps(results))
