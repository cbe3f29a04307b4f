"""The tools on this machine: building and fetching them, and packing them for another."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from metric_tools.contract import Unscored
from metric_tools.models import weights
from metric_tools.serving.spec import Weights
from metric_tools.storage.store import replacing
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import say
from multiref_compass.errors import InputError, refuse
from multiref_compass.runtimes import StartError
from multiref_compass.runtimes.apptainer_images import ensure_image_file
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.stacks import Stack
from multiref_compass.settings import Settings
from multiref_compass.workers.machine import Machine

DOCKER_ARCHIVE = "images/docker.tar"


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


def export(settings: Settings, folder: Path, stack: Stack) -> None:
    """For a machine with no network. The folder has the layout of MULTIREF_COMPASS_CACHE_ROOT."""
    backends = profile_backends(settings)
    tools, models = tools_of(backends), weights_of(backends)
    machine = Machine(settings, stacks=[stack])
    refuse("the export", fetch(models, settings.model_cache))
    for tool, _ in build(tools, machine):
        if settings.runtime == "apptainer":
            (folder / "images").mkdir(parents=True, exist_ok=True)
            shutil.copy(ensure_image_file(tool, [stack]), folder / "images")
    if settings.runtime == "docker":
        _save_images(DockerRuntime([stack]), tools, folder / DOCKER_ARCHIVE)
    for model in models:
        source = weights.folder_of(model, settings.model_cache)
        shutil.copytree(source, weights.folder_of(model, folder / "models"), dirs_exist_ok=True)


def _save_images(runtime: DockerRuntime, tools: list[Tool], path: Path) -> None:
    """One archive holds the shared layers once. The SDK can only save an image at a time."""
    say(f"saving {len(tools)} images to {path}")
    api = runtime.client.api
    names = [runtime.image_of(tool) for tool in tools]
    for name in list(names):
        repository = name.partition(":")[0]
        api.tag(name, repository, "latest")
        names.append(f"{repository}:latest")
    url = f"{api.base_url}/v{api.api_version}/images/get"
    with api.get(url, params={"names": names}, stream=True) as answer, replacing(path) as file:
        answer.raise_for_status()
        file.writelines(answer.iter_content(2**20))
