"""The clips that benchmarks run on."""

import os
import sys
from pathlib import Path

from tests.workers import ROOT

MEDIA = ROOT / "examples/media"


def shared_folder():
    folder = os.environ.get("MULTIREF_COMPASS_TEST_DATA")
    if not folder or not Path(folder, "data").is_dir():
        sys.exit("not run: MULTIREF_COMPASS_TEST_DATA does not name a folder with data/")
    return Path(folder).resolve()


def distinct_copies(folder, count):
    """An MP4 may end with a "free" box, which makes each copy a new clip to the caches."""
    clip = (MEDIA / "faithful/demo_board1_001.mp4").read_bytes()
    paths = [folder / f"{number}.mp4" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(clip + b"\0\0\0\x0cfree" + number.to_bytes(4))
    return paths
