"""Reads JSON records, Parquet and DataFrames, and turns their values into the text of a CSV."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from metric_tools.contract import explain
from metric_tools.serving.strict_json import without_repeats
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.text import MAX_BYTES, read_text

if TYPE_CHECKING:
    from pandas import DataFrame

Valid = TypeVar("Valid", bound=BaseModel)
Columns = list[tuple[str, Sequence[Any]]]  # each one's name and values

_START = re.compile(r"\S")


def json_columns(text: str, path: Path, max_rows: int) -> Columns:
    """A record that lacks a key has an empty cell there."""
    records, problems = [], []
    for place, record in parse_records(text, path):
        if not isinstance(record, dict):
            problems.append(f'{place} is not an object like {{"sample_id": ...}}')
        elif record and all(isinstance(value, dict | list) for value in record.values()):
            problems.append(
                f"{place} holds a whole table; write an object for each row, "
                "as pandas does with orient='records'"
            )
        else:
            records.append(record)
    refuse(path, problems)
    names = dict.fromkeys(name for record in records for name in record)
    if len(records) > max_rows or len(records) * len(names) > MAX_BYTES // 8:
        raise InputError(f"{path} has more than the limit of {max_rows} rows, or too many keys")
    return [(name, [record.get(name) for record in records]) for name in names]


def parquet_columns(content: bytes, path: Path, max_rows: int) -> Columns:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        cure = "pip install 'multiref-compass[parquet]', or save it as CSV or JSON Lines"
        raise InputError(f"{path} is Parquet, which needs pyarrow: {cure}") from None
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if file.metadata.num_rows > max_rows or sum(g.total_byte_size for g in groups) > MAX_BYTES:
            limits = f"{max_rows} rows or {MAX_BYTES >> 20} MB"
            raise InputError(f"{path} unpacks to more than the limit of {limits}; split it")
        return frame_columns(file.read().to_pandas(integer_object_nulls=True))
    except (ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error})") from None


def frame_columns(frame: "DataFrame") -> Columns:
    """An index that has a name is a column too."""
    levels = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
    series = [*((n, frame.index.get_level_values(n).to_series()) for n in levels), *frame.items()]
    return [
        (str(name), [None if gone else v for v, gone in zip(s.tolist(), s.isna(), strict=True)])
        for name, s in series
    ]


def cells_of(values: Sequence[Any]) -> Iterator[str]:
    """Whole numbers lose their ".0" where the column has no others: a gap makes ids floats."""
    values = [None if isinstance(v, float) and v != v else v for v in values]
    whole = all(value.is_integer() for value in values if isinstance(value, float))
    for value in values:
        yield str(int(value)) if whole and isinstance(value, float) else cell_of(value)


def cell_of(value: Any) -> str:
    if not isinstance(value, str | int | float | list | tuple | dict | None):
        value = _plain(value)
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n")
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False, default=_plain, skipkeys=True)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):  # text from an old writer, or a whole file, which is no path
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"bytes": len(value)}
    return value.tolist() if hasattr(value, "tolist") else str(value)


def read_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Of JSON Lines, an array, or objects in a row: each after its place, such as "line 3"."""
    return parse_records(read_text(path), path)


def valid_records(
    records: Iterable[tuple[str, Any]], shape: type[Valid], problems: list[str]
) -> Iterator[tuple[str, Valid]]:
    """Those that have the shape, each after its place. The others are added to `problems`."""
    for place, record in records:
        try:
            yield place, shape.model_validate(record)
        except ValidationError as error:
            problems.append(f"{place}: {explain(error)}")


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
