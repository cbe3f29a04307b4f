"""JSON records, Parquet and DataFrames, whose typed values become the text that a CSV holds."""

import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.documents import parse_records
from multiref_compass.files.sheets.text import MAX_BYTES

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = list[tuple[str, Sequence[Any]]]  # each one's name and values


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
