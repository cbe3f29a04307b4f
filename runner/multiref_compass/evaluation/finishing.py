"""Closes a run folder whose record is stored: its config, its tables and its report."""

from dataclasses import dataclass
from pathlib import Path

from multiref_compass.console import warn
from multiref_compass.errors import ExitStatus
from multiref_compass.ranking.standings import Standings
from multiref_compass.report import write_report
from multiref_compass.runs.output import write_config
from multiref_compass.runs.record import RunConfig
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


def finish(folder: Path, config: RunConfig) -> Finished:
    for name, info in config.provenance.items():
        if len(info.model_versions) > 1:
            warn(f"{name} mixes versions of its judge: {', '.join(info.model_versions)}")
    write_config(folder, config)
    standings = write_tables(folder)
    write_report(folder, standings)
    return Finished(folder, config, standings)
