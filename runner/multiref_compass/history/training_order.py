"""Reads the order of training from checkpoints' names, or says why they do not show it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

_LAST = re.compile(r"(?<![a-z])(?:final|last|latest)(?![a-z])", re.IGNORECASE)
# The dots of v1.10 and of 1.2.3 are no decimal points.
_VERSION = re.compile(r"(?<![a-z])v\d+(?:\.\d+)+|\d+(?:\.\d+){2,}", re.IGNORECASE)
_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e[+-]?\d{1,2}(?!\d))?)([kmb](?![a-z]))?")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
# Each is matched at the end of the text before a number.
_COUNTS_TRAINING = re.compile(r"(?:epoch|ep|step|iter|iteration|ckpt|checkpoint|\bv)s?[\W_]*$")
_COUNTS_SOMETHING_ELSE = re.compile(
    r"(?<![a-z])(?:loss|lr|seed|rank|shard|gpu|fid|fvd|fad|acc|score|reward|val|cfg)[\W_]*$"
)
_YEAR = re.compile(r"20\d\d(?:\d{4})?")


class UnknownOrderError(ValueError):
    """Its message is the reason."""


class _Name(NamedTuple):
    text: str
    words: tuple[str, ...]  # before each number, and after the last
    digits: tuple[str, ...]
    values: tuple[Decimal, ...]


def training_order(names: Sequence[str]) -> list[str]:
    """step-500, step-1k, step-1.5M, final."""
    last = [name for name in names if _LAST.search(name)]
    if len(last) > 1:  # then the word may be the training's name
        marks = [len(_LAST.findall(name)) for name in names]
        last = [name for name, own in zip(names, marks, strict=True) if own > min(marks)]
    if len(last) > 1:
        raise UnknownOrderError(f"both '{last[0]}' and '{last[1]}' may be the last")
    read = [_read(name) for name in names if name not in last]
    if len(read) > 1:
        words = _pattern(read)
        read.sort(key=lambda name: name.values)
        for earlier, later in pairwise(read):
            if earlier.values == later.values:
                raise UnknownOrderError(f"'{earlier.text}' and '{later.text}' have the same number")
        _check_numbers(read, words)
    return [*(name.text for name in read), *last]


def _read(name: str) -> _Name:
    parts = _NUMBER.split(_VERSION.sub(lambda found: found[0].replace(".", "_"), name.lower()))
    digits, units = parts[1::3], parts[2::3]
    values = (Decimal(n) * _UNITS[unit or ""] for n, unit in zip(digits, units, strict=True))
    return _Name(name, tuple(parts[::3]), tuple(digits), tuple(values))


def _pattern(names: Sequence[_Name]) -> tuple[str, ...]:
    """The words that all share. A bare number may stand beside step-500."""
    model = max(names, key=lambda name: sum(map(len, name.words)))
    for name in names:
        is_bare = name.words == ("", "") and model.words[1:] == ("",)
        if name.words != model.words and not is_bare:
            raise UnknownOrderError(f"'{name.text}' and '{model.text}' share no pattern")
    return model.words


def _check_numbers(names: Sequence[_Name], words: Sequence[str]) -> None:
    """The names are sorted by the first number that varies, which must be one that counts up."""
    columns = list(zip(*(name.values for name in names), strict=True))
    first, *others = (place for place, column in enumerate(columns) if len(set(column)) > 1)
    digits, label = [name.digits[first] for name in names], words[first]
    leads = _COUNTS_TRAINING.search(label) or all(map(_YEAR.fullmatch, digits))
    agree = all(list(columns[place]) == sorted(columns[place]) for place in others)
    if not (leads or agree) or (not others and _COUNTS_SOMETHING_ELSE.search(label)):
        raise UnknownOrderError(f"no number in '{names[0].text}' surely counts the training")
    fractions = {number.partition(".")[2] for number in digits} - {""}
    if len(set(map(len, fractions))) > 1 and any(f[1:].endswith("0") for f in fractions):
        raise UnknownOrderError("a number such as 1.10 may come before 1.9, or after it")
