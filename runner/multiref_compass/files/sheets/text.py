"""Decodes a text file that a person saved, and writes CSV that is safe for them to open."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from metric_tools.storage.store import replacing
from multiref_compass.errors import InputError

MAX_BYTES = 512 * 2**20
_CHUNK_BYTES = 2**16  # `read` reserves all that it is asked for

_NAME_IT = ", or name its encoding with --encoding, such as cp1252 or gb18030"

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SUSPECT = frozenset({*_FORMULA_STARTS, "'"})  # spares most cells a call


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


def read_text(path: Path, limit: int = MAX_BYTES, encoding: str | None = None) -> str:
    return decode(read_bytes(path, limit), path, encoding)


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """`encoding` is the value of --encoding, which may be empty; None where there is no such flag.

    Without one, the text must be UTF-8, UTF-16 or UTF-32. It is never a guess: a few words in a
    code page fit many others just as well.
    """
    with _within_memory(path):
        try:
            return _plain(content.decode(encoding or json.detect_encoding(content)))
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(encoding or error.encoding, "replace")
            line, expected = _plain(before).count("\n") + 1, (encoding or error.encoding).upper()
            cure = "save the file as UTF-8" + _NAME_IT * (encoding is not None)
            raise InputError(f"{path}, line {line}: the text is not {expected}; {cure}") from None
        except (LookupError, ValueError):
            cure = "name one such as cp1252, gb18030, cp932 or cp949"
            raise InputError(f"--encoding: '{encoding}' is no known encoding; {cure}") from None


@contextmanager
def _within_memory(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"{path} is too large for the memory that this process may use") from None


def _plain(text: str) -> str:
    # Old DOS tools end a file with Ctrl-Z; joined files keep each one's byte order mark.
    text = text.removesuffix("\x1a").replace("\ufeff", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """UTF-8 and CRLF, written atomically. None is an empty cell; only text is neutralised."""
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(map(neutralise, header))
        writer.writerows(
            [neutralise(c) if isinstance(c, str) and c[:1] in _SUSPECT else c for c in row]
            for row in rows
        )


def neutralise(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def restore(cell: str) -> str:
    """Undoes `neutralise`."""
    return cell[1:] if cell[:1] == "'" and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
