"""Puts a task's cases to the real worker, and keeps of the outcome what a golden holds."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from metric_tools.protocols.tasks import TASKS
from multiref_compass import locations
from multiref_compass.catalogue.programs import tool
from tests.golden import calls, samples
from tests.golden.cases import cases_of
from tests.judge_server import JudgeServer
from tests.workers import ROOT, SYNTHETIC, fetch_weights, run_script, serving

REMOTE_JUDGE = "judge"
# By each task's class, so that the class is held too. A model is in the cache key, not the method.
GEMINI = {"pro": "gemini:gemini-3.1-pro-preview", "flash": "gemini:gemini-3.5-flash"}
OPENAI = {"judge": "openai:model", "hears": True}
SILERO = "silero-vad:silero_vad/data/*"
WHEEL_WEIGHTS = {
    "lips": ["mediapipe:mediapipe/modules/face_*/*.tflite", SILERO],
    "speaker": ["Resemblyzer:resemblyzer/pretrained.pt", SILERO],
    "syncnet": [SILERO],
    "whisper": [SILERO],
}


@contextmanager
def observing(venv, name, synthetic_models=None):
    """Yields observe(task), which returns that task's golden as the tool gives it today."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, wheels = Path(scratch), _wheel_weights(venv, name)
        samples.derive(folder)
        _fetch_published_weights(name)
        models = _joined(name, synthetic_models, folder / "models") if name in SYNTHETIC else None
        with serving(venv, name, [ROOT / "examples", folder], models) as ask:

            def respond(task, case, options=None, secrets=None):
                sample = {key: _located(value, folder) for key, value in case.sample.items()}
                options = {"device": "cpu"} | (options or {}) | case.options
                return _held(ask(task, options, case.inputs, secrets, **sample))

            def observe(task):
                cases = cases_of(name, task)
                if name == REMOTE_JUDGE:
                    return _with_calls(respond, task, cases)
                return wheels | {"cases": {key: respond(task, case) for key, case in cases.items()}}

            yield observe


def _with_calls(respond, task, cases):
    texts, observed = calls.Texts(), {}
    gemini = {"judge": GEMINI[TASKS[task].tier if task in TASKS else "pro"]}
    for key, case in cases.items():
        responses, requests = {}, {}
        for provider, options in {"gemini": gemini, "openai": OPENAI}.items():
            with JudgeServer() as server:
                replies = iter(case.replies)
                server.answers = lambda _, replies=replies: next(replies, None)
                options = options | {"base_url": server.url}
                responses[provider] = respond(task, case, options, {"api_key": "sesame-1234"})
            requests[provider] = [calls.described(call, texts) for call in server.requests]
        alike = responses["gemini"] == responses["openai"]
        observed[key] = (responses["gemini"] if alike else responses) | {"requests": requests}
    return {"cases": observed, "texts": texts.lines()}


def _held(response):
    assert response.status != "error" or response.code == "bad_request", response.reason
    fields = {"status", "code", "score", "raw_score", "details", "output"}
    held = _without_reasons(response.model_dump(mode="json", include=fields))
    return {key: value for key, value in held.items() if value not in (None, {})}


def _without_reasons(value):
    """A reason may be reworded within a version."""
    if isinstance(value, dict):
        return {key: _without_reasons(v) for key, v in value.items() if key != "reason"}
    return [_without_reasons(entry) for entry in value] if isinstance(value, list) else value


def _located(value, folder):
    if isinstance(value, list):
        return [_located(entry, folder) for entry in value]
    return folder / value if isinstance(value, Path) else value


def _wheel_weights(venv, name):
    if name not in WHEEL_WEIGHTS:
        return {}
    script = Path(__file__).with_name("wheel_weights.py")
    return {"wheel_weights": run_script(venv, name, script, *WHEEL_WEIGHTS[name])}


def _fetch_published_weights(name):
    if name not in SYNTHETIC:
        fetch_weights(name)
    for task in tool(name).spec.methods:
        for case in cases_of(name, task).values():
            if "models" in case.options:
                fetch_weights(name, case.options["models"])


def _joined(name, synthetic_models, folder):
    """One model cache with the synthetic weights and, for the other models, the published ones."""
    for repo in {weights.repo for weights in tool(name).spec.weights if weights.repo}:
        source = synthetic_models if (synthetic_models / repo).exists() else locations.model_cache()
        (folder / repo).parent.mkdir(parents=True, exist_ok=True)
        (folder / repo).symlink_to(source / repo)
    return folder
