"""A checkpoint of DOVER++'s published layout, filled with noise."""

from pathlib import Path

from metric_tools.models.weights import folder_of
from metric_tools.serving.spec import tool_spec
from tests.parity import make_checkpoint


def install(venv, shared, model_cache):
    spec = tool_spec("dover")
    weights = spec.weights_of(spec.models["network"])
    path = folder_of(weights, Path(model_cache)) / weights.files[0]
    return make_checkpoint(venv, shared, "dover", "dover", path)
