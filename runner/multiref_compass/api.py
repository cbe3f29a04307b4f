"""The Python API. Imports wait for the call, so that the command starts quickly."""

import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self

from multiref_compass.errors import ExitStatus, InputError, require_posix

if TYPE_CHECKING:
    from pandas import DataFrame

    from multiref_compass.gate.margins import GivenMargins
    from multiref_compass.manifest.loose_rows import Rows


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    per_sample: "DataFrame"  # a row for each metric and manifest row
    summary: "DataFrame"  # a row for each metric and model
    exit_status: int  # 0, or 1 if there are error rows


def evaluate(
    input: "str | PathLike[str] | DataFrame | None" = None,
    output: str | PathLike[str] | None = None,
    **options: Any,
) -> Evaluation:
    """Score a manifest and write a run folder, as `multiref-compass evaluate` does.

    `input` may be a DataFrame with a manifest's columns; its paths start at the working folder.
    Options are that command's flags but --dry-run, with underscores; a comma list may be a Python
    list. Bad input raises InputError. Ctrl-C writes partial tables, then raises KeyboardInterrupt.
    """
    require_posix()
    from pandas import DataFrame

    from multiref_compass.engine.preparation import prepare
    from multiref_compass.evaluation.default_judges import with_folders_judges
    from multiref_compass.evaluation.running import run_job
    from multiref_compass.leaderboard.frames import per_sample_frame, summary_frame
    from multiref_compass.manifest.reader import read_frame
    from multiref_compass.protocols.multiref.job import multiref_job, own_columns
    from multiref_compass.protocols.multiref.options import prepare_evaluation
    from multiref_compass.settings import Settings

    if "variables" in options:  # a field of Settings that is no flag
        raise InputError("there is no option `variables`; set them in os.environ")
    if isinstance(input, DataFrame):
        settings = Settings.parse(input="<DataFrame>", output=output, **options)
        settings = with_folders_judges(settings, settings.output)
        samples = read_frame(input, settings.input, own_columns(settings))
        prepared = prepare(multiref_job(settings, samples))
    else:
        prepared = prepare_evaluation({"input": input, "output": output, **options})
    run = run_job(prepared)
    if run.exit_status == ExitStatus.INTERRUPTED:
        raise KeyboardInterrupt
    summary = summary_frame(run.standings, run.standings.overall)
    return Evaluation(run.folder, per_sample_frame(run.folder), summary, int(run.exit_status))


def rank(
    run: str | PathLike[str], *, board: str | None = None, test: Literal["bounded", "t"] = "bounded"
) -> "DataFrame":
    """The ranking of a run folder: a row for each metric or group and model, best first.

    It is over all prompts, or those of one board. Nothing is written. Bad input raises InputError.
    """
    from multiref_compass.leaderboard.frames import ranking_frame

    return ranking_frame(Path(run), board, test)


def compare(
    baseline: str | PathLike[str],
    candidate: str | PathLike[str],
    margin: "GivenMargins" = (),
    *,
    floor: "GivenMargins" = (),
    baseline_model: str | None = None,
    candidate_model: str | None = None,
    metrics: str | Sequence[str] = (),
    test: Literal["bounded", "t"] = "bounded",
    allow_errors: int = 0,
) -> "DataFrame":
    """Gate one run folder against another, as `multiref-compass compare` does: a row a metric.

    `margin` is a number, a dict by metric, or a list such as [0.2, "visual_quality=0.1"], and
    so is `floor`. The verdict on the whole is in `attrs["verdict"]`, and those on the floors are in
    `attrs["floors"]`. Runs that were not scored alike raise InputError.
    """
    from multiref_compass.gate import comparison
    from multiref_compass.gate.verdict_data import comparison_frame

    found = comparison.compare(
        Path(baseline),
        Path(candidate),
        margin,
        floor=floor,
        baseline_model=baseline_model,
        candidate_model=candidate_model,
        metrics=metrics,
        test=test,
        allow_errors=allow_errors,
    )
    return comparison_frame(found)


class Scorer:
    """Scores a few clips at a time, and keeps its models loaded between calls.

    Options are those of `evaluate`, less the ones that choose rows or name a run folder. Calls from
    many threads share workers. Those end with the `with` block or `close`, or else when the
    scorer is collected or Python exits.
    """

    def __init__(self, **options: Any) -> None:
        require_posix()
        from multiref_compass.service.scorer import ClipScorer

        self._scorer = ClipScorer(options)
        self._owner = os.getpid()
        self._close = weakref.finalize(self, _in_process, self._owner, self._scorer.close)

    @property
    def metrics(self) -> list[str]:
        """The names of a table's columns of scores."""
        return list(self._scorer.job.metrics)

    def score(self, rows: "Rows") -> "DataFrame":
        """A row for each row given, in their order, with a column of 1-5 scores for each metric.

        Rows are dicts or a DataFrame with a manifest's columns, of which only `video_path` is
        needed; `video` may hold frames instead (docs/training.md).
        Where a score is null, `METRIC.status` and `METRIC.reason` say why.
        """
        if os.getpid() != self._owner:
            self._refuse_to_travel()
        return self._scorer.score(rows)

    def summary(self, table: "DataFrame") -> "DataFrame":
        """A row for each metric of one checkpoint's table. `rank_score` is the figure to log.

        It counts a withheld clip as 1, where a plain mean would rise when the worst clips are lost.
        """
        return self._scorer.summaries.of(table)

    def close(self) -> None:
        """Waits for a call that is under way. Safe to call again."""
        if os.getpid() == self._owner:
            self._scorer.runner.finish_calls()
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        self._refuse_to_travel()

    def _refuse_to_travel(self) -> NoReturn:
        raise InputError("a scorer cannot be copied or used in another process; make one there")


def _in_process(pid: int, action: Callable[[], None]) -> None:
    """A forked child, such as a data loader's, must not end its parent's workers as it exits."""
    if os.getpid() == pid:
        action()
