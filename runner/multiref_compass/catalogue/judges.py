"""Turns `--judge` and its flags into a judge tool's options and secrets."""

from dataclasses import dataclass
from typing import Any

from metric_tools.contract import Code, Unscored
from metric_tools.judging.registry import PROVIDERS, ProviderSpec, provider_of
from multiref_compass.catalogue.programs import tool
from multiref_compass.errors import InputError
from multiref_compass.settings import LOCATION, Settings

NO_JUDGE = "none"
FLEX_TIMEOUT = 900  # seconds; both vendors may queue a flex call for up to 15 minutes


@dataclass(frozen=True)
class Judge:
    provider: ProviderSpec
    model: str
    hears: bool

    def __str__(self) -> str:
        return f"{self.provider.name}:{self.model}"


def is_local(judge: str) -> bool:
    return (provider := provider_of(judge)) is not None and not provider.is_remote


def require_judge(settings: Settings) -> None:
    """For a protocol that has nothing to score without one."""
    if settings.judge == NO_JUDGE:
        raise InputError(f"this command needs a model to ask, so it cannot take '{NO_JUDGE}'")


def choose_judge(name: str, tier: str, settings: Settings) -> Judge:
    """`name` is PROVIDER:MODEL. A provider that has default models may stand alone, or take
    PRO,FLASH in their place: a model for each of the catalogue's two classes of task."""
    provider, model = provider_of(name), name.partition(":")[2]
    if provider is None or not (model := model or _default_model(provider, tier)):
        forms = (
            n + ("[:MODEL]" if _default_model(p, tier) else ":MODEL") for n, p in PROVIDERS.items()
        )
        raise InputError(f"the judge '{name}' is not {', '.join(forms)} or {NO_JUDGE}")
    if not provider.is_remote and (settings.judge_hears or settings.judge_base_url):
        raise InputError("a local judge takes neither --judge-hears nor --judge-base-url")
    if provider.defaults and "," in model:
        pair = [each.strip() for each in model.split(",")]
        if len(pair) != 2 or not all(pair):
            cure = f"name one model, or two as {provider.name}:PRO,FLASH"
            raise InputError(f"the judge '{name}': {cure}")
        model = pair[tier == "flash"]
    hears = provider.hears if settings.judge_hears is None else settings.judge_hears
    return Judge(provider, model, hears)


def _default_model(provider: ProviderSpec, tier: str) -> str:
    return provider.defaults.get(tier) or tool(provider.tool).spec.models.get("judge", "")


def judge_options(judge: Judge, settings: Settings) -> dict[str, Any]:
    """Only what differs from the tool's defaults."""
    options: dict[str, Any] = {
        "judge": str(judge),
        "base_url": settings.judge_base_url,
        "fps": settings.judge_fps,
        "max_images": settings.judge_max_images,
        "rejudge": settings.rejudge,
        "repeats": settings.judge_repeats if settings.judge_repeats > 1 else None,
        "location": settings.variables.get(LOCATION),
        # A result that was cached without this may be of a clip that Ollama dropped.
        "checks_context": judge.provider.is_ollamas(judge.model, settings.judge_base_url),
        "models": None if judge.provider.is_remote else {"judge": judge.model},
    }
    options = {name: value for name, value in options.items() if value}
    return options if settings.judge_hears is None else options | {"hears": judge.hears}


def tier_options(provider: ProviderSpec, settings: Settings) -> dict[str, Any]:
    """Defaults, beneath a timeout that the user sets."""
    tier = settings.judge_tier
    if tier == "standard" or not provider.is_remote:
        return {}
    variable = provider.secret_variable(settings.judge_base_url)
    if variable in provider.account_variables:
        if tier == "batch":
            raise InputError(
                "Vertex takes batches only from Cloud Storage or BigQuery; use --judge-tier flex, "
                f"which costs the same, or {provider.key_variable} without {variable}"
            )
        if (location := settings.variables.get(LOCATION, "global")) != "global":
            raise InputError(
                f"Vertex serves flex only at the location global, and {LOCATION} is "
                f"'{location}'; unset it, or leave out --judge-tier"
            )
    return {"tier": tier, "timeout": FLEX_TIMEOUT} if tier == "flex" else {"tier": tier}


def judge_secrets(provider: ProviderSpec, address: str) -> dict[str, str]:
    secrets = provider.secrets(address)
    if not secrets and provider.needs_key(address):
        cure = f"{provider.how_to_give_a_key(address)}; or choose another --judge"
        raise Unscored(Code.CREDENTIALS, f"there is no key for the {provider.name} judge; {cure}")
    return secrets
