"""Completes the draft of a run whose record is stored: its config, its tables and its report."""

from dataclasses import dataclass
from pathlib import Path

from multiref_compass.errors import ExitStatus
from multiref_compass.ranking.standings import Standings
from multiref_compass.report import write_draft_report
from multiref_compass.runs.record import RunConfig
from multiref_compass.runs.switching import write_config
from multiref_compass.tables import write_tables


@dataclass(frozen=True)
class Finished:
    folder: Path
    config: RunConfig
    standings: Standings

    @property
    def error_rows(self) -> int:
        metrics = self.standings.overall.metrics.values()
        return sum(model.failed for metric in metrics for model in metric.models.values())

    @property
    def exit_status(self) -> ExitStatus:
        if self.config.state == "interrupted":
            return ExitStatus.INTERRUPTED
        return ExitStatus.ERROR_ROWS if self.error_rows else ExitStatus.DONE


def finish(draft: Path, folder: Path, config: RunConfig) -> Finished:
    """`folder` is where the draft will go."""
    write_config(draft, config)
    standings = write_tables(draft)
    write_draft_report(draft, folder, standings)
    return Finished(folder, config, standings)
