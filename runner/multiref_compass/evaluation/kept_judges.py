"""A run folder keeps its judges, so that running into it again pays for nothing twice."""

from pathlib import Path

from multiref_compass.catalogue.judges import NO_JUDGE
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.console import say
from multiref_compass.errors import InputError
from multiref_compass.runs.switching import stored_config
from multiref_compass.settings import Settings


def with_folders_judges(settings: Settings, folder: Path) -> Settings:
    """With the judges of the run in `folder`, unless `--judge` or a variable names another."""
    earlier = None if settings.judge or not folder.is_dir() else stored_config(folder)
    if earlier is None or earlier.settings.get("judge") == NO_JUDGE:
        return settings
    judges = {name: info.judge for name, info in earlier.provenance.items() if info.judge}
    if not judges:
        return settings
    address = earlier.settings.get("judge_base_url")
    if address and not settings.judge_base_url:  # a folder must not choose who gets a key
        raise InputError(
            f"{folder} was judged through {address}; add --judge-base-url {address} to go on with "
            "that judge, or choose another with --judge"
        )
    if typed := earlier.settings.get("judge"):
        say(f"{folder} keeps its judge, {typed}; --judge chooses another")
    kept = {
        name: earlier.settings[name]
        for name in ("judge", "judge_hears", "judge_max_images")
        if getattr(settings, name) in (None, "") and earlier.settings.get(name) not in (None, "")
    }
    for name, metric in (catalogue().metrics | catalogue().steps).items():
        if metric.judge and settings.variables.keys() & metric.judge.variables:
            judges.pop(name, None)
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    return Settings.parse(**given | kept | {"earlier_judges": judges})
