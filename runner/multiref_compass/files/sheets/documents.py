"""Reads the records of a file that is JSON Lines, a JSON array, or objects one after another."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from metric_tools.serving.strict_json import without_repeats
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import read_text

_START = re.compile(r"\S")


def read_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each record after its place in the file, such as "line 3"."""
    return parse_records(read_text(path), path)


def parse_records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    line, counted, end = 1, 0, 0
    while start := _START.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise InputError(f"{path}, {place}: this is not JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if isinstance(value, list):
            yield from ((f"record {number}", record) for number, record in enumerate(value, 1))
        else:
            yield f"line {line}", value


def check_json(text: str, path: Path) -> None:
    """For text that goes on to a parser which would let the last of two equal keys win."""
    for _ in parse_records(text, path):
        pass
