"""The one reader of scores: of a run folder, a scorer's table, or per_sample.csv files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from metric_tools.contract import Code
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.catalogue.programs import tool, tool_names
from multiref_compass.errors import InputError
from multiref_compass.files.sheets import read_sheet
from multiref_compass.manifest.sample import Identity, describe
from multiref_compass.runs.contents import config_bytes
from multiref_compass.runs.differences import differences, refuse_differences
from multiref_compass.runs.folder import CONFIG, RESULTS, Run, open_run
from multiref_compass.runs.grid import Grid, MetricScores, Row, Scores, Source, is_score
from multiref_compass.runs.judge_versions import CHECKLIST, JudgeVersions
from multiref_compass.runs.provenance import Conditions
from multiref_compass.runs.record import Length, Record, RunConfig
from multiref_compass.runs.remarks import as_shown, caveats
from multiref_compass.runs.switching import settle
from multiref_compass.runs.tables import NAMES, PER_SAMPLE, per_sample_tables, scorers_table


def load_scores(source: Path | Source) -> Scores:
    """For a ranking of all its models. A table may join rows that were not scored alike."""
    scores = read_scores(source)
    if scores.config is None:
        sides = (scores.conditions(model, scores.metrics, model) for model in scores.models)
        # As in a run, the rank rule leaves out the rows of another version of the judge.
        found = differences(*(replace(side, judge_versions={}) for side in sides))
        refuse_differences(str(scores.source.path), found)
    return scores


def read_scores(source: Path | Source) -> Scores:
    """For a caller that chooses among the models, and holds those to each other."""
    results = Results(open_source(source) if isinstance(source, Path) else source)
    infos = results.source.infos
    own = ((name, records) for name, records in results.by_metric() if name in infos)
    return results.scores({name: results.grid.fill(infos[name], rows) for name, rows in own})


def open_source(path: Path) -> Source:
    if is_run(path):
        return run_source(open_run(path))
    if path.is_dir():
        return per_sample_tables(path)
    return scorers_table(read_sheet(path, NAMES), path)


def is_run(path: Path) -> bool:
    """Also if it is in no form at all, since `open_run` says best what is wrong."""
    if path.is_file():
        return False
    settle(path)
    # The original writes a run_config.json too, but one without a format version.
    is_versioned = (path / CONFIG).is_file() and b'"format_version"' in config_bytes(path)
    return (path / RESULTS).exists() or is_versioned or not any(path.glob(PER_SAMPLE))


def run_source(run: Run) -> Source:
    config, conditions = run.config, partial(_conditions, run)
    infos = {name: stored_info(name, config) for name in config.metrics}
    return Source(run.folder, infos, run.samples, run.records, conditions, caveats(config), config)


def stored_info(task: str, config: RunConfig) -> MetricInfo:
    info = config.provenance.get(task) or MetricInfo()
    if not info.method_sha256 and info.tool in tool_names():  # 0.1.0 stored no caveat
        info = info.model_copy(update={"caveat": tool(info.tool).spec.caveat})
    return as_shown(task, info, config)


def _conditions(run: Run) -> dict[str, Conditions]:
    whole, by_model = Conditions.of(run), dict[str, Conditions]()
    for sample in run.samples():
        if sample.model_name not in by_model:
            by_model[sample.model_name] = replace(whole, inputs={}, checklists={})
        by_model[sample.model_name].add_sample(sample)
    for record in run.records() if CHECKLIST in whole.infos else ():
        if record.metric == CHECKLIST and record.output and record.model_name in by_model:
            by_model[record.model_name].add_checklist(record.identity, record.output)
    return by_model


class Results:
    """A source's records, checked against its samples in one streaming pass."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._state = source.config.state if source.config else None
        self._rows: dict[Identity, Row] = {}
        self._versions = JudgeVersions()
        self._lengths: dict[Identity, Length] = {}
        for s in source.samples():
            self._rows[s.identity] = Row(*s.identity, s.board, s.video_path, source.prompt_key(s))
            self._versions.add_sample(s)
        self.grid = Grid(self._rows.values())

    def scores(self, metrics: dict[str, MetricScores]) -> Scores:
        """Once `by_metric` has been read to its end."""
        judged = {
            name: self.grid.with_versions(metrics[name], partial(self._versions.of, name, info))
            for name, info in self.source.infos.items()
        }
        return replace(self.grid.scores(self.source, judged), lengths=self._lengths)

    def by_metric(self) -> Iterator[tuple[str, Iterator[Record]]]:
        """Each metric and step with its records, which must be read before the next one's.

        In a run, a metric has one record for each sample: a row without a result is an error.
        """
        metrics = self.source.infos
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
        for record in self.source.records():
            self._versions.add(record)
            if record.length:
                self._lengths[record.identity] = record.length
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
        if waiting and self._state == "complete":
            raise self._damaged(f"{metric} has no result for {describe(next(iter(waiting)))}")
        for unanswered in waiting.values() if self._state == "interrupted" else ():
            yield Record(
                **unanswered._asdict(),
                metric=metric,
                status="error",
                code=Code.INTERRUPTED,
                reason="The run was interrupted before this row.",
            )

    def _damaged(self, cause: str) -> InputError:
        return InputError(
            f"{self.source.path / RESULTS} is damaged: {cause}; run the evaluation again"
        )
