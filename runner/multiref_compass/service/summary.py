"""One figure a metric for a scorer's table, under the rank rule (docs/training.md)."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.reading import typed_sheet
from multiref_compass.files.sheets.records import frame_columns
from multiref_compass.history.checkpoints import Checkpoint, Part, SideBySide
from multiref_compass.runs.score_tables import NAMES, table_source
from multiref_compass.stats.intervals import mean
from multiref_compass.stats.rank_rule import rank_scores
from multiref_compass.stats.values import Outcome, count, owed_rows, seed_means

_SOURCE = Path("<table>")
_COLUMNS = {
    **dict.fromkeys(("rank_score", "mean_score"), "float64"),
    **dict.fromkeys(("rank_prompts", "num_scored", "num_withheld", "num_unknown"), "int64"),
}


class Summaries:
    """Remembers where a metric applies: one checkpoint alone cannot show that it lost a face."""

    def __init__(self) -> None:
        self._scored: dict[str, set[str]] = defaultdict(set)  # by metric: sample ids

    def note(self, metric: str, sample_id: str) -> None:
        self._scored[metric].add(sample_id)

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        source = table_source(typed_sheet(frame_columns(table), _SOURCE, NAMES), _SOURCE)
        scores = source.scores
        if len({(name, seed) for name, _, seed in scores.places}) < len(scores.places):
            raise InputError(
                "this table has several models' clips of one prompt; give the rows of one "
                "checkpoint, each with a sample_id or a seed of its own"
            )
        rows = SideBySide([Checkpoint("", [Part(source, model) for model in scores.models])])
        found = {}
        for name in scores.metrics:
            outcome, score, _ = rows.rows(name)
            # With no rival to show that the references are sound, a broken file is the clip's.
            applies = count(outcome, Outcome.BAD_MEDIA)[0] > 0
            applies[[rows.column[i] for i in self._scored[name] & rows.column.keys()]] = True
            rule = rank_scores(outcome, score, owed_rows(outcome), applies)
            figures = rule.scores[0], mean(seed_means(score))
            counts = rule.prompts[0], np.isfinite(score).sum(), rule.withheld[0], rule.unknown[0]
            found[name] = dict(zip(_COLUMNS, (*figures, *counts), strict=True))
        return pd.DataFrame(found.values(), pd.Index(found, name="metric_name")).astype(_COLUMNS)
