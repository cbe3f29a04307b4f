"""Hosts that we do not have, known only by how they describe themselves."""

import subprocess
import sys
import sysconfig
from types import SimpleNamespace

import docker
import pytest

from multiref_compass.backends.programs import Tool, tool
from multiref_compass.runtimes import Launch
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.venv import VenvRuntime

SECCOMP, ROOTLESS = "name=seccomp,profile=builtin", "name=rootless"


@pytest.fixture
def engine(monkeypatch):
    def described(*options, version="28.0.1"):
        info = {"SecurityOptions": list(options), "ServerVersion": version}
        monkeypatch.setattr(docker, "from_env", lambda **_: SimpleNamespace(info=lambda: info))
        return DockerRuntime()

    return described


@pytest.mark.parametrize(
    ("options", "expected"),
    [((SECCOMP,), []), ((SECCOMP, "name=selinux"), ["label=disable"])],
)
def test_labels_are_turned_off_only_under_selinux(engine, tmp_path, options, expected):
    settings = engine(*options)._settings(Launch(tool("brisque"), tmp_path / "log", tmp_path))
    assert settings["security_opt"] == ["no-new-privileges", *expected]


@pytest.mark.parametrize(
    ("option", "version", "url", "is_out_of_reach"),
    [
        (ROOTLESS, "29.4.9", "http://localhost:8000/v1", True),
        (ROOTLESS, "9.10.0", "http://127.0.0.2", True),
        (ROOTLESS, "28.0.1", "http://[::1]:8000", True),
        (ROOTLESS, "28.0.1", "https://localhost.example", False),
        (ROOTLESS, "28.0.1", "", False),
        (ROOTLESS, "29.5.0", "http://localhost:8000", False),
        (ROOTLESS, "29.10.0-rc.1", "http://localhost:8000", False),
        (SECCOMP, "28.0.1", "http://localhost:8000", False),
    ],
)
def test_older_rootless_engine_has_its_own_loopback(engine, option, version, url, is_out_of_reach):
    said = engine(option, version=version).out_of_reach(url)
    assert ("--runtime venv" in said) == is_out_of_reach


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="uv might have to download 3.11")
def test_python_that_is_too_new_builds_the_tools_on_the_images_own(monkeypatch, tmp_path):
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("PATH", str(sysconfig.get_path("scripts")), prepend=":")
    monkeypatch.setattr(Tool, "lock", b"")
    monkeypatch.setattr(sysconfig, "get_python_version", lambda: "3.15")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3.15"))
    name = VenvRuntime().prepare(Tool("brisque"))
    python = tmp_path / "environments" / name / "bin/python"
    assert "-py3.11-" in name
    assert subprocess.check_output([python, "--version"], text=True).startswith("Python 3.11.")
