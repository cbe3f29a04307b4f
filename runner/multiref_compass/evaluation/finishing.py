"""Completes a run whose record is stored: first its config and its tables, and then its report."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from metric_tools.protocols.multiref.checklist import Checklist
from multiref_compass.console import say, warn
from multiref_compass.errors import ExitStatus
from multiref_compass.leaderboard import write_tables
from multiref_compass.leaderboard.report import write_report
from multiref_compass.leaderboard.standings import Standings
from multiref_compass.manifest.reader import write_manifest
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.checklists import Checklists
from multiref_compass.runs.contents import MANIFEST, RESULTS, SAMPLES
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.runs.output import held, write_lines
from multiref_compass.runs.record import Record, RunConfig
from multiref_compass.runs.switching import stored_config, write_config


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


def write_record(
    draft: Path,
    config: RunConfig,
    samples: Sequence[Sample],
    records: Iterable[Record],
    checklists: Checklists | None = None,
    fingerprinted: Callable[[Sample], Sample] = lambda sample: sample,
) -> None:
    """The rows and their results. The checklists among those join any that the user gave."""
    checklists = checklists or Checklists()
    rows = {sample.identity: sample for sample in samples if CHECKLIST in config.provenance}

    def noted() -> Iterator[Record]:
        for record in records:
            if record.metric == CHECKLIST and record.output:
                checklists.add(rows[record.identity], Checklist(**record.output))
            yield record

    write_lines(draft / RESULTS, noted())
    write_lines(draft / SAMPLES, map(fingerprinted, samples))
    write_manifest(draft / MANIFEST, samples)
    checklists.write(draft, config)


@contextmanager
def finishing(folder: Path, config: RunConfig) -> Iterator[Callable[[Path], Finished]]:
    """Gives the function that completes a draft, for a block that moves the draft to `folder`.

    The report is written after the block, so whatever befalls it, the tables stand.
    """
    finished: list[Finished] = []

    def finish(draft: Path) -> Finished:
        write_config(draft, config)
        finished.append(Finished(folder, config, write_tables(draft)))
        return finished[0]

    try:
        yield finish
    except KeyboardInterrupt:  # it may have waited for the tables
        for run in finished:
            _report(run, make_copies=False)
        raise
    for run in finished:
        _report(run, make_copies=config.state != "interrupted")


def _report(run: Finished, *, make_copies: bool) -> None:
    cure = f"to make the report: multiref-compass report {shlex.quote(str(run.folder))}"
    try:
        with held(run.folder):
            stored = stored_config(run.folder)
            if stored and stored.model_dump_json() == run.config.model_dump_json():  # it is ours
                write_report(run.folder, run.standings, make_copies=make_copies)
    except KeyboardInterrupt:
        say(f"interrupted: the tables are complete; {cure}")
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        warn(f"the tables are complete, but the report failed ({cause}); {cure}")
