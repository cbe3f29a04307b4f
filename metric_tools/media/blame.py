"""Tells a fault of this machine from a fault of the file that it was reading.

A damaged clip counts against its generator, so a clip is blamed only by a machine that is sound.
"""

import errno
import mmap
import os
from pathlib import Path

from metric_tools.contract import Code, Unscored

# What opening and decoding a file may take: so much, and so much for each pixel of a frame.
ROOM_BYTES, ROOM_BYTES_A_PIXEL = 64 * 2**20, 64
UNKNOWN_PIXELS = 3840 * 2160  # taken for a frame whose size could not be read
NO_SUCH_FILE = "there is no such file"

_SHORTAGES = (errno.ENOMEM, errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT)
_ABSENCES = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)


def bad_media(path: str, cause: str) -> Unscored:
    return Unscored(Code.BAD_MEDIA, f"{Path(path).name}: {cause}")


def machine_failed(path: str, error_number: int) -> Unscored:
    cause = f"this machine could not read it ({os.strerror(error_number)})"
    return Unscored(Code.TOOL_FAILED, f"{Path(path).name}: {cause}; the file may be sound")


def unreadable(path: str, error: OSError) -> Unscored:
    """For an error of the file system."""
    if error.errno in _ABSENCES:
        return bad_media(path, NO_SUCH_FILE)
    return machine_failed(path, error.errno or errno.EIO)


def undecodable(path: str, cause: str, pixels: int = 0, error: object = None) -> Unscored:
    """For a decoder's failure, while the decoder still holds its memory.

    Decoders also call it invalid data when they get no memory or the disk fails, so both are tried.
    """
    if (number := getattr(error, "errno", None)) in _SHORTAGES:
        return machine_failed(path, number)
    try:
        mmap.mmap(-1, ROOM_BYTES + ROOM_BYTES_A_PIXEL * pixels, mmap.MAP_PRIVATE).close()
        with Path(path).open("rb") as file:
            while file.read(2**20):
                pass
    except OSError as fault:
        return unreadable(path, fault)
    return bad_media(path, cause)
