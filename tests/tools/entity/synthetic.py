"""The five `reference` models in their published layouts, small where the layout allows it."""

from pathlib import Path

from metric_tools.models.weights import folder_of, is_present
from metric_tools.serving.spec import tool_spec
from tests.parity import make_checkpoint
from tests.tools.entity import yunet
from tests.workers import run_script

TRANSFORMERS = ("detector", "embedder", "head_embedder")


def install(venv, shared, model_cache):
    spec, cache = tool_spec("entity"), Path(model_cache)
    weights = {role: spec.weights_of(name) for role, name in spec.models.items()}
    folders = {role: folder_of(weights[role], cache) for role in weights}

    checkpoint = folders["face_embedder"] / weights["face_embedder"].files[0]
    make_checkpoint(venv, shared, "entity", "curricularface", checkpoint)
    if not is_present(weights["face_detector"], cache):
        folders["face_detector"].mkdir(parents=True, exist_ok=True)
        (folders["face_detector"] / weights["face_detector"].files[0]).write_bytes(
            yunet.onnx_file()
        )
    absent = [role for role in TRANSFORMERS if not is_present(weights[role], cache)]
    if absent:
        script = Path(__file__).parent / "inside/tiny_models.py"
        targets = [f"{role}={folders[role]}" for role in absent]
        run_script(venv, "entity", script, *targets, model_cache=cache)
    return checkpoint
