"""The tools on this machine: what is built and fetched, and getting the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from metric_tools.contract import Unscored
from metric_tools.models import weights
from metric_tools.serving.spec import Weights
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import say
from multiref_compass.errors import InputError
from multiref_compass.runtimes import StartError
from multiref_compass.settings import Settings
from multiref_compass.workers.machine import Machine


def profile_backends(settings: Settings) -> dict[str, Backend]:
    profile = load_profile(settings.profile)
    return choose_backends(profile.metric_names(settings.metrics), profile, settings)


def tools_of(backends: dict[str, Backend]) -> list[Tool]:
    programs = dict.fromkeys(backend.program for backend in backends.values())
    return [program for program in programs if isinstance(program, Tool)]


def weights_of(backends: dict[str, Backend]) -> list[Weights]:
    return list({w.name: w for backend in backends.values() for w in backend.downloads}.values())


def build(tools: Sequence[Tool], machine: Machine) -> Iterator[tuple[Tool, str]]:
    for each in tools:
        try:
            yield each, machine.runtime_of(each, "cpu").prepare(each)
        except StartError as error:
            raise InputError(str(error)) from None


def fetch(models: Sequence[Weights], cache: Path) -> list[str]:
    """Returns why each one that failed did, having tried them all."""
    failures = []
    for model in models:
        try:
            say(f"{model.name}: {weights.fetch(model, cache)}")
        except Unscored as missing:
            failures.append(missing.reason)
    return failures
