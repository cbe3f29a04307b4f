"""Picks each metric's back end from the profile and the flags."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from metric_tools.contract import Code, Options, Response, Unscored, explain
from metric_tools.judging.registry import DEFAULT_PROVIDER, LOCAL, PROVIDERS, REMOTE, RemoteOptions
from metric_tools.serving.spec import ToolSpec
from multiref_compass.catalogue.backend import TIER_OPTION, Backend
from multiref_compass.catalogue.judges import (
    NO_JUDGE,
    choose_judge,
    is_local,
    judge_options,
    judge_secrets,
    tier_options,
)
from multiref_compass.catalogue.metrics import Metric
from multiref_compass.catalogue.prices import FREE, price_of
from multiref_compass.catalogue.profiles import Choice, Profile
from multiref_compass.catalogue.programs import Program, UserCommand, UserImage, tool
from multiref_compass.console import warn
from multiref_compass.errors import InputError
from multiref_compass.settings import LOCATION, Settings

CHECKLIST, STABLE_FACE = "checklist", "stable_speaking_frontal_face"
JUDGE_TOOLS = {provider.tool for provider in PROVIDERS.values()}
# Flags that describe one judge, each with its name among a back end's options.
_OF_ONE_JUDGE = {
    "judge_base_url": "base_url",
    "judge_hears": "hears",
    "judge_max_images": "max_images",
}


def choose_backends(
    names: Iterable[str], profile: Profile, settings: Settings
) -> dict[str, Backend]:
    """The back ends of these metrics, and then of their steps."""
    profile = _with_judges_tasks(profile, settings)
    backends = {name: _backend(name, profile, settings) for name in names}
    steps = [step for b in backends.values() if b.program for step in b.metric.steps]
    backends |= {step: _backend(step, profile, settings) for step in dict.fromkeys(steps)}
    for name, backend in backends.items():
        for step in backend.metric.steps if backend.program else ():
            # Then neither is the metric covered, unless it can do with the user's checklists.
            if backends[step].program is None and _judge_of(step, profile, settings) != NO_JUDGE:
                reason = backends[step].unavailable
                backends[name] = replace(backend, program=None, label="", unavailable=reason)
    _check_tier(backends.values(), settings.judge or profile.judge, settings)
    return backends


def _with_judges_tasks(profile: Profile, settings: Settings) -> Profile:
    """Without the entries that are `unless_judged`, where the run's judge can do their task."""
    named = settings.judge or profile.judge

    def gives_way(name: str, choice: Choice | None) -> bool:
        needs = profile.metric(name).judge
        if not (choice and choice.unless_judged and needs and named != NO_JUDGE):
            return False
        return not needs.hears or choose_judge(named, needs.tier, settings).hears

    kept = {name: c for name, c in profile.backends.items() if not gives_way(name, c)}
    return profile.model_copy(update={"backends": kept})


def _check_tier(backends: Iterable[Backend], judge: str, settings: Settings) -> None:
    if settings.judge_tier == "standard" or any(b.is_remote_judge for b in backends):
        return
    if is_local(judge) or judge == NO_JUDGE:
        remote = " and ".join(provider.title for provider in REMOTE.values())
        raise InputError(
            f"--judge-tier {settings.judge_tier} is for {remote}, and the judge is "
            f"{judge}; leave it out, or choose one of them with --judge"
        )


def _backend(name: str, profile: Profile, settings: Settings) -> Backend:
    metric = profile.metric(name)
    steps = [step for step in metric.steps if step not in _steps_turned_off(settings)]
    unjudged = [step for step in steps if _judge_of(step, profile, settings) == NO_JUDGE]
    if settings.checklists and _judge_of(name, profile, settings) is None:
        unjudged = [step for step in unjudged if step != CHECKLIST]
    metric = metric.model_copy(update={"steps": [step for step in steps if step not in unjudged]})
    choice = profile.backends.get(name, Choice())
    named = _judge_of(name, profile, settings)
    if named == NO_JUDGE:
        return _not_covered(name, metric, "it needs a judge; name one with --judge")
    if choice is not None and named is not None:
        for_entry = _for_entry(name, choice, named, settings)
        if named in REMOTE and settings.earlier_judges.get(name, "").startswith(f"{named}:"):
            named = settings.earlier_judges[name]
        return _judged(name, metric, choice, named, for_entry)
    if choice is not None and (program := _program(choice)):
        if choice.tool:
            _check_options(name, choice, Options, settings)
        options = {"seed": settings.seed} | choice.options | _flag_options(program, settings)
        missed = [step for step in unjudged if step != CHECKLIST]  # the prompt stands in for it
        left_out = [f"There is no judge, so the step {step} was left out." for step in missed]
        weakness = "" if name in profile.companions() else program.spec.caveat  # of its main task
        caveat = " ".join(filter(None, [weakness, *left_out]))
        return Backend(name, metric, program, choice.label or program.name, options, caveat=caveat)
    reason = f"the profile {Path(settings.profile).stem} has no back end for it"
    return _not_covered(name, metric, reason)


