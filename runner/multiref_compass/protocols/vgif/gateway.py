"""Chooses the judge, behind the original's Bearer gateway if one is set."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metric_tools.contract import Code, Response
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.judges import require_judge
from multiref_compass.catalogue.metrics import Metric
from multiref_compass.catalogue.profiles import Choice, Profile
from multiref_compass.settings import Settings

_NO_KEY = "VGIF_BASE_URL names a gateway, but there is no key for it; set VGIF_API_KEY"
_NO_ADDRESS = "VGIF_API_KEY is a gateway's key; set VGIF_BASE_URL too, or set GEMINI_API_KEY"


def judged(
    name: str, metric: Metric, label: str, flags: Mapping[str, Any]
) -> tuple[Settings, dict[str, Backend]]:
    """A gateway speaks Gemini's format. It gets its own key alone, and nobody else gets that."""
    address, key = (os.environ.get(f"VGIF_{v}", "").strip() for v in ("BASE_URL", "API_KEY"))
    asked = flags.get("judge_base_url")
    is_gemini = (flags.get("judge") or "gemini").partition(":")[0] == "gemini"
    if not is_gemini or (asked and address and asked.rstrip("/") != address.rstrip("/")):
        address = key = ""
    settings = Settings.parse(**{**flags, "judge_base_url": asked or address}, profile="vgif")
    require_judge(settings)
    profile = Profile(metrics={name: metric}, backends={name: Choice(label=label)})
    backend = choose_backends([name], profile, settings)[name]
    if key and settings.judge_base_url:
        backend = replace(backend, secrets={"bearer": key}, blocked=None)
    elif address or (key and backend.blocked):
        no_key = Response.unscored(Code.CREDENTIALS, _NO_KEY if address else _NO_ADDRESS)
        backend = replace(backend, secrets={}, blocked=no_key)
    return settings, {name: backend}
