"""Reads a server's error, and tells a spent account from a spent model and from a passing limit.

Its message may echo the prompt, so its fields decide. A limit that is named only in the message
counts only with the status 429, and in the vendor's own phrase.
"""

import re
from collections.abc import Iterator
from typing import Any

from metric_tools.judging.registry import GEMINI, ProviderSpec

_LABELLED = (400, 403, 429)
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance")
_CAPPED = re.compile(r"billing_hard_limit|(project|organization)_(spend|usage)_limit_exceeded")
_DAILY = re.compile(r"PerDay|_per_day")
_GOOGLE_LIMIT = re.compile(r"Quota exceeded for metric: (\S+), limit: (\d+)")
_OPENAI_DAILY = re.compile(r"per day \([RT]PD\)")


def message(body: object) -> object:
    for key in ("error", "message"):
        if isinstance(body, dict) and key in body:
            body = body[key]
    return body


def labels(body: object) -> str:
    """Google's and OpenAI's names for a cause, such as `insufficient_quota`, one a line."""
    error = _error(body)
    found = [error.get(key) for key in ("code", "type", "status")]
    for detail in _objects(error.get("details")):
        found.append(detail.get("reason"))
        for quota in (*_objects(detail.get("violations")), *_objects([detail.get("metadata")])):
            found += [quota.get("quotaId"), quota.get("quotaMetric"), quota.get("quota_limit")]
    return "\n".join(label for label in found if isinstance(label, str) and " " not in label)


def retry_delay(body: object) -> float | None:
    for detail in _objects(_error(body).get("details")):
        if delay := re.fullmatch(r"(\d+(?:\.\d+)?)s", str(detail.get("retryDelay"))):
            return float(delay[1])
    return None


def _error(body: object) -> dict[str, Any]:
    """OpenAI's SDK has taken the outer object off, and some gateways add a list."""
    outer = next(_objects(body if isinstance(body, list) else [body]), {})
    return next(_objects([outer.get("error")]), outer)


def _objects(values: object) -> Iterator[dict[str, Any]]:
    return (v for v in (values if isinstance(values, list) else ()) if isinstance(v, dict))


def account_spent(status: int, labels: str, message: str) -> str:
    """The cause and the cure, or nothing."""
    if status == 429 and "monthly spending cap" in message:
        page = "billing" if "billing account" in message.lower() else "spend"
        return f"the monthly spending cap is reached; raise it at ai.studio/{page} and run again"
    if status in _LABELLED and _CAPPED.search(labels):
        return "the account's spending limit is reached; raise it and run again"
    depleted = status == 429 and "credits are depleted" in message
    if status == 402 or depleted or (status in _LABELLED and _NO_CREDIT.search(labels)):
        return "the account's credit is spent; add some and run again"
    return ""


def model_spent(status: int, labels: str, message: str, provider: ProviderSpec, model: str) -> str:
    """The cause and the cure, or nothing."""
    limits = _GOOGLE_LIMIT.findall(message) if status == 429 else []
    if any(int(limit) == 0 for _, limit in limits):
        other = "" if "flash" in model else f", or use --judge gemini:{GEMINI.defaults['flash']}"
        return f"this key's limit for the model is 0, as on the free tier; turn on billing{other}"
    daily = [f" of {limit}" for metric, limit in limits if "per_day" in metric]
    labelled = status in _LABELLED and _DAILY.search(labels)
    if not (daily or labelled or (status == 429 and _OPENAI_DAILY.search(message))):
        return ""
    size = next(iter(daily or [f" of {limit}" for _, limit in limits]), "")
    is_free = "FreeTier" in labels or any("free_tier" in metric for metric, _ in limits)
    other = "turn on billing" if is_free else "with --judge-tier batch, which has its own quota"
    return f"the model's daily quota{size} is spent; run again {provider.quota_returns}, or {other}"


def is_spend_rate(message: str) -> bool:
    return "spend-based rate limit" in message