def _check_options(name: str, choice: Choice, shape: type[Options], settings: Settings) -> None:
    """Those that the runner reads too. The tool checks the rest."""
    keys = (shape.model_fields.keys() - {"judge"}) & choice.options.keys()
    try:
        shape.model_validate_json(
            json.dumps({k: choice.options[k] for k in keys}), strict=shape is RemoteOptions
        )
    except ValidationError as error:
        raise InputError(f"{settings.profile}: {name}: options.{explain(error)}") from None


def _judge_of(name: str, profile: Profile, settings: Settings) -> str | None:
    """An entry's own judge comes before the run's, but `--judge none` means none at all.

    None for an entry that does not go to a judge.
    """
    choice = profile.backends.get(name, Choice())
    if choice is None or not profile.metric(name).judge:
        return None
    if choice.tool not in JUDGE_TOOLS and _program(choice):
        return None
    if TIER_OPTION in choice.options:
        raise InputError(f"{settings.profile}: {name}: a tier is the run's; use --judge-tier")
    _check_options(name, choice, RemoteOptions, settings)
    named, own = settings.judge or profile.judge, choice.options.get("judge")
    if not settings.judge and is_local(settings.earlier_judges.get(name, "")):
        named = settings.earlier_judges[name]  # which was `lite`'s default up to 0.2.0
    if settings.judge == NO_JUDGE:
        return NO_JUDGE
    if choice.tool == LOCAL.tool and (model := choice.options.get("models", {}).get("judge")):
        return f"{LOCAL.name}:{model}"
    if own:
        return str(own)
    if choice.tool == LOCAL.tool and not is_local(named):
        return LOCAL.name
    wants_remote = choice.tool == DEFAULT_PROVIDER.tool and (is_local(named) or named == NO_JUDGE)
    return DEFAULT_PROVIDER.name if wants_remote else named


def _for_entry(name: str, choice: Choice, named: str, settings: Settings) -> Settings:
    """With the address and abilities of this entry's judge: no other server may get its key."""
    provider, runs_provider = named.partition(":")[0], settings.judge.partition(":")[0]
    if settings.judge not in ("", named, provider):
        warn(f"{name}: the profile gives it the judge {named}, so {settings.judge} is not asked")
    is_own = bool(choice.options.get("judge") or choice.tool)
    is_other = is_own and (is_local(named) or runs_provider not in ("", provider))
    fields = dict(settings)
    for flag, option in _OF_ONE_JUDGE.items():
        typed = None if is_other else fields[flag]
        written = None if is_local(named) else choice.options.get(option)
        ranked = (written, typed) if is_own else (typed, written)
        fields[flag] = next((value for value in ranked if value not in (None, "")), None)
    try:
        return Settings.parse(**fields)
    except InputError as error:
        raise InputError(f"{settings.profile}: the options of {name}, as for {error}") from None


def _not_covered(name: str, metric: Metric, reason: str) -> Backend:
    return Backend(name, metric, unavailable=Response.unscored(Code.NOT_COVERED, reason))


def _judged(name: str, metric: Metric, choice: Choice, named: str, settings: Settings) -> Backend:
    assert metric.judge is not None
    judge = choose_judge(named, metric.judge.tier, settings)
    if metric.judge.hears and not judge.hears:
        reason = f"it needs a judge that hears, and {judge} does not"
        if name == STABLE_FACE:
            reason += "; --disable-stable-face-filter scores lip sync without it"
        return _not_covered(name, metric, reason)
    provider = judge.provider
    defaults = {"seed": settings.seed} | tier_options(provider, settings)
    options = defaults | choice.options | judge_options(judge, settings)
    options |= _stored_options(name, settings)
    price = (
        price_of(judge.model, settings.judge_price, date.today()) if provider.is_remote else FREE
    )
    label = choice.label or choice.tool or "judge"
    backend = Backend(name, metric, tool(provider.tool), label, options, str(judge), price)
    try:
        return replace(backend, secrets=judge_secrets(provider, settings.judge_base_url))
    except Unscored as missing:
        return replace(backend, blocked=Response.unscored(missing.code, missing.reason))


def _stored_options(name: str, settings: Settings) -> dict[str, Any]:
    """Those that a stored run took from variables which are no longer read."""
    had_some = settings.variables.keys() - {LOCATION}
    earlier = settings.earlier_options.get(name, {}) if had_some else {}
    return {key: earlier[key] for key in ("fps", "min_face_score") if key in earlier}


def _program(choice: Choice) -> Program | None:
    needs = choice.model_dump(include={"memory_gb", "threads", "gpu_memory_gb", "network"})
    spec = ToolSpec(summary=choice.label, **needs)
    if choice.image:
        return UserImage(choice.image, spec)
    if choice.command:
        return UserCommand(tuple(choice.command), spec)
    return tool(choice.tool) if choice.tool else None


def _steps_turned_off(settings: Settings) -> list[str]:
    off = {
        STABLE_FACE: settings.disable_stable_face_filter,
        "paste_artifact": settings.disable_auto_paste or settings.paste_per_sample,
    }
    return [step for step, is_off in off.items() if is_off]


def _flag_options(program: Program, settings: Settings) -> dict[str, Any]:
    """The original's flags that belong to one tool."""
    if program.name == "speaker":
        seconds, device = settings.voice_timbre_min_speech_sec, settings.voice_timbre_device
        flags = {"min_speech_sec": seconds, "device": device}
        return {name: value for name, value in flags.items() if value is not None}
    return {}
