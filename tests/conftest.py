import importlib
import os
import re
from pathlib import Path

import pytest

from multiref_compass.runtimes import StartError
from multiref_compass.runtimes.apptainer import ApptainerRuntime
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.venv import VenvRuntime
from tests.workers import ROOT, SYNTHETIC

HEAVY_FIXTURES = {"docker", "runtime", "reference_models", "reader"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks what its fixtures show to need Docker, a browser or a model. Others mark themselves."""
    for item in items:
        is_of_a_tool = item.path.is_relative_to(ROOT / "tests/tools")
        loads_a_model = (
            is_of_a_tool and "venv" in item.fixturenames and "judge" not in item.path.parts
        )
        if loads_a_model or HEAVY_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.tools)


def unavailable(what):
    """A developer's machine may lack Docker or the data. CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="session", autouse=True)
def _no_real_judge():
    """A developer's own keys and judge settings must never reach a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if re.search("GEMINI|GOOGLE_|OPENAI|VGIF|JUDGE_API_KEY", name):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder that holds data/ (other people's clips) and parity/ (upstream's outputs)."""
    folder = os.environ.get("MULTIREF_COMPASS_TEST_DATA")
    if not folder or not Path(folder, "data").is_dir():
        unavailable("MULTIREF_COMPASS_TEST_DATA does not name a folder with data/")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def venv():
    return VenvRuntime()


@pytest.fixture(scope="session")
def docker():
    try:
        runtime = DockerRuntime()
        runtime.base_image()
    except StartError as error:
        unavailable(str(error))
    return runtime


@pytest.fixture(scope="session")
def apptainer(docker):  # its images are converted from Docker's
    try:
        return ApptainerRuntime()
    except StartError as error:
        unavailable(str(error))


@pytest.fixture(scope="session", params=["venv", "docker"])
def runtime(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def reference_models(venv, shared, tmp_path_factory):
    """A model cache with synthetic checkpoints for the weights that tests cannot download."""
    folder = tmp_path_factory.mktemp("reference-models")
    for name in SYNTHETIC:
        importlib.import_module(f"tests.tools.{name}.synthetic").install(venv, shared, folder)
    return folder
