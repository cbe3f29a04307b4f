"""Checkpoints of the published layout, with values that mean nothing."""

import tempfile
from pathlib import Path

from metric_tools.models.weights import folder_of
from metric_tools.serving.spec import tool_spec
from tests.parity import make_checkpoint
from tests.workers import run_script

INSIDE = Path(__file__).parent / "inside"
BOX = (64, 64, 192, 192)  # left, top, right, bottom


def install(venv, shared, model_cache, box=BOX):
    """S3FD reports one face at `box` in every frame, so 0.8 s of speech gives a score."""
    make_checkpoint(venv, shared, "syncnet", "syncnet", path_of("syncnet_v2", model_cache))
    detector = path_of("s3fd", model_cache)
    if not detector.exists():
        with tempfile.TemporaryDirectory(dir=detector.parent) as folder:
            written = Path(folder, detector.name)
            run_script(venv, "syncnet", INSIDE / "one_face.py", shared, written, *box)
            written.replace(detector)


def install_for_parity(venv, shared, model_cache):
    """The checkpoints that upstream's outputs were recorded with."""
    for model, name in (("s3fd", "s3fd"), ("syncnet_v2", "syncnet")):
        make_checkpoint(venv, shared, "syncnet", name, path_of(model, model_cache))


def path_of(model, model_cache):
    weights = tool_spec("syncnet").weights_of(model)
    return folder_of(weights, Path(model_cache)) / weights.files[0]
