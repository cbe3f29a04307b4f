"""Turns `--judge` and the original's variables into a judge tool's options and secrets."""

import json
import os
from dataclasses import dataclass
from typing import Any

from metric_tools.contract import Code, Unscored
from metric_tools.judge import keys
from metric_tools.judge.model_names import is_ollamas
from multiref_compass.catalogue.metrics import Judging
from multiref_compass.catalogue.prices import judge_table
from multiref_compass.catalogue.programs import Tool, tool
from multiref_compass.errors import InputError
from multiref_compass.files.sheets import read_text
from multiref_compass.locations import expanded
from multiref_compass.settings import Settings

PROVIDERS = ("gemini", "openai", "local")
NO_JUDGE = "none"
MAX_ACCOUNT_BYTES = 2**20
FLEX_TIMEOUT = 900  # seconds; both vendors may queue a flex call for up to 15 minutes


@dataclass(frozen=True)
class Judge:
    provider: str
    model: str
    hears: bool

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def tool(self) -> Tool:
        return tool("local_judge" if self.provider == "local" else "judge")


def require_judge(settings: Settings) -> None:
    """For a protocol that has nothing to score without one."""
    if settings.judge == NO_JUDGE:
        raise InputError(f"this command needs a model to ask, so it cannot take '{NO_JUDGE}'")


def choose_judge(name: str, judging: Judging, settings: Settings) -> Judge:
    """`name` is PROVIDER:MODEL, or a provider alone where it has a default. Gemini also takes
    PRO,FLASH: a model for each of the catalogue's two classes of task."""
    provider, _, model = name.partition(":")
    if provider not in PROVIDERS or (provider == "openai" and not model):
        known = f"gemini[:MODEL], openai:MODEL, local[:MODEL] or {NO_JUDGE}"
        raise InputError(f"the judge '{name}' is not {known}")
    if provider == "local":
        if settings.judge_hears or settings.judge_base_url:
            raise InputError("a local judge takes neither --judge-hears nor --judge-base-url")
        return Judge(provider, model or tool("local_judge").spec.models["judge"], hears=False)
    if not model:
        named = filter(None, map(settings.variables.get, judging.variables))
        model = next(named, judge_table().gemini[judging.tier])
    elif provider == "gemini" and "," in model:
        pair = [each.strip() for each in model.split(",")]
        if len(pair) != 2 or not all(pair):
            raise InputError(f"the judge '{name}': name one model, or two as gemini:PRO,FLASH")
        model = pair[judging.tier == "flash"]
    hears = provider == "gemini" if settings.judge_hears is None else settings.judge_hears
    return Judge(provider, model, hears)


def judge_options(judge: Judge, judging: Judging, settings: Settings) -> dict[str, Any]:
    """Only what differs from the tool's defaults."""
    options: dict[str, Any] = {
        "judge": str(judge),
        "base_url": settings.judge_base_url,
        "fps": settings.number(f"{judging.family}_GEMINI_VIDEO_FPS", "MLLM_GEMINI_VIDEO_FPS"),
        "max_images": settings.judge_max_images,
        "rejudge": settings.rejudge,
        "repeats": settings.judge_repeats if settings.judge_repeats > 1 else None,
        "timeout": settings.number(f"{judging.family}_TIMEOUT"),
        "location": settings.variables.get("GOOGLE_CLOUD_LOCATION"),
        # A result that was cached without this may be of a clip that Ollama dropped.
        "checks_context": is_ollamas(str(judge), settings.judge_base_url),
        "models": {"judge": judge.model} if judge.provider == "local" else None,
    }
    options = {name: value for name, value in options.items() if value}
    return options if settings.judge_hears is None else options | {"hears": judge.hears}


def tier_options(judge: Judge, settings: Settings) -> dict[str, Any]:
    """Defaults, beneath a timeout that the user sets."""
    tier = settings.judge_tier
    if tier == "standard" or judge.provider == "local":
        return {}
    if keys.secret_variable(judge.provider, settings.judge_base_url) in keys.ACCOUNT_FILES:
        if tier == "batch":
            raise InputError(
                "Vertex takes batches only from Cloud Storage or BigQuery; use --judge-tier flex, "
                "which costs the same, or GEMINI_API_KEY without "
                "MULTIREF_COMPASS_GEMINI_CREDENTIALS"
            )
        if (location := settings.variables.get("GOOGLE_CLOUD_LOCATION", "global")) != "global":
            raise InputError(
                f"Vertex serves flex only at the location global, and GOOGLE_CLOUD_LOCATION is "
                f"'{location}'; unset it, or leave out --judge-tier"
            )
    return {"tier": tier, "timeout": FLEX_TIMEOUT} if tier == "flex" else {"tier": tier}


def judge_secrets(judge: Judge, settings: Settings) -> dict[str, str]:
    if judge.provider == "local":
        return {}
    if name := keys.secret_variable(judge.provider, settings.judge_base_url):
        if name in keys.ACCOUNT_FILES:
            return {"service_account": _service_account(os.environ[name])}
        return {"api_key": os.environ[name].strip()}
    if judge.provider == "openai" and not keys.is_vendors("openai", settings.judge_base_url):
        return {}  # a self-hosted server seldom wants one
    cure = keys.how_to_give_a_key(judge.provider, settings.judge_base_url)
    cure += "; or choose another --judge"
    raise Unscored(Code.CREDENTIALS, f"there is no key for the {judge.provider} judge; {cure}")


def _service_account(path: str) -> str:
    try:
        text = read_text(expanded(path), MAX_ACCOUNT_BYTES)
        json.loads(text)["project_id"]
    except (InputError, OSError) as error:
        raise Unscored(Code.CREDENTIALS, f"the Gemini credentials: {error}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        cause = f"{path} is not a service account's JSON with a project_id"
        raise Unscored(Code.CREDENTIALS, cause) from None
    return text
