"""Reads the fields of a server's error. Its message may echo the prompt, so it decides nothing."""

import re
from collections.abc import Iterator
from typing import Any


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
