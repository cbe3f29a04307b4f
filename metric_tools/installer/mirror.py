"""Hands pip's mirror and proxy to uv, which reads none of pip's settings.

Run as a script, this is uv with those settings. The Makefile runs it before anything is
installed but pip and uv, so it imports nothing else.
"""

import ast
import os
import subprocess
import sys
from functools import cache

from uv import find_uv_bin

CONDA_MIRROR = "CONDA_CHANNEL_ALIAS"  # conda's own name for the address above its channels
_SECTIONS = ("global", "install", ":env:")  # a later one overrules an earlier one
_FOR_UV = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
}


@cache
def pip_settings() -> dict[str, str]:
    """From pip's files and variables, by the names of its flags."""
    command = [sys.executable, "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = dict(line.split("=", 1) for line in listing.splitlines() if "=" in line)
    return {
        name.partition(".")[2]: " ".join(ast.literal_eval(value).split())
        for section in _SECTIONS
        for name, value in found.items()
        if name.startswith(f"{section}.")
    }


def network_variables() -> dict[str, str]:
    """This process's variables, with pip's settings where they have none of their own."""
    pip = pip_settings()
    variables = {ours: pip[name] for name, ours in _FOR_UV.items() if pip.get(name)}
    if "UV_INDEX" in variables:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip searches several indexes
    if "UV_INDEX_URL" in os.environ:  # uv's older name, which the newer one would overrule
        variables.pop("UV_DEFAULT_INDEX", None)
    if proxy := pip.get("proxy"):
        variables |= dict.fromkeys(("http_proxy", "https_proxy"), proxy)
    return variables | os.environ


if __name__ == "__main__":
    os.execve(find_uv_bin(), ["uv", *sys.argv[1:]], network_variables())
