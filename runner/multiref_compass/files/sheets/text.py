"""Decodes a text file that a person saved."""

import codecs
import re
from pathlib import Path

from multiref_compass.console import warn
from multiref_compass.errors import InputError

MAX_BYTES = 512 * 2**20

_MARKS = {  # UTF-32's marks begin like UTF-16's, so they come first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WESTERN = re.compile(r"[‘’“”–—…•€£°©®™«»¿¡\xa0ÀÄÅÇÉÖÜßàáâãäåæçèéêëìíîïñòóôõöøùúûüœ]{1,3}")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if path.stat().st_size <= MAX_BYTES:
                return file.read(MAX_BYTES)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB; split it")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def decode(content: bytes, path: Path) -> str:
    """Unicode is read exactly. A code page is a guess, so it is shown, or else refused."""
    encoding = _unicode_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        guess = _code_page(content) if encoding == "utf-8" else None
        if guess is None:
            raise InputError(
                f"{path}, line {line}: the text is not {encoding.removesuffix('-sig').upper()}, "
                "and its encoding cannot be told; save the file as UTF-8"
            ) from None
        text = content.decode(guess)
        shown = " ".join(dict.fromkeys(_NOT_ASCII.findall(text)))[:40]
        warn(f"{path} is not UTF-8. Read as {guess}, it has: {shown}. If wrong, save it as UTF-8")
    # Old DOS tools end a file with Ctrl-Z; joined files keep each one's byte order mark.
    text = text.removesuffix("\x1a").replace("\ufeff", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _unicode_encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    even, odd = content[0:4096:2].count(0), content[1:4096:2].count(0)
    if even + odd > len(content[:4096]) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _code_page(content: bytes) -> str | None:
    """The one code page, of Western Windows and Chinese, under which the text looks natural."""
    fits = []
    for encoding, natural in (("windows-1252", _is_western), ("gb18030", _is_chinese)):
        try:
            if natural(_NOT_ASCII.findall(content.decode(encoding))):
                fits.append(encoding)
        except UnicodeDecodeError:
            continue
    return fits[0] if len(fits) == 1 else None


def _is_western(runs: list[str]) -> bool:
    return all(_WESTERN.fullmatch(run) for run in runs)


def _is_chinese(runs: list[str]) -> bool:
    """Nine in ten are punctuation or the 3,755 commonest characters, which GB 2312 lists first."""
    codes = [character.encode("gb2312", "replace")[0] for character in "".join(runs)]
    common = sum(code in (0xA1, 0xA3) or 0xB0 <= code <= 0xD7 for code in codes)
    return common >= 0.9 * len(codes)
