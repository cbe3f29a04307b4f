"""Reads the scores of a run folder, in one streaming pass."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from metric_tools.contract import Code
from multiref_compass.catalogue.metric_info import MetricInfo
from multiref_compass.catalogue.programs import tool, tool_names
from multiref_compass.errors import InputError
from multiref_compass.manifest.asking import prompt_key
from multiref_compass.manifest.sample import Identity, describe
from multiref_compass.runs.contents import config_bytes
from multiref_compass.runs.csv_scores import load_csv_scores
from multiref_compass.runs.folder import CONFIG, RESULTS, Run, open_run
from multiref_compass.runs.grid import Grid, MetricScores, Row, Scores, is_score
from multiref_compass.runs.judge_versions import JudgeVersions
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import as_shown
from multiref_compass.runs.switching import settle

__all__ = ["RunResults", "Scores", "is_csv_only", "load_scores"]


def load_scores(folder: Path) -> Scores:
    """Also takes a folder with only metrics/*/per_sample.csv, and then warns."""
    if is_csv_only(folder):
        return load_csv_scores(folder)
    results = RunResults(open_run(folder))
    metrics = {
        name: results.grid.fill(results.info(name), records)
        for name, records in results.by_metric()
        if name in results.run.config.metrics
    }
    return results.scores(metrics)


def is_csv_only(folder: Path) -> bool:
    """The original writes a run_config.json too, but one without a format version."""
    settle(folder)
    config = folder / CONFIG
    ours = (folder / RESULTS).exists() or (
        config.is_file() and b'"format_version"' in config_bytes(folder)
    )
    return not ours and any(folder.glob("metrics/*/per_sample.csv"))


class RunResults:
    """A run's records, checked against its samples."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._rows: dict[Identity, Row] = {}
        self._versions = JudgeVersions()
        for s in run.samples():
            self._rows[s.identity] = Row(*s.identity, s.board, s.video_path, prompt_key(s))
            self._versions.add_sample(s)
        self.grid = Grid(self._rows.values())

    def info(self, metric: str) -> MetricInfo:
        info = self.run.config.provenance.get(metric) or MetricInfo()
        if not info.method_sha256 and info.tool in tool_names():  # 0.1.0 stored no caveat
            info = info.model_copy(update={"caveat": tool(info.tool).spec.caveat})
        return as_shown(metric, info, self.run.config)

    def scores(self, metrics: dict[str, MetricScores]) -> Scores:
        """Once `by_metric` has been read to its end."""
        judged = {
            name: self.grid.with_versions(metric, partial(self._versions.of, name, metric.info))
            for name, metric in metrics.items()
        }
        return self.grid.scores(self.run.config, judged)

    def by_metric(self) -> Iterator[tuple[str, Iterator[Record]]]:
        """Each metric and step with its records, which must be read before the next one's.

        A metric has exactly one record for each sample: a row without a result is an error.
        """
        metrics = self.run.config.metrics
        seen: set[str] = set()
        for name, records in groupby(self._records(), key=lambda record: record.metric):
            if name in seen:
                raise self._damaged(f"the lines of {name} do not stand together")
            seen.add(name)
            if name in metrics:
                yield name, self._completed(name, records)
            else:
                yield name, records
        for name in metrics:
            if name not in seen:
                yield name, self._completed(name, ())

    def _records(self) -> Iterator[Record]:
        for record in self.run.records():
            self._versions.add(record)
            yield record

    def _completed(self, metric: str, records: Iterable[Record]) -> Iterator[Record]:
        waiting = dict(self._rows)
        for record in records:
            row = record.identity
            if waiting.pop(row, None) is None:
                raise self._damaged(f"{metric} has a repeated or unknown row ({describe(row)})")
            if record.status == "scored" and not is_score(record.score):
                raise self._damaged(f"{metric} has the score {record.score} for {describe(row)}")
            yield record
        if waiting and self.run.config.state == "complete":
            raise self._damaged(f"{metric} has no result for {describe(next(iter(waiting)))}")
        for unanswered in waiting.values():
            yield Record(
                **unanswered._asdict(),
                metric=metric,
                status="error",
                code=Code.INTERRUPTED,
                reason="The run was interrupted before this row.",
            )

    def _damaged(self, cause: str) -> InputError:
        return InputError(
            f"{self.run.folder / RESULTS} is damaged: {cause}; run the evaluation again"
        )
