"""The options of `evaluate`, from its flags or from Python, make a prepared job."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.errors import InputError
from multiref_compass.evaluation.default_judges import with_folders_judges
from multiref_compass.protocols.multiref.job import multiref_job
from multiref_compass.protocols.multiref.repeat import prepare_again
from multiref_compass.runs.folder import open_run
from multiref_compass.settings import Settings


def prepare_evaluation(options: Mapping[str, Any], *, dry: bool = False) -> PreparedJob:
    """`options` are the fields of Settings, `repeat` and `rescore`; None is one's default."""
    options = {name: value for name, value in options.items() if value is not None}
    repeat, rescore = options.pop("repeat", None), options.pop("rescore", None)
    if repeat and rescore:
        raise InputError("give --repeat or --rescore, not both")
    if earlier := repeat or rescore:
        return prepare_again(open_run(Path(earlier)), options, rescore=bool(rescore), dry=dry)
    settings = Settings.parse(**options)
    return prepare(multiref_job(with_folders_judges(settings, settings.output)), dry=dry)
