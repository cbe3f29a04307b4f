"""What a worker really runs on, for the record of a run."""

import os
import platform
import sys

import av


def describe_stack() -> str:
    parts = [f"Python {platform.python_version()}", f"FFmpeg {av.ffmpeg_version_info}"]
    if torch := sys.modules.get("torch"):
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "a CPU"
        parts.append(f"torch {torch.__version__} for {build}")
    parts.append(" ".join(filter(None, [platform.machine(), *platform.libc_ver()])))
    if base := os.environ.get("MULTIREF_COMPASS_BUILT_ON"):
        parts.append(f"base image {base}")
    return ", ".join(parts)
