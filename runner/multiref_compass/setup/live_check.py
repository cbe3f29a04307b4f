"""`doctor --live`: one small clip, sent to each remote model that a run would use."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from metric_tools.contract import Usage
from metric_tools.judging.registry import REMOTE
from multiref_compass.catalogue.backend import TIER_OPTION, Backend
from multiref_compass.catalogue.metrics import Metric
from multiref_compass.catalogue.prices import total
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import prepare
from multiref_compass.engine.quoter import Quoter
from multiref_compass.errors import InputError
from multiref_compass.evaluation.running import run_steps
from multiref_compass.locations import TRIAL_CLIP, cache_root
from multiref_compass.manifest.sample import Sample
from multiref_compass.settings import Settings
from multiref_compass.setup.doctor import Finding
from multiref_compass.setup.installing import profile_backends

TASK = "live_check"
# scripts/live_check_clip.py makes the clip. The judge is told neither of these.
COLOURS = ["blue", "yellow", "red"]
WORDS = "This is how my voice sounds when I read a long sentence aloud in a quiet room."

HEARD_SHARE = 0.7  # of the words; a guess finds only the commonest
TOLERATED_EXCESS = 1.25  # of billed tokens over the estimate
_OF_THE_SERVICE = ("judge", "base_url", "location", "hears", "max_images", "timeout", TIER_OPTION)


def _remote_judges(settings: Settings) -> list[Backend]:
    """One back end of the check's task for each model, as the profile's metrics would reach it."""
    found: list[Backend] = []
    for backend in profile_backends(settings).values():
        options = {key: backend.options[key] for key in _OF_THE_SERVICE if key in backend.options}
        if options.get(TIER_OPTION) == "batch":  # a job may take a day
            del options[TIER_OPTION]
        if backend.is_remote_judge and all(_differ(options, other.options) for other in found):
            found.append(replace(backend, task=TASK, metric=Metric(), options=options))
    if not found:
        raise InputError(
            "--live checks remote judges, and these metrics would use none; "
            "add --judge gemini or --judge openai:MODEL"
        )
    return found


def _differ(options: dict[str, object], others: dict[str, object]) -> bool:
    return options | {"timeout": None} != others | {"timeout": None}


def check_live(settings: Settings) -> Iterator[Finding]:
    spent = []
    for backend in _remote_judges(settings):
        usage, findings = _checked(backend, settings)
        spent.append(usage)
        yield from findings
    if settings.judge_tier == "batch":
        yield Finding("note", "batch", "not tried, as a job may take a day; these were standard")
    if (usage := total(spent)).calls:
        yield Finding("ok", "live check", f"calls: {usage.calls}; {_cost(usage)}")


def _checked(backend: Backend, settings: Settings) -> tuple[Usage, list[Finding]]:
    """With a cache of its own, so that the service answers every time."""
    if backend.blocked:
        return Usage(), [Finding("problem", backend.judge, f"not asked: {backend.blocked.reason}")]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        clip = shutil.copy(TRIAL_CLIP, folder)
        own = {"result_cache": folder / "cache", "output": cache_root() / "doctor"}
        sample = Sample(sample_id=TASK, model_name="", prompt="", video_path=str(clip))
        job = Job([sample], [TASK], {TASK: backend}, settings.model_copy(update=own))
        prepared = prepare(job)
        outputs = run_steps(prepared)
        if outputs.interrupted:
            raise KeyboardInterrupt
        usage = outputs.work.usage
        if outputs.failures:
            return usage, [Finding("problem", backend.judge, outputs.failures[TASK])]
        with closing(Quoter(prepared)) as quoter:
            [expected] = quoter.quotes(prepared.plan.tasks, {}).values()
    noticed = outputs.made[0][1]
    return usage, [
        _version(backend, usage),
        _sight(backend, noticed["colours"]),
        _hearing(backend, noticed["words"]),
        _bill(backend, usage, expected.usage),
    ]


def _version(backend: Backend, usage: Usage) -> Finding:
    served = ", ".join(map(_quoted, usage.model_versions))
    if not served:
        return Finding("note", backend.judge, "the reply names no version")
    return Finding("ok", backend.judge, f"served as {served}")


def _sight(backend: Backend, colours: list[str]) -> Finding:
    # Two frames fall in the first and the last third.
    shown = COLOURS[::2] if backend.options.get("max_images") == 2 else COLOURS
    seen = list(dict.fromkeys(colours))
    if seen == shown:
        return Finding("ok", backend.judge, "saw the clip")
    cause = f"it shows {', '.join(shown)}, and the reply has {', '.join(seen) or 'no colour'}"
    cure = "check that the model and the server take pictures"
    return Finding("problem", backend.judge, f"did not see the clip: {cause}; {cure}")


def _hearing(backend: Backend, words: str) -> Finding:
    if not backend.options.get("hears", REMOTE[backend.judge.partition(":")[0]].hears):
        return Finding("note", backend.judge, "was sent no sound; --judge-hears sends it")
    spoken, written = (set(re.findall(r"\w+", t.lower())) for t in (WORDS, words))
    if len(spoken & written) >= HEARD_SHARE * len(spoken | written):
        return Finding("ok", backend.judge, "heard the clip")
    cause = f"the reply has {_quoted(words) or 'no words'}"
    cure = "--judge-deaf skips the metrics that need hearing"
    return Finding("problem", backend.judge, f"did not hear the clip: {cause}; {cure}")


def _bill(backend: Backend, usage: Usage, expected: Usage) -> Finding:
    allowed = f"{expected.input_tokens:,} in and {expected.output_tokens:,} out"
    if usage.estimated_calls:
        text = f"gave no count of tokens for a call, so it is charged by estimate; {_cost(usage)}"
        return Finding("note", backend.judge, text)
    billed = f"billed {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    billed += f" for {usage.calls} calls" if usage.calls > 1 else ""
    text = f"{billed}, against an estimate of {allowed}; {_cost(usage)}"
    ratio = max(
        usage.input_tokens / expected.input_tokens, usage.output_tokens / expected.output_tokens
    )
    if ratio > TOLERATED_EXCESS:
        return Finding("note", backend.judge, f"{text}; a run may cost more than its estimate")
    return Finding("ok", backend.judge, text)


def _cost(usage: Usage) -> str:
    return "cost unknown, add --judge-price" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"


def _quoted(text: str) -> str:
    """A server's words, fit for a terminal."""
    return repr(text[:120]) if text.strip() else ""
