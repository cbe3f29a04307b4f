"""Tells whether a file holds all that its own structure announces.

FFmpeg plays what is left of a cut file without complaint, and half a clip must not be scored.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

MATROSKA_SEGMENT = 0x18538067
RIFF_SIZE_UNKNOWN = 0x7FFF0000  # a writer that cannot seek back leaves this much or more
RIFF_SLACK = 8  # bytes; some writers count the header in the size
TS_PACKET_SIZES = (188, 192, 204)


def is_cut_short(path: str, container: InputContainer) -> bool:
    family, size = container.format.name.split(",")[0], Path(path).stat().st_size
    if family == "mov":
        last_packets = (s.index_entries[-1] for s in container.streams if len(s.index_entries))
        if any(packet.pos + packet.size > size for packet in last_packets):
            return True
    with Path(path).open("rb") as file:
        return family in _CHECKS and _CHECKS[family](file, size)


def _mp4(file: BinaryIO, size: int) -> bool:
    position = 0
    while position + 8 <= size:
        file.seek(position)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        if length == 1:
            length = int.from_bytes(file.read(8))
        if length < 8:  # 0 means "to the end of the file"
            return False
        position += length
        if position > size:
            return kind in (b"moov", b"moof", b"mdat")  # phones append trailers that are not boxes
    return False


def _matroska(file: BinaryIO, size: int) -> bool:
    end = size
    while file.tell() < end:
        element, length = _ebml_number(file), _ebml_number(file)
        if not element or not length:
            return True
        marker = 1 << length.bit_length() - 1
        length -= marker
        if length == marker - 1:  # unknown, as in a live recording: step inside
            continue
        if file.tell() + length > size:
            return True
        if element == MATROSKA_SEGMENT:
            end = file.tell() + length
        else:
            file.seek(length, os.SEEK_CUR)
    return False


def _ebml_number(file: BinaryIO) -> int:
    """With the marker bit that gives its width; 0 if there is no whole number."""
    first = file.read(1)
    more = 8 - int.from_bytes(first).bit_length()
    rest = file.read(more)
    return int.from_bytes(first + rest) if len(rest) == more < 8 else 0


def _riff(file: BinaryIO, size: int) -> bool:
    while file.read(4) == b"RIFF":  # a large AVI has several
        length = int.from_bytes(file.read(4), "little")
        if length < RIFF_SIZE_UNKNOWN and file.seek(length, os.SEEK_CUR) > size + RIFF_SLACK:
            return True
    return False


def _gif(file: BinaryIO, size: int) -> bool:
    file.seek(max(0, size - 2))
    return file.read() != b"\x00;"  # the end of the last block, then the trailer


def _transport_stream(file: BinaryIO, size: int) -> bool:
    return all(size % packet for packet in TS_PACKET_SIZES)


_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "mov": _mp4,
    "matroska": _matroska,
    "avi": _riff,
    "wav": _riff,
    "gif": _gif,
    "mpegts": _transport_stream,
}
