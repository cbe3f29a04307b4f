"""A machine that lacks memory, threads or descriptors never calls a sound file damaged."""

import json
import resource
import subprocess
import sys

import pytest

from metric_tools.contract import Code, Unscored
from metric_tools.media import Video, listen
from tests.clips import flat, numbered, tone, write_clip, write_frames, write_picture
from tests.workers import ROOT

# Reads a file in a child for each limit, and prints the outcomes: a code, or a hash of the pixels.
SQUEEZE = """
import hashlib, json, os, resource, sys
import psutil
from PIL import Image
from metric_tools.contract import Unscored
from metric_tools.media import Video, read_image
from metric_tools.media.joining import ClipParts

Image.init()
path, outcomes = sys.argv[1], []

def pictures():
    if os.path.isdir(path):
        return (pixels for pixels, _ in ClipParts.find(path).shown())
    return Video(path).frames(range(4)) if path.endswith("mp4") else [read_image(path)]

for spare in json.loads(sys.argv[2]):
    reader, writer = os.pipe()
    if not os.fork():
        limit = psutil.Process().memory_info().vms + spare * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            outcome = "".join(hashlib.md5(pixels).hexdigest() for pixels in pictures())
        except Unscored as fault:
            outcome = fault.code
        except Exception:  # as a tool's loop reports it
            outcome = "tool_failed"
        os.write(writer, outcome.encode())
        os._exit(0)
    os.close(writer)
    outcomes.append(os.read(reader, 999).decode() or "tool_failed")
    os.wait()
print(json.dumps(outcomes))
"""
AMPLE = 8000  # MB


def squeezed(path, spares):
    command = [sys.executable, "-c", SQUEEZE, str(path), json.dumps(spares)]
    return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)


def large_frames():
    return [flat(level, 2560, 1440) for level in (60, 90, 120, 150)]


WRITERS = {
    "a.mp4": lambda path: write_clip(path, large_frames(), options={"preset": "veryfast"}),
    "a.webp": lambda path: write_picture(path, large_frames()[0], method=0),
    "frames": lambda path: write_frames(path, large_frames()[:2], "{}.webp"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
@pytest.mark.parametrize(
    "name", ["a.mp4", *(pytest.param(n, marks=pytest.mark.sweep) for n in ("a.webp", "frames"))]
)
def test_want_of_memory_gives_tool_failed_or_the_true_pixels(tmp_path, name):
    *short, true = squeezed(WRITERS[name](tmp_path / name), [*range(0, 120, 12), AMPLE])
    assert len(true) >= 32
    assert set(short) | {true} == {"tool_failed", true}


def test_want_of_descriptors_is_not_the_clips_fault(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", numbered(3), sound=tone(0.2))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    for read in (Video, listen):
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            with pytest.raises(Unscored, match="Too many open files") as caught:
                read(clip)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert caught.value.code == Code.TOOL_FAILED
