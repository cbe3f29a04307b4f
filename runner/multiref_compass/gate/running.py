"""Runs the gate into a run folder, and reads the verdict from that folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metric_tools.contract import Usage
from multiref_compass.errors import ExitStatus
from multiref_compass.evaluation.finishing import Finished
from multiref_compass.evaluation.running import run_job
from multiref_compass.gate.comparison import (
    Comparison,
    Terms,
    compare_sides,
    open_baseline,
    open_side,
)
from multiref_compass.gate.preparation import prepare_gate
from multiref_compass.gate.rounds import Rounds
from multiref_compass.runs.differences import how_to_complete


@dataclass(frozen=True)
class Gated:
    comparison: Comparison
    run: Finished
    tasks_saved: int
    saved: Usage  # a dry run's estimate for the rows not reached
    to_complete: str  # a command; empty if every row was reached


def run_gate(
    baseline: Path,
    terms: Terms,
    options: Mapping[str, Any],
    *,
    baseline_model: str | None = None,
    candidate_model: str | None = None,
) -> Gated:
    """Ctrl-C saves what is finished, and then raises KeyboardInterrupt: there is no verdict."""
    old = open_baseline(baseline, baseline_model)
    trial = prepare_gate(old, terms, candidate_model, options)
    rounds = Rounds(trial)
    run = run_job(trial.prepared, steer=rounds)
    if run.exit_status == ExitStatus.INTERRUPTED:
        raise KeyboardInterrupt
    new = open_side(run.folder, None, "--candidate-model")
    to_complete = how_to_complete(new.run) if new.run and new.scores.stopped_early else ""
    comparison = compare_sides(old, new, terms)
    return Gated(comparison, run, rounds.tasks_saved, rounds.saved, to_complete)
