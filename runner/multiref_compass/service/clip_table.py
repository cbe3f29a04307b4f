"""A scorer's table: a row for each clip, and its summary under the rank rule (docs/training.md)."""

import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.reading import typed_sheet
from multiref_compass.files.sheets.records import frame_columns
from multiref_compass.history.checkpoints import Checkpoint, Part, SideBySide
from multiref_compass.manifest.asking import prompt_key
from multiref_compass.runs.judge_versions import CHECKLIST, JudgeVersions
from multiref_compass.runs.provenance import Provenance, hashed_question, short_hash
from multiref_compass.runs.reader import read_scores
from multiref_compass.runs.record import Record
from multiref_compass.runs.tables import NAMES, scorers_table
from multiref_compass.service.warm import Answers
from multiref_compass.stats.intervals import mean
from multiref_compass.stats.rank_rule import rank_scores
from multiref_compass.stats.values import Outcome, count, owed_rows, seed_means

_SOURCE = Path("<table>")
_COLUMNS = {
    **dict.fromkeys(("rank_score", "mean_score"), "float64"),
    **dict.fromkeys(("rank_prompts", "num_scored", "num_withheld", "num_unknown"), "int64"),
}


def clip_table(answers: Answers, metrics: Sequence[str], caveat: str) -> pd.DataFrame:
    columns = clip_columns(answers, metrics, caveat)
    numbers = (name + end for name in metrics for end in ("", ".raw_score"))
    return pd.DataFrame(columns | {name: np.array(columns[name], dtype=float) for name in numbers})


def clip_columns(answers: Answers, metrics: Sequence[str], caveat: str) -> dict[str, Any]:
    """No metric's name holds a dot, so `METRIC.status` can be no other metric."""
    samples = answers.samples
    names = ["sample_id", "model_name", *["seed"] * any(s.seed for s in samples), "video_path"]
    columns: dict[str, Any] = {name: [sample.field(name) for sample in samples] for name in names}
    provenances = _provenances(answers, metrics, caveat)
    records = {name: answers.of(name) for name in metrics}
    columns |= {name: [row.score for row in records[name]] for name in metrics}
    for name, rows in records.items():
        columns |= {
            f"{name}.raw_score": [row.raw_score for row in rows],
            f"{name}.status": [row.status for row in rows],
            f"{name}.code": [str(row.code or "") for row in rows],
            f"{name}.reason": [row.reason for row in rows],
            # As text, since Parquet and trackers refuse a column of unlike objects.
            f"{name}.details": [json.dumps(row.details, ensure_ascii=False) for row in rows],
            f"{name}.provenance": provenances[name],
        }
    return columns


def _provenances(answers: Answers, metrics: Sequence[str], caveat: str) -> dict[str, list[str]]:
    """By metric: each row's, as JSON."""
    versions, infos = JudgeVersions(), answers.provenance
    for sample in answers.samples:
        versions.add_sample(sample)
    for record in answers.records:
        versions.add(record)
    checklists = {r.identity: short_hash(r.output) for r in answers.of(CHECKLIST) if r.output}
    shared = {name: Provenance.of(name, infos, caveat) for name in metrics}
    lengths = {(r.metric, r.identity): r.length for r in answers.records}
    found: dict[str, list[str]] = {name: [] for name in metrics}
    for sample in answers.samples:
        # A scorer's rows may leave their prompts out, and are not one prompt for that.
        key = prompt_key(sample) if sample.prompt.strip() else ""
        row, own = sample.identity, {"inputs": hashed_question(sample)[0], "prompt": key}
        for name, texts in found.items():
            checklist = checklists.get(row, "") if CHECKLIST in infos[name].steps else ""
            more = {
                "checklist": checklist,
                "judge_versions": versions.of(name, infos[name], row),
                "length": lengths.get((name, row)),
            }
            texts.append(
                shared[name].model_copy(update=own | more).model_dump_json(exclude_defaults=True)
            )
    return found


class Summaries:
    """Remembers where a metric applies: one checkpoint alone cannot show that it lost a face."""

    def __init__(self) -> None:
        self._scored: dict[str, set[str]] = defaultdict(set)  # by metric: sample ids
        self._lock = threading.Lock()

    def note(self, records: Sequence[Record]) -> None:
        with self._lock:
            for record in records:
                if record.status == "scored":
                    self._scored[record.metric].add(record.sample_id)

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        sheet = typed_sheet(frame_columns(table), _SOURCE, NAMES)
        scores = read_scores(scorers_table(sheet, _SOURCE))
        if len({(name, seed) for name, _, seed in scores.places}) < len(scores.places):
            raise InputError(
                "this table has several models' clips of one prompt; give the rows of one "
                "checkpoint, each with a sample_id or a seed of its own"
            )
        rows = SideBySide([Checkpoint("", [Part(scores, model) for model in scores.models])])
        found = {}
        for name in scores.metrics:
            outcome, score, _ = rows.rows(name)
            # With no rival to show that the references are sound, a broken file is the clip's.
            applies = count(outcome, Outcome.BAD_MEDIA)[0] > 0
            with self._lock:
                applies[[rows.column[i] for i in self._scored[name] & rows.column.keys()]] = True
            rule = rank_scores(outcome, score, owed_rows(outcome), applies)
            figures = rule.scores[0], mean(seed_means(score))
            counts = rule.prompts[0], np.isfinite(score).sum(), rule.withheld[0], rule.unknown[0]
            found[name] = dict(zip(_COLUMNS, (*figures, *counts), strict=True))
        return pd.DataFrame(found.values(), pd.Index(found, name="metric_name")).astype(_COLUMNS)
