"""The faces that YuNet's published weights find at each threshold, in clips and in pictures."""

import json
import sys
from pathlib import Path

from metric_tools.entity.faces import FaceDetector
from metric_tools.media import Video, read_image

data, plan = Path(sys.argv[1]), json.loads(sys.argv[2])
weights = data / "yunet/face_detection_yunet_2023mar.onnx"
detectors = {threshold: FaceDetector(weights, threshold) for threshold in plan["thresholds"]}


def pictures(name):
    if not name.endswith(".mp4"):
        return [read_image(str(data / name))]
    video = Video(str(data / name))
    return list(video.frames(video.even_indices(plan["frames"] + 1)[1:]))


def counts(picture):
    """Thresholds rise. The detector looks again only once it has lost every face."""
    faces = None
    for threshold, detector in detectors.items():
        if faces != []:
            kept = [face for face in faces or [] if face.confidence >= threshold]
            faces = kept or list(detector.find(picture))
        yield len(faces)


print(json.dumps({name: [list(counts(p)) for p in pictures(name)] for name in plan["files"]}))
