"""What the entity tests and their benchmark share."""

import json
import shutil
from pathlib import Path

from metric_tools.media import Video
from multiref_compass.catalogue.profiles import load_profile

LITE = load_profile("lite").backends["entity_fidelity"].options
NO_FACES = LITE["models"] | {"face_detector": None, "face_embedder": None}
LAWN_REFERENCES = {"0_woman.png": "human", "1_blue_top.png": "object", "2_grassy_area.png": "scene"}


def place_published_yunet(data, model_cache):
    name = "face_detection_yunet_2023mar.onnx"
    target = Path(model_cache, "opencv/face_detection_yunet", name)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # it may be a link to the synthetic file
    return Path(shutil.copy(data / "yunet" / name, target))


def frame_of(clip, share):
    video = Video(str(clip))
    (frame,) = video.frames([int(share * video.frame_count)])
    return frame


def frames_of(clip, count, step=3):
    return list(Video(str(clip)).frames(range(0, count * step, step)))


def write_roles(path, *entities):
    """Each entity is a role, for the next picture, or a whole entry."""
    entries = [
        {"role": entity, "references": [f"@Image{n}"]} if isinstance(entity, str) else entity
        for n, entity in enumerate(entities, 1)
    ]
    Path(path).write_text(json.dumps({"entities": entries}))
    return Path(path)
