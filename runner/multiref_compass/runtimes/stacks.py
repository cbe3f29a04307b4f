"""Which build of a tool to use. metric_tools/installer says what each stack holds."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

from uv import find_uv_bin

from metric_tools.installer.mirror import CONDA_MIRROR, network_variables, pip_settings
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import warn
from multiref_compass.locations import IMAGES

Stack = Literal["cpu", "cuda", "pypi"]
# The first is built. Another is used if it is there already, as in an export.
FOR_A_CPU: tuple[Stack, ...] = ("cpu", "cuda")
FOR_A_GPU: tuple[Stack, ...] = ("cuda",)


def stacks_for(has_gpu: bool) -> tuple[Stack, ...]:
    return FOR_A_GPU if has_gpu else FOR_A_CPU


def built_stack(
    tool: Tool, stacks: Sequence[Stack], is_built: Callable[[Stack], object]
) -> Stack | None:
    fitting: Sequence[Stack] = stacks if tool.has_torch else ("cpu",)
    return next(filter(is_built, (*fitting, "pypi")), None)


def stack_to_build(tool: Tool, stacks: Sequence[Stack]) -> Stack:
    if _only_a_pip_mirror_answers():
        return "pypi"
    return stacks[0] if tool.has_torch else "cpu"


def image_name(tool: Tool, stack: Stack) -> str:
    return tool.image if stack == "cpu" else f"{tool.image}-{stack}"


def out_of_reach() -> str:
    """Why a build would not get its packages; empty if it would."""
    command = [find_uv_bin(), "--no-config", "--no-cache", "pip", "compile", "--no-deps", "-"]
    command += ["--python", sys.executable]
    done = subprocess.run(
        command, input="filelock", env=network_variables(), capture_output=True, text=True
    )
    if done.returncode:
        cause = " ".join(done.stderr.split()[:40])
        return f"no package index answers ({cause}); set a proxy, or a mirror in PIP_INDEX_URL"
    if not _only_a_pip_mirror_answers() and (cause := _conda_failure()):
        return f"conda-forge is out of reach ({cause}); name a mirror in {CONDA_MIRROR}"
    return ""


@cache
def _only_a_pip_mirror_answers() -> bool:
    """With no mirror, a silent conda-forge is a passing fault, and the install will name it."""
    variables = network_variables()
    if CONDA_MIRROR in variables or not variables.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}:
        return False
    if cause := _conda_failure():
        warn(
            f"conda-forge is out of reach ({cause}), so the tools are built from pip's mirror "
            "alone, on the Python that is there and with the larger torch; name a mirror of "
            f"conda-forge in {CONDA_MIRROR} to avoid that"
        )
    return bool(cause)


def _conda_failure() -> str:
    import httpx2  # both are slow to import, and most runs build nothing

    from metric_tools.installer import conda

    proxy = pip_settings().get("proxy")
    try:
        for package in conda.locked((IMAGES / "base/conda.txt").read_text(encoding="utf-8"))[:1]:
            httpx2.head(package.url, proxy=proxy, follow_redirects=True).raise_for_status()
    except httpx2.HTTPError as error:
        return type(error).__name__
    return ""
