"""Reads rows that come from Python, in which the id, the model and the prompt may be left out."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pandas import DataFrame

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.reading import typed_sheet
from multiref_compass.files.sheets.records import Columns, frame_columns
from multiref_compass.manifest.asking import ASKED
from multiref_compass.manifest.reader import read_frame
from multiref_compass.manifest.sample import OwnColumns, Sample

LooseRow = Mapping[str, Any] | str | PathLike[str]  # a path stands for {"video_path": path}
Rows = DataFrame | LooseRow | Iterable[LooseRow]
Asked = tuple[str | None, ...]  # the cells that the rows of one id share

SOURCE = Path("<rows>")  # for messages; relative paths start at the working folder
_PLACE = "#"  # a column that keeps a row of empty cells from being taken for a blank line


def read_rows(rows: Rows, own: OwnColumns | None = None) -> list[Sample]:
    """A clip's id is its file's name, and its model is its folder's, unless the row says."""
    columns = frame_columns(rows) if isinstance(rows, DataFrame) else _columns(rows)
    if isinstance(rows, DataFrame) and len(rows) and not columns:
        raise InputError(f"{SOURCE}: no column 'video_path'")
    count = len(columns[0][1]) if columns else 0
    if not count:
        return []
    sheet = typed_sheet([*columns, (_PLACE, range(count))], SOURCE, ["video_path"])
    cells = [{"prompt": ""} | row.cells for row in sheet.rows]
    _name(cells)
    return read_frame(DataFrame(cells, dtype=object), SOURCE, own)


def _columns(rows: LooseRow | Iterable[LooseRow]) -> Columns:
    is_one = isinstance(rows, Mapping | str | PathLike) or not isinstance(rows, Iterable)
    records: list[Mapping[Any, Any]] = []
    for number, row in enumerate([rows] if is_one else rows, 1):  # type: ignore[arg-type]
        if not isinstance(row, Mapping | str | PathLike):
            raise InputError(
                f"{SOURCE}: row {number} is of the type {type(row).__name__}; save the clip to a "
                'file, and give a row like {"video_path": "a.mp4"}'
            )
        records.append(row if isinstance(row, Mapping) else {"video_path": row})
    names = dict.fromkeys(name for record in records for name in record)
    if records and not names:
        raise InputError(f"{SOURCE}: no column 'video_path'")
    return [(str(name), [record.get(name) for record in records]) for name in names]


def _name(rows: list[dict[str, str]]) -> None:
    """Rows that ask for different things never get one id, since an id's rows share a checklist."""
    for row in rows:
        folder = Path(row["video_path"].strip()).absolute().parent
        row["model_name"] = row.get("model_name", "").strip() or folder.name.strip() or "model"
        row["sample_id"] = row.get("sample_id", "").strip()
    ids = _Ids({row["sample_id"]: _asked(row) for row in rows})
    taken = {(row["sample_id"], row["model_name"], row.get("seed")) for row in rows}
    untried: dict[object, Iterator[str]] = {}  # each search goes on where the last like it ended
    for row in [row for row in rows if not row["sample_id"]]:
        stem, asked = Path(row["video_path"].strip()).stem.strip() or "clip", _asked(row)
        maker = row["model_name"], row.get("seed")
        names = untried.setdefault((stem, asked, maker), ids.fit_for(stem, asked))
        row["sample_id"] = next(name for name in names if (name, *maker) not in taken)
        taken.add((row["sample_id"], *maker))


class _Ids:
    """STEM, STEM#2 and so on. Each belongs to what its first row asks for."""

    def __init__(self, asked: dict[str, Asked]) -> None:
        self._asked = asked
        self._counts = Counter[str]()
        self._sorted: defaultdict[tuple[str, Asked], list[str]] = defaultdict(list)

    def fit_for(self, stem: str, asked: Asked) -> Iterator[str]:
        names = self._sorted[stem, asked]
        for place in itertools.count():
            while place == len(names):
                self._counts[stem] += 1
                name = f"{stem}#{self._counts[stem]}" if self._counts[stem] > 1 else stem
                self._sorted[stem, self._asked.setdefault(name, asked)].append(name)
            yield names[place]


def _asked(row: Mapping[str, str]) -> Asked:
    return tuple(row.get(name) for name in ("board", *ASKED))
