"""Hosts that differ from ours. The engine is real where it can be, and lacks NVIDIA's toolkit."""

import platform
import sys
from types import SimpleNamespace

import av
import docker
import pytest

import multiref_compass
from multiref_compass.catalogue.programs import tool
from multiref_compass.errors import InputError
from multiref_compass.runtimes import Launch
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.stacks import FOR_A_CPU, FOR_A_GPU, built_stack
from multiref_compass.settings import Settings
from multiref_compass.workers.capacity import Need
from multiref_compass.workers.machine import Machine
from tests.commands import run

SECCOMP = "name=seccomp,profile=builtin"
GOOD_CARD = "0, GPU-aaa, 16000, 8.0, Default, 570.86.15"
BRISQUE = ("--profile", "lite", "--metrics", "visual_quality")


@pytest.fixture
def settings_under(monkeypatch, tmp_path):
    def of_a_container(*options, gpus=()):
        info = {"SecurityOptions": list(options)}
        monkeypatch.setattr(docker, "from_env", lambda **_: SimpleNamespace(info=lambda: info))
        launch = Launch(tool("dover"), tmp_path / "log", tmp_path, gpus=gpus)
        return DockerRuntime()._settings(launch)

    return of_a_container


@pytest.fixture
def machine(toy, monkeypatch):
    def with_card(card=GOOD_CARD, **options):
        monkeypatch.setenv("PATH", toy.nvidia_smi(f"echo '{card}'" if card else "true")["PATH"])
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        return Machine(Settings.without_run(**options), builds=False)

    return with_card


@pytest.mark.parametrize(
    ("options", "expected"),
    [((SECCOMP,), []), ((SECCOMP, "name=selinux"), ["label=disable"])],
)
def test_labels_are_turned_off_only_under_selinux(settings_under, options, expected):
    assert settings_under(*options)["security_opt"] == ["no-new-privileges", *expected]


def test_container_is_told_its_gpu_since_wsl2_shows_them_all(settings_under):
    assert settings_under(gpus=("GPU-bbb",))["environment"]["CUDA_VISIBLE_DEVICES"] == "GPU-bbb"


@pytest.mark.parametrize(
    ("card", "processor", "cause"),
    [
        ("0, GPU-aaa, 11000, 6.1, Default, 570.86.15", "x86_64", "compute capability is 6.1"),
        ("0, GPU-aaa, 16000, 8.0, Default, 515.43.04", "x86_64", "driver is 515.43.04"),
        ("0, GPU-aaa, 16000, 8.0, Prohibited, 570.86.15", "x86_64", "Prohibited"),
        ("0, GPU-aaa, [N/A], 12.1, Default, 580.95.05", "aarch64", "no CUDA on aarch64"),
    ],
)
def test_gpu_that_our_torch_cannot_use_is_left_out_or_if_typed_refused(
    machine, monkeypatch, capsys, card, processor, cause
):
    monkeypatch.setattr(platform, "machine", lambda: processor)
    untyped = machine(card, runtime="venv")
    assert untyped.gpu_for(tool("dover")) == ""
    assert cause in capsys.readouterr().err
    assert untyped.capacity.place(Need(1, 1, 1, is_ours=True), []).gpu is None
    assert untyped.capacity.place(Need(1, 1, 1), []).gpu.uuid == "GPU-aaa"  # a user's own program
    with pytest.raises(InputError, match=f"{cause}.*--gpus none"):
        machine(card, runtime="venv", gpus="0").runtime_of(tool("dover"))


@pytest.mark.parametrize(("mode", "is_shared"), [("Default", True), ("Exclusive_Process", False)])
def test_exclusive_gpu_takes_one_worker(machine, mode, is_shared):
    capacity = machine(GOOD_CARD.replace("Default", mode), runtime="venv").capacity
    first = capacity.place(Need(0, 1, 1), [])
    assert (capacity.place(Need(0, 1, 1), [first]) is not None) == is_shared


@pytest.mark.parametrize(
    ("name", "stacks", "built", "used"),
    [
        ("dover", FOR_A_CPU, {"cpu", "cuda"}, "cpu"),
        ("dover", FOR_A_CPU, {"cuda"}, "cuda"),
        ("dover", FOR_A_GPU, {"cpu"}, None),
        ("dover", FOR_A_GPU, {"cpu", "pypi"}, "pypi"),
        ("brisque", FOR_A_GPU, {"cpu"}, "cpu"),
    ],
)
def test_gpu_never_gets_the_torch_for_a_cpu(name, stacks, built, used):
    assert built_stack(tool(name), stacks, built.__contains__) == used


@pytest.mark.usefixtures("docker")
def test_engine_without_the_toolkit_gives_way_to_venv_or_if_typed_is_refused(machine, capsys):
    assert machine().runtime_of(tool("dover")).name == "venv"
    assert "runtime: venv, because a container cannot use the GPU" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"NVIDIA Container Toolkit.*--runtime venv"):
        machine(runtime="docker").runtime_of(tool("dover"))
    assert machine(gpus="none").runtime_of(tool("dover")).name == "docker"
    assert machine(runtime="docker").runtime_of(tool("judge")).name == "docker"


def changed_settings(monkeypatch, **changes):
    real = DockerRuntime._settings
    monkeypatch.setattr(DockerRuntime, "_settings", lambda *args: real(*args) | changes)


@pytest.mark.usefixtures("docker")
def test_engine_that_refuses_our_settings_fails_the_doctor(machine, monkeypatch):
    changed_settings(monkeypatch, security_opt=["seccomp={"])  # as the snap refuses two others
    assert machine("").runtime_of(tool("brisque")).name == "venv"
    said = run("doctor", *BRISQUE, "--runtime", "docker", status=1).stdout
    assert "Docker cannot start a container with our settings" in said


@pytest.mark.usefixtures("docker")
def test_judge_on_a_loopback_that_containers_do_not_share_gets_venv(machine, monkeypatch):
    def runtime(address):
        return machine("").runtime_of(tool("judge"), address=address).name

    assert runtime("http://localhost:8000/v1") == "docker"
    changed_settings(monkeypatch, network_mode="none")  # a loopback of its own, as on Desktop
    assert runtime("http://localhost:8000/v1") == runtime("http://[::1]:8000") == "venv"
    assert runtime("https://localhost.example") == "docker"


@pytest.mark.usefixtures("docker")
def test_judge_behind_a_proxy_with_a_password_gets_venv(machine, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://me:secret@127.0.0.1:9")
    assert machine("").runtime_of(tool("judge")).name == "venv"


def test_doctor_fails_where_no_clip_opens(monkeypatch):
    real = av.open
    monkeypatch.setattr(av, "open", lambda file, options=None: real(file))  # as in PyAV 19
    chosen = ("--profile", "lite", "--metrics", "speech_lip_synchronization")
    assert "problem  decoder" in run("doctor", *chosen, status=1).stdout


def test_native_windows_gets_one_sentence(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    [line] = run("doctor", status=2).output.splitlines()
    assert "WSL2" in line
    for call in (multiref_compass.evaluate, multiref_compass.Scorer):
        with pytest.raises(multiref_compass.InputError, match="WSL2"):
            call()
