"""No result depends on the host's Python, or on the runtime.

MULTIREF_COMPASS_TEST_PYTHONS lists interpreters, as PATH does: the oldest and the newest to be had.
"""

import os
import shutil
import sys

import pytest
from uv import find_uv_bin

from multiref_compass.catalogue.programs import tool
from multiref_compass.runtimes.mounts import HOST
from tests.commands import config, run, shell, tables
from tests.conftest import unavailable
from tests.golden import files
from tests.golden.observing import observing
from tests.workers import ROOT

pytestmark = pytest.mark.tools

PYTHONS = os.environ.get("MULTIREF_COMPASS_TEST_PYTHONS", "").split(os.pathsep)
PURE = ["tests/tools/protocols", "tests/tools/serving/test_strict_json.py", "tests/tools/damage"]
PURE += ["tests/tools/brisque/test_brisque_rule.py", "tests/tools/audiobox/test_rule.py"]
PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not tools and not sweep")
JOB = ("--profile", "lite", "--metrics", "visual_quality,audio_quality,clip_health")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shell(find_uv_bin(), "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def job(real_manifest):
    return ("evaluate", "--input", real_manifest, *JOB, "--models", "real")


@pytest.fixture(scope="module")
def under_docker(docker, job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docker")
    run(*job, "--runtime", "docker", "--output", folder / "run", "--result-cache", folder / "cache")
    return folder / "run"


@pytest.mark.parametrize("python", PYTHONS)
def test_wheel_gives_the_images_tables_under_this_python(
    wheel, job, under_docker, tmp_path, python
):
    if not python:
        unavailable("MULTIREF_COMPASS_TEST_PYTHONS names no interpreter")
    uv, programs = find_uv_bin(), tmp_path / "env/bin"
    shell(uv, "venv", "--python", python, programs.parent)
    shell(uv, "pip", "install", "--python", programs.parent, wheel, "pytest", "hypothesis")
    places = ("--runtime", "venv", "--output", "run", "--result-cache", "cache")
    shell(programs / "multiref-compass", *job, *places, cwd=tmp_path)
    assert config(tmp_path / "run")["versions"]["python"] == shell(python, "-V").split()[1]
    assert tables(tmp_path / "run") == tables(under_docker)
    # The runner reads prompts too, to skip the rows that have no line.
    shell(programs / "python", *PYTEST, "tests/tools/protocols", cwd=ROOT)


def test_run_records_what_it_ran_on(docker, under_docker):
    [stack] = config(under_docker)["provenance"]["audio_quality"]["stacks"]
    assert stack.startswith("Python 3.12.13, FFmpeg 8.") and "torch 2.9.1 for a CPU" in stack
    assert stack.endswith(f"base image {docker.base_image()}") and "sha256:" in stack


def test_torch_image_for_a_cpu_is_under_3_gb(docker):
    assert docker.client.images.get(docker.prepare(tool("audiobox"))).attrs["Size"] < 3e9


def test_pure_tests_pass_inside_an_image(docker, shared, wheel, tmp_path):
    """What the image lacks, such as pytest, comes after its own libraries on the path."""
    more = ("--python", sys.executable, "--python-version", "3.12", "--target", tmp_path)
    shell(find_uv_bin(), "pip", "install", *more, wheel, "pytest", "hypothesis")
    shutil.rmtree(tmp_path / "metric_tools")
    script = "import sys; sys.path.append('/more'); import pytest; sys.exit(pytest.main())"
    mounts = {tmp_path: "/more", ROOT: HOST, shared: "/shared"}
    printed = shell(
        *("docker", "run", "--rm", "--network", "none", "--workdir", HOST),
        *(word for folder, place in mounts.items() for word in ("-v", f"{folder}:{place}:ro")),
        *("-e", "MULTIREF_COMPASS_TEST_DATA=/shared", "-e", "HYPOTHESIS_STORAGE_DIRECTORY=/tmp"),
        *(
            "--entrypoint",
            "python",
            docker.prepare(tool("brisque")),
            "-c",
            script,
            *PYTEST[2:],
            *PURE,
        ),
    )
    assert "passed" in printed and "skipped" not in printed


@pytest.mark.parametrize("name", ["brisque", "judge"])
def test_goldens_without_models_hold_inside_an_image(docker, subtests, name):
    with observing(docker, name) as observe:
        for task in tool(name).spec.methods:
            with subtests.test(task):
                files.assert_holds(name, task, observe(task))
