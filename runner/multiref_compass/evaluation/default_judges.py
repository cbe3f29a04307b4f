"""The judge and the profile of a command that names none."""

from pathlib import Path

from metric_tools.judging.registry import DEFAULT_PROVIDER, REMOTE
from multiref_compass.catalogue.judges import NO_JUDGE
from multiref_compass.catalogue.profiles import asks_for_all
from multiref_compass.console import say
from multiref_compass.errors import InputError
from multiref_compass.runs.switching import stored_config
from multiref_compass.settings import Settings

JUDGE_OPTIONS = {"judge", "judge_hears", "judge_max_images", "judge_fps"}  # a folder keeps these
_CHOICES = {"profile", "judge", "judge_base_url", "judge_tier"}


def with_folders_judges(settings: Settings, folder: Path) -> Settings:
    """With the judges of the run in `folder`, unless `--judge` names another, so that running
    into it again pays for nothing twice."""
    earlier = None if settings.judge or not folder.is_dir() else stored_config(folder)
    if earlier is None or earlier.settings.get("judge") == NO_JUDGE:
        return settings
    judges = {name: info.judge for name, info in earlier.provenance.items() if info.judge}
    if not judges:
        return settings
    address = earlier.settings.get("judge_base_url")
    if address and not settings.judge_base_url:  # a folder must not choose who gets a key
        raise InputError(
            f"{folder} was judged through {address}; add --judge-base-url {address} to go on with "
            "that judge, or choose another with --judge"
        )
    if typed := earlier.settings.get("judge"):
        say(f"{folder} keeps its judge, {typed}; --judge chooses another")
    kept = {
        name: earlier.settings[name]
        for name in JUDGE_OPTIONS
        if getattr(settings, name) in (None, "") and earlier.settings.get(name) not in (None, "")
    }
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    return Settings.parse(**given | kept | {"earlier_judges": judges})


def with_default_profile(settings: Settings) -> Settings:
    """The bare command does the most that it can: with no judge to ask, that is `lite`."""
    has_key = any(provider.secret_variable() for provider in REMOTE.values())
    if has_key or _CHOICES & settings.model_fields_set or not asks_for_all(settings.metrics):
        return settings
    if _was_judged_before(settings):
        return settings
    say(
        "profile: lite, with no judge, since no judge's key is set; for all 14 metrics, "
        f"set {DEFAULT_PROVIDER.key_variable}, and the profile will be reference"
    )
    return settings.model_copy(update={"profile": "lite", "judge": NO_JUDGE})


def _was_judged_before(settings: Settings) -> bool:
    """The same command then runs again from the cache, with no key."""
    earlier = stored_config(settings.output) if settings.output.is_dir() else None
    if earlier is None or earlier.profile != settings.profile:
        return False
    return any(info.tool == "judge" and info.environments for info in earlier.provenance.values())
