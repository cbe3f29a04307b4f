"""Scores that are stored as tables: a scorer's, or the per_sample.csv files of a folder."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code, explain
from multiref_compass.catalogue.metrics import MetricInfo, catalogue
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import Sheet, read_sheet
from multiref_compass.files.sheets.reading import number_in
from multiref_compass.manifest.reader import infer_board
from multiref_compass.manifest.sample import IDENTITY, Identity, Sample, describe, identity_in
from multiref_compass.runs.grid import INDICATIVE, JUDGE_SD, Source, is_score
from multiref_compass.runs.judge_versions import CHECKLIST, JOINT
from multiref_compass.runs.provenance import Conditions, Provenance
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import UNKNOWN_PROVENANCE, as_shown

NAMES = ("sample_id", "model_name")
PER_SAMPLE = "metrics/*/per_sample.csv"
# The original leaves three metrics on their back ends' scales.
ORIGINAL_SCALES = {"visual_quality": (0, 1), "entity_fidelity": (0, 1), "audio_quality": (1, 10)}

_OUR_SCALE = (1, 5)
_NEEDED = ("", ".status", ".code", ".provenance")  # after a metric's name, in a scorer's table
_OF_PER_SAMPLE = (*NAMES, "score", "status")  # the columns that it needs
_OF_A_ROW = {"judge_versions": (), "inputs": "", "checklist": "", "prompt": "", "length": None}

Cells = dict[str, str]
Parsed = TypeVar("Parsed")


def scorers_table(sheet: Sheet, path: Path) -> Source:
    names = [c.removesuffix(".status") for c in sheet.columns if c.endswith(".status")]
    needed = (name + end for name in names or ["METRIC"] for end in _NEEDED)
    if lacking := [column for column in needed if column not in sheet.columns]:
        raise InputError(
            f"{path} has no column '{lacking[0]}'; give a run folder, or a scorer's table "
            "that was saved with all its columns"
        )
    if not sheet.rows:
        raise InputError(f"{path}: it has no rows")
    rows = list(_parsed(sheet, path, lambda cells: [_result(name, cells) for name in names]))
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    samples = _samples((row.cells for row in sheet.rows), path.parent.resolve())
    keys = {record.identity: origin.prompt for record, origin in columns[names[0]]}
    conditions = {sample.model_name: Conditions() for sample in samples}
    for row in rows:
        for record, origin in row:
            _note(conditions[record.model_name], record, origin)
    return Source(
        path,
        infos={name: _scorers_info(name, results) for name, results in columns.items()},
        samples=lambda: samples,
        records=lambda: (record for results in columns.values() for record, _ in results),
        conditions=lambda: conditions,
        caveats=tuple(dict.fromkeys(o.caveat for row in rows for _, o in row if o.caveat)),
        prompt_key=lambda sample: keys[sample.identity],
    )


def _result(name: str, cells: Cells) -> tuple[Record, Provenance]:
    origin = _provenance(cells[f"{name}.provenance"])
    record = _record(
        name,
        cells | {"status": cells[f"{name}.status"], "score": cells[name]},
        raw_score=cells.get(f"{name}.raw_score", "").replace(",", ".") or None,
        code=cells[f"{name}.code"] or None,
        reason=cells.get(f"{name}.reason", ""),
        details=json.loads(cells.get(f"{name}.details") or "{}"),
        usage={"model_versions": origin.judge_versions} if origin.judge_versions else None,
        backend=origin.backend,
        judge=origin.judge,
        length=origin.length,
    )
    return record, origin


_provenance = lru_cache(maxsize=4096)(Provenance.model_validate_json)


def _note(conditions: Conditions, record: Record, origin: Provenance) -> None:
    if origin.inputs:
        conditions.inputs[record.identity] = (origin.inputs,)
    if origin.checklist:
        conditions.checklists[record.identity] = (origin.checklist,)
    if record.status == "scored":  # a back end that had no work does not know its weights
        shared = origin.model_copy(update=_OF_A_ROW)
        conditions.provenances.setdefault(record.metric, set()).add(shared)
        versions = conditions.judge_versions.setdefault(record.metric, set())
        versions.update(name for text in origin.judge_versions for name in text.split(JOINT))


def _scorers_info(name: str, results: Sequence[tuple[Record, Provenance]]) -> MetricInfo:
    scored = [origin for record, origin in results if record.status == "scored"]
    origins = scored or [results[-1][1]]
    info = _info(
        name,
        {"columns", "notes", "flags", "raw_pooled"},
        backend=_distinct(origin.backend for origin in origins),
        judge=_distinct(origin.judge for origin in origins),
        indicative=any(origin.indicative for origin in origins),
        caveat=origins[-1].weakness,
        steps=[CHECKLIST] * any(origin.checklist for _, origin in results),
    )
    # Only a run knows whether its back end is the paper's.
    return info.model_copy(update={"group": origins[-1].group or info.group, "paper_scale": None})


def per_sample_tables(folder: Path) -> Source:
    """Ours or the original's. Each file is read twice, so that only one is in memory at a time."""
    warn(f"{folder} has only per_sample.csv tables: the provenance of its scores is unknown")
    paths = {path.parent.name: path for path in sorted(folder.glob(PER_SAMPLE))}
    infos = dict.fromkeys((name for name in catalogue().metrics if name in paths), MetricInfo())

    def rows() -> Iterator[Cells]:
        for name, path in paths.items():
            sheet = read_sheet(path, _OF_PER_SAMPLE)
            infos[name] = _per_sample_info(name, sheet, path)
            yield from (row.cells for row in sheet.rows)

    def records() -> Iterator[Record]:
        for name, info in infos.items():
            parse = partial(_per_sample_record, name, info)
            yield from _parsed(read_sheet(paths[name], _OF_PER_SAMPLE), paths[name], parse)

    samples = _samples(rows(), folder.resolve())
    known = Conditions(
        provenances={n: {Provenance(backend=i.backend, judge=i.judge)} for n, i in infos.items()},
        facts={(name, "scale of the scores"): _scale(info) for name, info in infos.items()},
    )
    conditions = dict.fromkeys((sample.model_name for sample in samples), known)
    return Source(
        folder, infos, lambda: samples, records, lambda: conditions, (UNKNOWN_PROVENANCE,)
    )


