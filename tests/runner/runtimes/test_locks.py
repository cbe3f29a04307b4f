"""No user needs a compiler. A machine that has one would not notice a lock that does."""

import sys

import pytest

from metric_tools.installer.__main__ import PINNED_PYTHON
from multiref_compass.catalogue.programs import tool_names
from tests.commands import shell
from tests.workers import ROOT

PURE_SOURCE = "docopt"  # it has no wheel, and nothing to compile


@pytest.mark.tools
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_every_locked_package_has_a_wheel_for_the_pinned_python(processor, tmp_path):
    for name in tool_names():
        shell(
            *(sys.executable, "-P", ROOT / "metric_tools/installer/mirror.py", "pip", "install"),
            *("--dry-run", "--no-deps", "--only-binary", ":all:", "--no-binary", PURE_SOURCE),
            *("--python-version", PINNED_PYTHON, "--target", tmp_path),
            *("--python-platform", f"{processor}-manylinux_2_28"),
            *("-r", ROOT / f"images/{name}/requirements.txt"),
        )
