"""Reads what `history` takes: a run folder, or a scorer's table that was saved to a file."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from metric_tools import contract
from multiref_compass.catalogue.metric_info import MetricInfo
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.errors import InputError, refuse
from multiref_compass.files import sheets
from multiref_compass.manifest.sample import IDENTITY, Identity, describe
from multiref_compass.runs.folder import Run
from multiref_compass.runs.grid import Grid, Row, Scores, is_score
from multiref_compass.runs.provenance import Provenance, Provenances
from multiref_compass.runs.reader import load_scores
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import as_shown, caveats

NAMES = ("sample_id", "model_name")
_NEEDED = ("", ".status", ".code", ".provenance")  # after a metric's name


@dataclass(frozen=True)
class Source:
    path: Path
    scores: Scores
    caveats: tuple[str, ...]
    # By metric and model: how its rows that have a score were scored.
    methods: dict[tuple[str, str], set[Provenance]]
    inputs: dict[Identity, str] = field(default_factory=dict)
    checklists: dict[Identity, str] = field(default_factory=dict)


def read_source(path: Path) -> Source:
    return table_source(sheets.read_sheet(path, NAMES), path) if path.is_file() else _run(path)


def _run(folder: Path) -> Source:
    scores = load_scores(folder)
    said, config = caveats(scores.config, stopped_early=scores.stopped_early), scores.config
    if config is None:
        infos = {name: metric.info for name, metric in scores.metrics.items()}
        known = {name: Provenance(backend=i.backend, judge=i.judge) for name, i in infos.items()}
        return Source(folder, scores, said, _of_scored(scores, known))
    run = Run(folder, config)
    infos = config.provenance | {name: metric.info for name, metric in scores.metrics.items()}
    found = Provenances(infos, run.samples(), run.records(), config.caveat)
    methods = _of_scored(scores, found.metrics)
    return Source(folder, scores, said, methods, found.inputs, found.checklists)


def _of_scored(
    scores: Scores, methods: dict[str, Provenance]
) -> dict[tuple[str, str], set[Provenance]]:
    """A back end that had no work does not know its weights, so it cannot be held to them."""
    return {
        (name, model): {methods[name]}
        for name, metric in scores.metrics.items()
        for model, row in zip(scores.models, metric.score, strict=True)
        if np.isfinite(row).any()
    }


def table_source(sheet: sheets.Sheet, path: Path) -> Source:
    names = [
        column.removesuffix(".status") for column in sheet.columns if column.endswith(".status")
    ]
    lacking = [
        n + end for n in names or ["METRIC"] for end in _NEEDED if n + end not in sheet.columns
    ]
    if lacking:
        raise InputError(
            f"{path} has no column '{lacking[0]}'; give a run folder, or a scorer's table "
            "that was saved with all its columns"
        )
    rows, problems = _distinct_rows(sheet)
    refuse(path, problems if rows else ["it has no rows"])
    grid = Grid(Row(*identity, "", "", _key(names[0], row)) for identity, row in rows.items())
    metrics = {}
    said: dict[str, None] = {}
    methods: dict[tuple[str, str], set[Provenance]] = defaultdict(set)
    inputs, checklists = {}, {}
    for name in names:
        records, shown, versions = [], None, {}
        for identity, row in rows.items():
            try:
                record, origin = _record(name, identity, row.cells)
            except ValueError as error:
                cause = contract.explain(error) if isinstance(error, ValidationError) else error
                problems.append(f"row {row.number}, {name}: {cause}")
                continue
            records.append(record)
            versions[identity] = origin.judge_versions
            inputs[identity], said[origin.caveat] = origin.inputs, None
            if origin.checklist:
                checklists[identity] = origin.checklist
            if record.status == "scored":
                shown = origin.model_copy(update={"inputs": "", "checklist": "", "prompt": ""})
                methods[name, record.model_name].add(shown)
        refuse(path, problems)
        filled = grid.fill(_info(name, shown or origin), records)
        metrics[name] = grid.with_versions(filled, versions.__getitem__)
    scores = grid.scores(None, metrics)
    return Source(path, scores, tuple(filter(None, said)), dict(methods), inputs, checklists)


def _distinct_rows(sheet: sheets.Sheet) -> tuple[dict[Identity, sheets.Row], list[str]]:
    rows: dict[Identity, sheets.Row] = {}
    problems = []
    for row in sheet.rows:
        sample_id, model_name, seed = (row.cells.get(name, "").strip() for name in IDENTITY)
        identity = sample_id, model_name, seed
        if not (sample_id and model_name):
            problems.append(f"row {row.number} needs a sample_id and a model_name")
        elif (first := rows.setdefault(identity, row)) is not row:
            problems.append(
                f"row {row.number}: {describe(identity)} is already in row {first.number}; "
                "give each checkpoint's rows a model_name, or a file, of their own"
            )
    return rows, problems


def _record(name: str, identity: Identity, cells: dict[str, str]) -> tuple[Record, Provenance]:
    """Raises a ValueError that says what is wrong."""
    status = cells[f"{name}.status"]
    if status not in ("scored", "skipped", "error"):
        raise ValueError(f"the status {status!r} is not scored, skipped or error")
    record = Record.model_validate(
        {
            **dict(zip(IDENTITY, identity, strict=True)),
            "metric": name,
            "status": status,
            "score": cells[name] or None,
            "raw_score": cells.get(f"{name}.raw_score") or None,
            "code": cells[f"{name}.code"] or None,
            "details": json.loads(cells.get(f"{name}.details") or "{}"),
        }
    )
    if status == "scored" and not is_score(record.score):
        raise ValueError(f"the score {cells[name]!r} is not a number from 1 to 5")
    return record, _provenance(cells[f"{name}.provenance"])


_provenance = lru_cache(maxsize=4096)(Provenance.model_validate_json)


def _key(name: str, row: sheets.Row) -> str:
    try:
        return _provenance(row.cells[f"{name}.provenance"]).prompt
    except ValidationError:  # it is reported with the rest of its row
        return ""


def _info(name: str, origin: Provenance) -> MetricInfo:
    entry = catalogue().metrics.get(name) or catalogue().companions.get(name)
    info = MetricInfo(
        **entry.model_dump(include={"columns", "flags", "raw_pooled"}) if entry else {},
        **origin.model_dump(include={"backend", "judge", "indicative"}),
        caveat=origin.weakness,
    )
    return as_shown(name, info)
