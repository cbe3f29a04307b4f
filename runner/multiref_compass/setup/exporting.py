"""Packs a profile's images and weights for a machine with no network."""

import shutil
from pathlib import Path

from metric_tools.models import weights
from metric_tools.storage.store import replacing
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import say
from multiref_compass.errors import refuse
from multiref_compass.runtimes.apptainer_images import ensure_image_file
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.stacks import Stack
from multiref_compass.settings import Settings
from multiref_compass.setup import installing
from multiref_compass.workers.machine import Machine

DOCKER_ARCHIVE = "images/docker.tar"


def export(settings: Settings, folder: Path, stack: Stack) -> None:
    """The folder has the layout of MULTIREF_COMPASS_CACHE_ROOT."""
    backends = installing.profile_backends(settings)
    tools, models = installing.tools_of(backends), installing.weights_of(backends)
    machine = Machine(settings, stacks=[stack])
    refuse("the export", installing.fetch(models, settings.model_cache))
    for tool, _ in installing.build(tools, machine):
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
