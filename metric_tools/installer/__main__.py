"""Installs the pinned Python into PREFIX, and the libraries of LOCKS/NAME into ENVIRONMENT.

    python -m metric_tools.installer STACK LOCKS NAME PREFIX ENVIRONMENT

| STACK | Python              | torch                                      |
| cpu   | conda-forge's       | conda-forge's, where its lock has a build  |
| cuda  | conda-forge's       | PyPI's, which brings CUDA on x86-64        |
| pypi  | the one that runs   | PyPI's                                     |

It may be run again on the same folders with a larger lock, as each layer of an image does.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from metric_tools.installer import conda
from metric_tools.installer.mirror import network_variables

NEWEST_PYTHON = (3, 14)  # the locked torch and numpy have no wheels for a later one
PINNED_PYTHON = "3.12"
# Entries of a lock, each with the indented lines of its hashes.
_TORCH_WHEELS = re.compile(r"^(torch(audio|vision)?|triton|nvidia-[\w-]+)==.*\n( .*\n)*", re.M)


def install(stack: str, locks: Path, name: str, prefix: Path, environment: Path) -> None:
    wheels = (locks / name / "requirements.txt").read_text(encoding="utf-8")
    packages = []
    if stack == "cpu" and _TORCH_WHEELS.search(wheels):
        packages = conda.locked((locks / "torch/conda.txt").read_text(encoding="utf-8"))
        wheels = _TORCH_WHEELS.sub("", wheels) if packages else wheels
    if stack != "pypi" and not packages:
        packages = conda.locked((locks / "base/conda.txt").read_text(encoding="utf-8"))
    if packages:
        conda.link(packages, prefix)
        python = [str(prefix / "bin/python"), "--system-site-packages"]
    else:  # uv finds or downloads one, if this one is too new
        python = [sys.executable if sys.version_info[:2] <= NEWEST_PYTHON else PINNED_PYTHON]
    if not environment.exists():
        _uv("venv", "--quiet", str(environment), "--python", *python)
    target = ("--python", str(environment / "bin/python"))
    _uv("pip", "install", "--no-deps", "--require-hashes", *target, "-r", "-", stdin=wheels)


def _uv(*arguments: str, stdin: str = "") -> None:
    command = [find_uv_bin(), "--no-config", *arguments]
    if subprocess.run(command, input=stdin, text=True, check=False).returncode:
        sys.exit(1)  # it has said why


if __name__ == "__main__":
    stack, locks, name, prefix, environment = sys.argv[1:]
    if stack not in ("cpu", "cuda", "pypi"):
        sys.exit(f"the stack '{stack}' is not cpu, cuda or pypi")
    os.environ.update(network_variables())
    try:
        install(stack, Path(locks), name, Path(prefix), Path(environment))
    except conda.DownloadError as error:
        sys.exit(f"{error}; if conda-forge is out of reach, name a mirror in CONDA_CHANNEL_ALIAS")