def _per_sample_info(name: str, sheet: Sheet, path: Path) -> MetricInfo:
    def distinct(column: str) -> str:
        return _distinct(row.cells.get(column, "") for row in sheet.rows)

    if scale := _original_scale(name, sheet):
        warn(f"{path} is on the original's scale of {scale[0]}-{scale[1]}; it is mapped to 1-5")
    entry = catalogue().metrics.get(name)
    return _info(
        name,
        columns=[key for key in entry.columns if key in sheet.columns] if entry else [],
        backend=distinct("backend"),
        judge=distinct("judge"),
        indicative=INDICATIVE in distinct("caveat"),
        options={"scale": list(scale)} if scale else {},
    )


def _original_scale(name: str, sheet: Sheet) -> tuple[int, int] | None:
    """Known by a column that only the original writes, or by a score that cannot be ours."""
    if "backend" in sheet.columns:
        return None
    scores = (number_in(row.cells["score"]) for row in sheet.rows)
    foreign = any(score is not None and not is_score(score) for score in scores)
    return ORIGINAL_SCALES.get(name) if foreign or "legacy_source_csv" in sheet.columns else None


def _scale(info: MetricInfo) -> tuple[int, ...]:
    return tuple(info.options.get("scale", _OUR_SCALE))


def _per_sample_record(name: str, info: MetricInfo, cells: Cells) -> Record:
    code = cells.get("code", "").strip()
    return _record(
        name,
        cells,
        _scale(info),
        raw_score=number_in(cells.get("raw_score", "")),
        reason=cells.get("reason", ""),
        code=code if code in Code.__members__.values() else None,
        details={key: number_in(cells.get(key, "")) for key in (*info.columns, JUDGE_SD)},
    )


def _info(name: str, from_catalogue: Collection[str] = (), **known: Any) -> MetricInfo:
    entry = catalogue().metrics.get(name) or catalogue().companions.get(name)
    described = entry.model_dump(include={"group", "summary", *from_catalogue}) if entry else {}
    return as_shown(name, MetricInfo(**described, **known))


def _samples(rows: Iterable[Cells], folder: Path) -> list[Sample]:
    """Of the rows with one identity, the first that names a board, and a clip."""
    found: dict[Identity, Cells] = defaultdict(dict)
    for cells in rows:
        own, board = found[identity_in(cells)], cells.get("board", "").strip()
        own["board"] = own.get("board") or board or infer_board(cells["sample_id"])
        if (clip := cells.get("video_path")) and "video_path" not in own:
            own["video_path"] = str(folder / clip)
    return [Sample.model_validate(_named(row) | own) for row, own in found.items()]


def _parsed(sheet: Sheet, path: Path, parse: Callable[[Cells], Parsed]) -> Iterator[Parsed]:
    """At the end, raises an error that lists every faulty row."""
    numbers: dict[Identity, int] = {}
    problems = []
    for row in sheet.rows:
        identity = identity_in(row.cells)
        try:
            if not all(identity[:2]):
                raise InputError("needs a sample_id and a model_name")
            if (first := numbers.setdefault(identity, row.number)) != row.number:
                raise InputError(
                    f"repeats row {first} ({describe(identity)}); give each clip a seed of its "
                    "own, and each checkpoint's rows a model_name, or a file, of their own"
                )
            yield parse(row.cells)
        except InputError as error:
            problems.append(f"row {row.number} {error}")
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            problems.append(f"row {row.number} has a damaged cell: {cause}")
    refuse(path, problems)


def _record(name: str, cells: Cells, scale: Sequence[int] = _OUR_SCALE, **fields: Any) -> Record:
    status, (low, high) = cells["status"].strip().lower(), scale
    if status not in ("scored", "skipped", "error"):
        raise InputError(f"has the status {status!r} on {name}, not scored, skipped or error")
    score = number_in(cells["score"]) if status == "scored" else None
    if score is not None and scale != _OUR_SCALE:
        score = LOWEST_SCORE + (HIGHEST_SCORE - LOWEST_SCORE) * (score - low) / (high - low)
    if status == "scored" and not is_score(score):
        given = f"has the score {cells['score']!r} on {name}"
        raise InputError(f"{given}, not a number from {low} to {high}")
    fields |= {"metric": name, "status": status, "score": score}
    return Record.model_validate(_named(identity_in(cells)) | fields)


def _named(identity: Identity) -> Cells:
    return dict(zip(IDENTITY, identity, strict=True))


def _distinct(texts: Iterable[str]) -> str:
    return ", ".join(sorted(set(texts) - {""}))
