"""Writes the two conda.txt in images/: the tools' Python, and torch for a CPU."""

import asyncio
import re
from pathlib import Path

import rattler
from rattler.package import BuildString

from metric_tools.installer.conda import channel

IMAGES = Path(__file__).parents[1] / "images"
PYTHON = "python ==3.12.13"
PLATFORMS = {
    "linux-64": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "linux-aarch64": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "osx-arm64": {"__unix": "0", "__osx": "14.0"},
}
TORCH_BUILDS = {"pytorch": "cpu_mkl*", "torchaudio": "cpu*", "torchvision": "cpu*"}
LEFT_OUT = {
    # The libraries' own lock has these.
    *("filelock", "fsspec", "jinja2", "networkx", "numpy", "pillow", "setuptools", "sympy"),
    "typing_extensions",
    # No tool compiles a model, or has torch decode a file.
    *("kaldi", "optree", "pybind11", "torchcodec", "torchvision-extra-decoders"),
    # Without it, Python trusts the system's authorities, a company's own among them.
    "ca-certificates",
}


def torch_specs():
    """At the versions of the CUDA wheels."""
    pins = dict(re.findall(r"^(\w+)==(\S+)", (IMAGES / "torch/requirements.in").read_text(), re.M))
    return [f"{n} =={pins[n.removeprefix('py')]} {build}" for n, build in TORCH_BUILDS.items()]


async def lock_lines(platform, specs):
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(n), rattler.Version(v), BuildString("0"))
        for n, v in PLATFORMS[platform].items()
    ]
    solved = await rattler.solve(
        [channel()], specs, platforms=[platform, "noarch"], virtual_packages=system
    )
    by_name, kept = {record.name.normalized: record for record in solved}, {}
    waiting = list(specs)
    while waiting:
        name = re.match(r"[\w.-]+", waiting.pop())[0]
        if name in by_name and name not in kept and name not in LEFT_OUT:
            kept[name] = by_name[name]
            waiting += kept[name].depends
    return [
        f"{platform} {record.subdir}/{record.file_name} {record.sha256.hex()}\n"
        for _, record in sorted(kept.items())
    ]


async def main():
    base = [line for platform in PLATFORMS for line in await lock_lines(platform, [PYTHON])]
    (IMAGES / "base/conda.txt").write_text("".join(base))
    torch = await lock_lines("linux-64", [PYTHON, *torch_specs()])
    (IMAGES / "torch/conda.txt").write_text("".join(torch))


if __name__ == "__main__":
    asyncio.run(main())
