"""Finds what a lenient JSON reader lets by, and would turn into a number that nobody gave."""

import json
from typing import Any

MAX_DEPTH = 100  # of objects and lists; pydantic cannot read back what is twice as deep


def loads(text: str | bytes) -> Any:
    """Raises ValueError for a key that stands twice in one object, and for deep nesting."""
    too_deep = ValueError(f"the JSON is nested more than {MAX_DEPTH} deep")
    try:
        value = json.loads(text, object_pairs_hook=without_repeats)
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [inner for outer in level for inner in _inside(outer)]
        if not level:
            return value
    raise too_deep


def truth_taken_for_number(given: Any, read: Any, place: str = "") -> str:
    """Where `given` has true or false and `read`, its validated form, has a number; or nothing."""
    if isinstance(given, bool):
        return place if type(read) in (int, float) else ""
    if isinstance(given, dict) and isinstance(read, dict):
        keys: Any = (key for key in given if key in read)
    elif isinstance(given, list) and isinstance(read, list | tuple):
        keys = range(min(len(given), len(read)))
    else:
        return ""
    found = (truth_taken_for_number(given[k], read[k], f"{place}.{k}".lstrip(".")) for k in keys)
    return next(filter(None, found), "")


def _inside(value: Any) -> Any:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key[:40]!r} stands twice in one object")
        found[key] = value
    return found
