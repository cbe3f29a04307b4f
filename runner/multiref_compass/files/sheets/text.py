"""Decodes a text file that a person saved."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet
from chardet import EncodingEra

from multiref_compass.console import warn
from multiref_compass.errors import InputError

MAX_BYTES = 512 * 2**20
_CHUNK_BYTES = 2**16  # `read` reserves all that it is asked for

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The limit also holds for a pipe, whose size is not known beforehand."""
    try:
        with path.open("rb") as file, _within_memory(path), io.BytesIO() as content:
            size = path.stat().st_size
            while size <= limit and (chunk := file.read(_CHUNK_BYTES)):
                content.write(chunk)
                size = max(size, content.tell())
            if size <= limit:
                return content.getvalue()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} is larger than the limit of {limit >> 20} MB")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def decode(content: bytes, path: Path) -> str:
    with _within_memory(path):
        return _decoded(content, path)


@contextmanager
def _within_memory(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"{path} is too large for the memory that this process may use") from None


def _decoded(content: bytes, path: Path) -> str:
    """A code page is a guess, so the characters that it gives are shown."""
    encoding = chardet.detect(
        content,
        max_bytes=MAX_BYTES,
        encoding_era=EncodingEra.MODERN_WEB,
        prefer_superset=True,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path}: its encoding cannot be told; save the file as UTF-8 text")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is not {encoding}; save it as UTF-8"
        ) from None
    if not (text.isascii() or encoding.lower().startswith("utf")):
        shown = " ".join(dict.fromkeys(_NOT_ASCII.findall(text)))[:40]
        warn(f"{path} is not UTF-8. Read as {encoding}, it has: {shown}. If wrong, save as UTF-8")
    # Old DOS tools end a file with Ctrl-Z; joined files keep each one's byte order mark.
    text = text.removesuffix("\x1a").replace("\ufeff", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
