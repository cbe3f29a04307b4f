"""Tells a spent account from a spent model and from a limit that passes, and gives the cure.

Some limits are named only in a message. Those count only with the status 429, and in the vendor's
own phrase, since a message may echo the prompt.
"""

import re

_LABELLED = (400, 403, 429)
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance")
_CAPPED = re.compile(r"billing_hard_limit|(project|organization)_(spend|usage)_limit_exceeded")
_DAILY = re.compile(r"PerDay|_per_day")
_GOOGLE_LIMIT = re.compile(r"Quota exceeded for metric: (\S+), limit: (\d+)")
_OPENAI_DAILY = re.compile(r"per day \([RT]PD\)")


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


def model_spent(status: int, labels: str, message: str, judge: str) -> str:
    """The cause and the cure, or nothing."""
    limits = _GOOGLE_LIMIT.findall(message) if status == 429 else []
    if any(int(limit) == 0 for _, limit in limits):
        other = "" if "flash" in judge else ", or use --judge gemini:gemini-3.8-flash"
        return f"this key's limit for the model is 0, as on the free tier; turn on billing{other}"
    daily = [f" of {limit}" for metric, limit in limits if "per_day" in metric]
    labelled = status in _LABELLED and _DAILY.search(labels)
    if not (daily or labelled or (status == 429 and _OPENAI_DAILY.search(message))):
        return ""
    size = next(iter(daily or [f" of {limit}" for _, limit in limits]), "")
    when = "after midnight Pacific time" if judge.startswith("gemini:") else "when it is back"
    is_free = "FreeTier" in labels or any("free_tier" in metric for metric, _ in limits)
    other = "turn on billing" if is_free else "with --judge-tier batch, which has its own quota"
    return f"the model's daily quota{size} is spent; run again {when}, or {other}"


def is_spend_rate(message: str) -> bool:
    return "spend-based rate limit" in message
