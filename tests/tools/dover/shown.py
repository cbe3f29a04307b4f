"""Runs with the tool's libraries: describes the mosaics that score each clip that is named."""

import json
import sys
import zlib

import numpy as np

from metric_tools.dover.mosaics import shown_mosaics
from metric_tools.media import Video


def described(path):
    mosaics = shown_mosaics(Video(path), seed=0)
    steps = np.abs(np.diff(mosaics[0, 0].astype(int), axis=1))
    return {"checksum": zlib.crc32(mosaics.tobytes()), "detail": steps.mean()}


print(json.dumps([described(path) for path in sys.argv[1:]]))
