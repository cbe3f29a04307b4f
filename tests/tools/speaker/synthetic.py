"""An ECAPA checkpoint of the published layout, with random values."""

from pathlib import Path

from metric_tools.speaker.rule import ECAPA
from tests.workers import run_script

SCRIPT = Path(__file__).with_name("library.py")


def install(venv, shared, model_cache):
    folder = Path(model_cache, ECAPA)
    if not (folder / "embedding_model.ckpt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run_script(venv, "speaker", SCRIPT, folder, writable=folder)
