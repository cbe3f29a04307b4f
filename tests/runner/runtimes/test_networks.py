"""Installs, builds and downloads where only a mirror or a proxy answers."""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from hashlib import sha256

import pytest
import rattler

from metric_tools.installer.mirror import pip_settings
from multiref_compass.catalogue.programs import Tool
from multiref_compass.runtimes import StartError, stacks
from multiref_compass.runtimes.docker_images import network_arguments
from multiref_compass.runtimes.venv import VenvRuntime
from tests.commands import start
from tests.servers import served, socks_proxy

CLOSED = "http://127.0.0.1:9"  # only the proxy, which ignores the address, gets an answer here
CONDA_FILE = "noarch/marker-1.0-0.tar.bz2"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves one wheel and one conda package. Its `tool` has locks that name them."""
    for name in list(os.environ):
        if re.search("^(PIP|UV|HF|CONDA)_|_proxy$", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_NO_CACHE", "1")
    site = tmp_path / "site"
    wheel, package = site / "simple/tiny/tiny-1-py3-none-any.whl", site / "conda-forge" / CONDA_FILE
    for file in (wheel, package):
        file.parent.mkdir(parents=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "")
        archive.writestr(
            "tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n"
        )
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    index = {"name": "marker", "version": "1.0", "build": "0", "build_number": 0}
    files = {"info/index.json": json.dumps(index), "info/files": "marker\n", "marker": "here"}
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    with served(site) as server:
        server.site, server.tool = site, Tool("brisque")
        lock = f"tiny==1 --hash=sha256:{sha256(wheel.read_bytes()).hexdigest()}\n"
        server.tool.build_context["images/brisque/requirements.txt"] = lock.encode()
        digest = sha256(package.read_bytes()).hexdigest()
        server.conda_lock = f"{rattler.Subdir.current()} {CONDA_FILE} {digest}"
        forget_settings()
        yield server
    forget_settings()


def forget_settings():
    pip_settings.cache_clear()
    stacks._only_a_pip_mirror_answers.cache_clear()


def link(lock, prefix):
    script = "import sys, pathlib; from metric_tools.installer.conda import link, locked; "
    script += "link(locked(sys.argv[1]), pathlib.Path(sys.argv[2]))"
    return subprocess.run([sys.executable, "-c", script, lock, prefix], capture_output=True)


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="uv would have to download a Python")
@pytest.mark.parametrize("way", ["variable", "pip.conf", "socks"])
def test_tool_installs_where_only_pips_mirror_answers(mirror, monkeypatch, tmp_path, capsys, way):
    with socks_proxy(mirror.server_port) as proxy:
        if way == "socks":  # the mirror answers in conda-forge's place too, with nonsense
            monkeypatch.setenv("ALL_PROXY", proxy)
        else:
            monkeypatch.setenv("HTTPS_PROXY", CLOSED)
        if way == "pip.conf":
            (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {mirror.url}/simple\n")
            monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        else:
            monkeypatch.setenv(
                "PIP_INDEX_URL", f"{CLOSED if way == 'socks' else mirror.url}/simple"
            )
        name = VenvRuntime().prepare(mirror.tool)
    assert "conda-forge is out of reach" in capsys.readouterr().err
    subprocess.check_call(
        [tmp_path / "cache/environments" / name / "bin/python", "-c", "import tiny"]
    )


def test_conda_forge_that_is_silent_for_a_while_is_an_error_with_its_cure(mirror, monkeypatch):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", mirror.url)
    with pytest.raises(StartError, match="name a mirror in CONDA_CHANNEL_ALIAS"):
        VenvRuntime().prepare(mirror.tool)
    assert not VenvRuntime().is_built(mirror.tool)


def test_conda_package_comes_through_a_socks_proxy_and_is_held_to_its_hash(
    mirror, monkeypatch, tmp_path
):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", CLOSED)
    with socks_proxy(mirror.server_port) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy)
        done = link(mirror.conda_lock, tmp_path / "prefix")
        assert (tmp_path / "prefix/marker").exists(), done.stderr
        assert link(mirror.conda_lock[:-64] + "0" * 64, tmp_path / "other").returncode
    assert not (tmp_path / "other/marker").exists()


def test_weights_come_through_a_socks_proxy(mirror, tmp_path):
    file = mirror.site / "teowu/DOVER/resolve/main/DOVER_plus_plus.pth"
    file.parent.mkdir(parents=True)
    file.write_text("not the published file")
    with socks_proxy(mirror.server_port) as proxy:
        variables = {"ALL_PROXY": proxy, "HF_ENDPOINT": CLOSED, "HF_HOME": str(tmp_path)}
        said = start("tools", "fetch", "--metrics", "visual_quality", variables=variables)
        assert "does not have the pinned SHA-256" in said.communicate()[0]
    assert mirror.downloads[-1].endswith(file.name)


def test_build_gets_the_shells_proxy_and_pips_mirror_but_no_password(mirror, monkeypatch):
    given = {"PIP_INDEX_URL": mirror.url, "https_proxy": "http://me:secret@127.0.0.1:9"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    assert network_arguments() == given  # Docker keeps a proxy out of the image
    monkeypatch.setenv("PIP_INDEX_URL", "http://me:secret@127.0.0.1:9")
    forget_settings()
    with pytest.raises(StartError, match="holds a password"):
        network_arguments()
