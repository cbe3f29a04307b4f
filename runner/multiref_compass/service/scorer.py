"""Scores rows call after call, by options that are settled once."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pandas import DataFrame

from metric_tools.contract import Usage
from multiref_compass.console import warn
from multiref_compass.errors import InputError
from multiref_compass.manifest.checks import NoVideoError, check_samples
from multiref_compass.manifest.loose_rows import SOURCE, Rows, read_rows
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.multiref.job import job_for, own_columns
from multiref_compass.protocols.multiref.paste_penalties import read_paste_penalties
from multiref_compass.runs.checklists import read_checklists
from multiref_compass.service.clip_table import Summaries, clip_table
from multiref_compass.service.clip_text import ClipScores
from multiref_compass.service.raw_clips import with_arrays_saved
from multiref_compass.service.warm import Answers, WarmRunner
from multiref_compass.settings import Settings

_NOT_OPTIONS = {
    **dict.fromkeys(("input", "models", "boards", "shard", "encoding"), "give the rows to score()"),
    **dict.fromkeys(
        ("output", "overwrite", "repeat", "rescore"), "it has no run folder; use evaluate()"
    ),
    "variables": "set them in os.environ",
}


class ClipScorer:
    def __init__(self, options: Mapping[str, Any], *, shows_progress: bool = False) -> None:
        options = {name: value for name, value in options.items() if value is not None}
        for name in filter(_NOT_OPTIONS.__contains__, options):
            raise InputError(f"a scorer has no option `{name}`: {_NOT_OPTIONS[name]}")
        settings = Settings.without_run(**options)
        paste = settings.paste_per_sample
        self.job = job_for([], settings, read_paste_penalties(paste) if paste else None)
        self.own_columns = own_columns(settings)
        self._warn = lru_cache(maxsize=1024)(warn)  # says each message once
        self.summaries = Summaries()
        self.runner = WarmRunner(settings, shows_progress=shows_progress, warn=self._warn)

    def answers(self, rows: Rows) -> Answers:
        with self.runner.call() as folder:
            samples = read_rows(with_arrays_saved(rows, folder), self.own_columns)
            self._check(samples)
            answers = self.run(samples, self.job.metrics, folder)
        kept = [
            s.model_copy(update={"video_path": ""}) if s.video_path.startswith(str(folder)) else s
            for s in answers.samples
        ]
        return replace(answers, samples=kept)

    def run(self, samples: list[Sample], metrics: list[str], folder: Path) -> Answers:
        """Inside a `call` of the runner, which gave the folder."""
        job = replace(self.job, samples=samples, metrics=metrics)
        if path := job.settings.checklists:  # again, to refuse those made for other prompts
            checklists = read_checklists(path, samples)
            job = replace(job, supplied={**job.supplied, "checklist": checklists})
        return self.runner.run(job, folder)

    def score(self, rows: Rows) -> DataFrame:
        """A DataFrame's index is kept, unless it would repeat a column's name."""
        answers = self.answers(rows)
        self.summaries.note(answers.records)
        table = clip_table(answers, self.job.metrics, self.job.caveat)
        if isinstance(rows, DataFrame) and not any(name in table for name in rows.index.names):
            table.index = rows.index
        return table

    def close(self) -> None:
        self.runner.close()

    def _check(self, samples: list[Sample]) -> None:
        """A prompt may be left out, and a checkpoint that made no clip must not end a training."""
        prompted = [
            s if s.prompt.strip() else s.model_copy(update={"prompt": f"({s.sample_id})"})
            for s in samples
        ]
        try:
            warnings = check_samples(prompted, SOURCE) if samples else []
        except NoVideoError:
            warnings = [
                f"{SOURCE}: no video exists, so every row is skipped; row 1 has the video_path "
                f"'{samples[0].video_path}'. Relative paths start at the working folder"
            ]
        for warning in warnings:
            self._warn(warning)


def score_once(
    rows: Sequence[Mapping[str, Any]], options: Mapping[str, Any]
) -> tuple[ClipScores, Usage]:
    with closing(ClipScorer(options, shows_progress=True)) as scorer:
        answers, metrics = scorer.answers(rows), scorer.job.metrics
    scores = ClipScores(
        clips=[str(row["video_path"]) for row in rows],
        infos={name: answers.provenance[name] for name in metrics},
        records={name: answers.of(name) for name in metrics},
        caveat=scorer.job.caveat,
    )
    return scores, scorer.runner.usage
