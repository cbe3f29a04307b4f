"""The bare command does the most that it can: with no judge to ask, that is `lite`."""

import os

from multiref_compass.catalogue.judges import NO_JUDGE
from multiref_compass.catalogue.profiles import asks_for_all
from multiref_compass.console import say
from multiref_compass.locations import variable
from multiref_compass.runs.switching import stored_config
from multiref_compass.settings import Settings

_CHOICES = {"profile", "judge", "judge_base_url", "judge_tier"}
_KEYS = ("GEMINI_API_KEY", "OPENAI_API_KEY")


def with_default_profile(settings: Settings) -> Settings:
    has_key = variable("GEMINI_CREDENTIALS") or any(os.environ.get(k, "").strip() for k in _KEYS)
    if has_key or _CHOICES & settings.model_fields_set or not asks_for_all(settings.metrics):
        return settings
    if _was_judged_before(settings):
        return settings
    say(
        "profile: lite, with no judge, since no judge's key is set; for all 14 metrics, "
        "set GEMINI_API_KEY, and the profile will be reference"
    )
    return settings.model_copy(update={"profile": "lite", "judge": NO_JUDGE})


def _was_judged_before(settings: Settings) -> bool:
    """The same command then runs again from the cache, with no key."""
    earlier = stored_config(settings.output) if settings.output.is_dir() else None
    if earlier is None or earlier.profile != settings.profile:
        return False
    return any(info.tool == "judge" and info.environments for info in earlier.provenance.values())
