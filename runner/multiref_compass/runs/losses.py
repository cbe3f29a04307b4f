"""Finds the scores that a folder would lose if a narrower run took its place."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from metric_tools.contract import STOP_CODES, Code
from multiref_compass.errors import InputError, some
from multiref_compass.manifest.sample import Sample, describe
from multiref_compass.runs.folder import Run
from multiref_compass.runs.record import Record, RunConfig

_NEVER_ASKED = STOP_CODES | {Code.NOT_COVERED, Code.NOT_REACHED, Code.NOT_ENTERED}


def scores_of(run: Run) -> Iterator[Record]:
    with suppress(InputError):  # what is damaged is not worth keeping
        metrics = run.config.metrics
        yield from (r for r in run.records() if r.status == "scored" and r.metric in metrics)


def refuse_narrower(earlier: Run, config: RunConfig, rows: Iterable[Sample]) -> None:
    """Before any work: the new run lacks a metric, a row, or the clip of a row."""
    clips = {row.identity: row.video_path for row in rows}
    models = {model for _, model, _ in clips}

    def lacking(score: Record) -> str:
        if score.metric not in config.metrics:
            return f"the metric {score.metric}"
        if score.model_name not in models:
            return f"the model {score.model_name}"
        if score.identity not in clips:
            return f"the row {describe(score.identity)}"
        # A run that is complete as it begins, such as a merge, opens no clip.
        is_gone = config.state == "running" and not os.path.lexists(clips[score.identity])
        return f"the clip of {describe(score.identity)}" if is_gone else ""

    _refuse(earlier, "it lacks", list(filter(None, map(lacking, scores_of(earlier)))))


def refuse_unfinished(earlier: Run, new: Run) -> None:
    """Afterwards: it left unanswered a row that has not changed, for want of a key or the like."""
    codes = {(r.metric, r.identity): r.code for r in new.records() if r.code in _NEVER_ASKED}
    if not codes:
        return
    unchanged = set()
    with suppress(InputError):
        files = {row.identity: row.file_sha256 for row in earlier.samples()}
        unchanged = {
            row.identity for row in new.samples() if row.file_sha256 == files.get(row.identity)
        }
    lost = [
        f"{score.metric} ({code})"
        for score in scores_of(earlier)
        if (code := codes.get((score.metric, score.identity))) and score.identity in unchanged
    ]
    _refuse(earlier, "it did not finish", lost)


def _refuse(earlier: Run, cause: str, lost: Sequence[str]) -> None:
    """`lost` has an entry for each score."""
    if lost:
        named = some(dict.fromkeys(lost), joint="; ")
        raise InputError(
            f"this run would delete {len(lost)} of the scores in {earlier.folder}, since {cause} "
            f"{named}. To go on, choose another output folder, or add --overwrite"
        )
