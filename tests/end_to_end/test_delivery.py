"""How the product reaches a user: make, a wheel, git, an image, compose, an export."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from multiref_compass import locations
from multiref_compass.catalogue.programs import tool, tool_names
from tests.commands import config, records, run, shell
from tests.conftest import unavailable
from tests.judge_server import JudgeServer
from tests.workers import ROOT, SYNTHETIC, fetch_weights

pytestmark = pytest.mark.tools

DEMO = ROOT / "examples/demo.csv"
CLIP = "media/faithful/demo_board1_001.mp4"
JOB = ["evaluate", "--input", DEMO, "--profile", "lite", "--metrics", "visual_quality"]
JOB += ["--models", "faithful"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    run(*JOB, "--runtime", "venv", "--output", folder / "run", "--result-cache", folder / "cache")
    return folder / "run"


def first_score(folder):
    return pytest.approx(records(folder)[0]["score"], abs=1e-6)


@pytest.mark.parametrize(("source", "runtime_name"), [("wheel", "docker"), ("git", "venv")])
def test_installed_elsewhere_it_runs_the_same_job(
    request, expected, tmp_path, source, runtime_name
):
    request.getfixturevalue(runtime_name)
    uv = find_uv_bin()
    if source == "wheel":
        shell(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        [package] = tmp_path.glob("*.whl")
    else:  # a repository of the files as they are now, committed or not
        copy = tmp_path / "repository"
        for name in ("runner", "metric_tools", "images", "manifests"):
            shutil.copytree(ROOT / name, copy / name)
        for name in ("pyproject.toml", "README.md", ".gitignore"):
            shutil.copy(ROOT / name, copy)
        author = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        for words in (["init"], ["add", "."], [*author, "commit", "--message", "Test"]):
            shell("git", *words, cwd=copy)
        package = f"git+file://{copy}"
    shell(uv, "venv", "--python", sys.executable, tmp_path / "env")
    shell(uv, "pip", "install", "--python", tmp_path / "env", package)
    places = ("--output", "run", "--result-cache", "cache", "--runtime", runtime_name)
    shell(tmp_path / "env/bin/multiref-compass", *JOB, *places, cwd=tmp_path)
    assert records(tmp_path / "run")[0]["score"] == first_score(expected)
    ours, theirs = (config(f)["provenance"]["visual_quality"] for f in (expected, tmp_path / "run"))
    assert (theirs["code_sha256"], theirs["lock_sha256"]) == (
        ours["code_sha256"],
        ours["lock_sha256"],
    )


def test_make_eval_takes_awkward_names(tmp_path):
    output = tmp_path / "it's; a run"
    choices = ("PROFILE=lite", "METRICS=visual_task_following", "RUNTIME=venv")
    shell("make", "eval", f"CSV={DEMO}", f"OUT={output}", *choices, cwd=ROOT)
    assert {record["code"] for record in records(output)} == {"not_covered"}


def test_make_eval_passes_on_a_dry_run_and_a_cap(tmp_path):
    command = ("make", "eval", f"CSV={DEMO}", f"OUT={tmp_path / 'run'}", "DRY_RUN=1")
    assert "Damage checks" in shell(*command, "MAX_COST=5", cwd=ROOT)
    assert not (tmp_path / "run").exists()
    refused = subprocess.run([*command, "MAX_COST=-1"], cwd=ROOT, capture_output=True, text=True)
    assert "--max-cost" in refused.stderr


def test_requirements_txt_installs_the_command(tmp_path):
    shell(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    install = ("pip", "install", "--python", tmp_path, "-r", "requirements.txt")
    shell(find_uv_bin(), *install, cwd=ROOT)
    shell(tmp_path / "bin/multiref-compass", "validate", "--input", DEMO)


def test_auto_takes_venv_when_no_engine_answers_and_says_so(tmp_path):
    places = ("--output", tmp_path / "run", "--result-cache", tmp_path / "cache")
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    output = run(*JOB, *places, "--boards", "board2", env=no_engine).output
    assert "runtime: venv, because no Docker engine answers" in output
    assert config(tmp_path / "run")["runtime"] == "venv"
    assert (
        "no Docker engine"
        in run(*JOB, *places, "--runtime", "docker", env=no_engine, status=2).output
    )


REQUEST = json.dumps(
    {"task": "visual_quality", "sample": {"video_path": f"/data/{CLIP}"}}, indent=2
)


def test_image_by_itself_prints_one_line_of_json(docker, expected):
    docker.prepare(tool("brisque"))
    command = ("docker", "run", "-i", "--rm", "-v", f"{DEMO.parent}:/data:ro")
    printed = shell(*command, "multiref-compass/brisque", input=REQUEST)
    assert json.loads(printed)["score"] == first_score(expected)


@pytest.mark.sweep
@pytest.mark.parametrize("name", tool_names())
def test_image_runs_by_itself_as_its_page_says(request, docker, tmp_path, name):
    page = (ROOT / f"docs/backends/{name}.md").read_text()
    script = re.search(r"## Run it by itself.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    media = {"clip.mp4": CLIP, "voice.wav": "media/references/woman.wav"}
    for copy, source in (media | {"person.png": "media/references/astronaut.jpg"}).items():
        shutil.copy(DEMO.parent / source, tmp_path / copy)
    models = locations.model_cache()
    if name in SYNTHETIC:
        models = request.getfixturevalue("reference_models")
    else:
        fetch_weights(name)
    script = script.replace("multiref-models:/models", f"{models}:/models:ro")
    docker.prepare(tool(name))
    with JudgeServer() as server:
        if name == "judge":
            options = json.dumps({"base_url": server.url})
            script = script.replace('"sample"', f'"options": {options}, "sample"')
            script = script.replace("docker run", "docker run --network host")
        variables = os.environ | {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}
        response = json.loads(shell("sh", "-e", "-c", script, cwd=tmp_path, env=variables))
    assert response["status"] == "scored", response["reason"]


def test_tools_call_takes_the_hosts_paths(docker, expected):
    request = REQUEST.replace("/data", str(DEMO.parent))
    printed = run("tools", "call", "brisque", "--runtime", "docker", stdin=request).stdout
    assert json.loads(printed)["score"] == first_score(expected)


def test_compose_serves_every_tool(docker, expected):
    command = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if subprocess.run([*command, "version"], capture_output=True).returncode:
        unavailable("Compose is not installed")
    docker.prepare(tool("brisque"))

    def compose(*words, **options):
        return shell(
            *command, "-p", "multiref-compass-tests", *words, cwd=ROOT / "compose", **options
        )

    services = compose("-f", "compose.yaml", "-f", "gpu.yaml", "config", "--services")
    built_by_hand = {path.parent.name for path in ROOT.glob("images/*/Dockerfile")}
    assert set(services.split()) - {"tool"} == built_by_hand
    assert "runner" in compose("-f", "self-hosted-judge.yaml", "config", "--services")
    for service in ("brisque", "tool"):
        words = ("-f", "compose.yaml", "run", "--rm", "-T", service)
        printed = compose(*words, input=REQUEST, env=os.environ | {"TOOL": "brisque"})
        assert json.loads(printed)["score"] == first_score(expected)


@pytest.mark.parametrize(
    "runtime_name", ["apptainer", pytest.param("docker", marks=pytest.mark.sweep)]
)
def test_export_runs_with_no_network(request, expected, tmp_path, runtime_name):
    request.getfixturevalue(runtime_name)
    chosen = ("--profile", "lite", "--metrics", "visual_quality", "--runtime", runtime_name)
    run("tools", "export", tmp_path / "bundle", *chosen)
    variables = os.environ | {"MULTIREF_COMPASS_CACHE_ROOT": str(tmp_path / "bundle")}
    if runtime_name == "docker":
        assert tool("brisque").image in shell(
            "docker", "load", "-i", tmp_path / "bundle/images/docker.tar"
        )
    else:
        variables["DOCKER_HOST"] = f"unix://{tmp_path}/absent.sock"
    offline = ("unshare", "--map-current-user", "--net", sys.executable, "-m", "multiref_compass")
    shell(*offline, *JOB, "--runtime", runtime_name, "--output", tmp_path / "run", env=variables)
    assert records(tmp_path / "run")[0]["score"] == first_score(expected)


def test_doctor_names_what_is_missing():
    output = run("doctor", "--runtime", "venv", "--metrics", "detail_binding", status=1).stdout
    assert "problem  detail_binding  there is no key for the gemini judge" in output
    run("doctor", "--runtime", "venv", "--metrics", "visual_quality", "--profile", "lite")


def test_every_image_begins_with_the_same_layers_and_no_lock_names_an_address():
    shared = (ROOT / "images/audiobox/Dockerfile").read_text().partition("COPY images/audiobox")[0]
    torch_pins = set((ROOT / "images/torch/requirements.txt").read_text().splitlines())
    for name in tool_names():
        recipe = tool(name).build_context[f"images/{name}/Dockerfile"].decode()
        lock = tool(name).lock.decode()
        assert shared.startswith(recipe.partition(f"COPY images/{name}")[0]), name
        assert "://" not in lock, name
        if "torch==" in lock:
            assert {pin.partition(" ")[0] for pin in torch_pins} <= {
                pin.partition(" ")[0] for pin in lock.splitlines()
            }, name
