"""`evaluate` from Python. Imports wait for the call, so that the command starts quickly."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiref_compass.errors import ExitStatus, InputError

if TYPE_CHECKING:
    from pandas import DataFrame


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
    from pandas import DataFrame

    from multiref_compass.evaluation.frames import per_sample_frame, summary_frame
    from multiref_compass.evaluation.preparation import prepare
    from multiref_compass.evaluation.running import run_job
    from multiref_compass.manifest.reader import read_frame
    from multiref_compass.protocols.multiref.job import multiref_job
    from multiref_compass.protocols.multiref.options import prepare_evaluation
    from multiref_compass.settings import Settings

    if "variables" in options:  # a field of Settings that is no flag
        raise InputError("there is no option `variables`; set them in os.environ")
    if isinstance(input, DataFrame):
        settings = Settings.parse(input="<DataFrame>", output=output, **options)
        prepared = prepare(multiref_job(settings, read_frame(input, settings.input)))
    else:
        prepared = prepare_evaluation({"input": input, "output": output, **options})
    run = run_job(prepared)
    if run.exit_status == ExitStatus.INTERRUPTED:
        raise KeyboardInterrupt
    per_sample, summary = per_sample_frame(run.folder), summary_frame(run.standings)
    return Evaluation(run.folder, per_sample, summary, int(run.exit_status))
