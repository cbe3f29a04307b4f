"""The cells that name files: one path, or a list of them as people and libraries write it."""

import json
import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from multiref_compass.errors import InputError

Locate = Callable[[str], str]

# One letter before the colon is a Windows drive.
_URL = re.compile(r"[a-z][\w+.:-]+://|(?:file|https?|hdfs|dbfs):/|data:\w+/", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = rf"(?:{_QUOTED}|(?:\w*Path|np\.str_)\((?:{_QUOTED})\))"
# JSON, and what `str` makes of a list, a tuple or a NumPy array, which has no commas.
_LIST = re.compile(rf"[\[(]\s*(?:{_ITEM}\s*(?:,\s*)?)*[\])]")
_BROKEN_LIST = re.compile(r"""[\[({]\s*["'“‘\[{]|\[(?:[^\]]*|.*\])$""", re.DOTALL)
# People write Windows paths with single backslashes, so "refs\new.png" holds no line break.
_ESCAPE = re.compile(r"""\\(?:([\\'"/])|((?:u[0-9a-fA-F]{4})(?:\\u[0-9a-fA-F]{4})*)|xa0)""")


class NotAPath(InputError, ValueError):
    """Its message completes a sentence that starts with the column's name."""


def resolve_path(folder: Path, typed: str) -> str:
    """Absolute and free of links. A backslash parts folders, unless a file has it in its name."""
    typed = typed.strip()
    if not typed:
        return ""
    if ":" in typed and _URL.match(typed):
        shown = re.sub(r"(?<=//)[^/]*@|[?#;].*", "", typed, flags=re.DOTALL)[:120]  # no secrets
        raise NotAPath(f"'{shown}' is a URL, and URLs are not fetched; give a file's path")
    path = os.path.join(folder, os.path.expanduser(typed))  # noqa: PTH111, PTH118 - for speed
    if "\\" in typed and not os.path.lexists(path):
        return resolve_path(folder, typed.replace("\\", "/"))
    if not (typed.isascii() or os.path.lexists(path)):
        path = str(_as_on_disk(Path(path)))
    return os.path.realpath(path)


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter; the two spellings look the same."""
    return unicodedata.normalize("NFC", name)


def one_path(cell: str, locate: Locate) -> str:
    """A list of one is taken too. A longer one must not pass for a file that is missing."""
    if cell.startswith(("[", "(", "{")) and not os.path.lexists(locate(cell)):
        if re.match(r"""\{\s*["']""", cell):
            raise NotAPath(f"holds an object, not a path: {cell[:80]}")
        if _LIST.fullmatch(cell) or _BROKEN_LIST.match(cell):
            paths = path_list(cell, locate)
            if len(paths) > 1:
                raise NotAPath(f"lists {len(paths)} files, and takes one path")
            return "".join(paths)
    return locate(cell)


def path_list(cell: str, locate: Locate) -> tuple[str, ...]:
    """A list in brackets; or else split on semicolons or line breaks, or failing those commas."""
    if re.search(r"^[\[({]|[,;\n]", cell) and os.path.isfile(locate(cell)):  # noqa: PTH113
        paths = [cell]
    elif _LIST.fullmatch(cell):
        paths = [_ESCAPE.sub(_unescaped, item[1:-1]) for item in re.findall(_QUOTED, cell)]
    elif _BROKEN_LIST.match(cell):
        raise NotAPath(f'is not a list like ["a.png", "b.png"] or a.png;b.png: {cell[:80]}')
    else:
        paths = re.split(r"[;\n]" if re.search(r"[;\n]", cell) else ",", cell)
    return tuple(locate(path) for path in paths if path.strip())


def _unescaped(escape: re.Match[str]) -> str:
    return escape[1] or (json.loads(f'"{escape[0]}"') if escape[2] else "\xa0")


def _as_on_disk(path: Path) -> Path:
    """Each name may be spelt either way. One that matches no file, or several, stays as it is."""
    found = Path()
    for name in path.parts:
        spellings = []
        if not (name.isascii() or os.path.lexists(found / name)):
            with suppress(OSError):
                spellings = [p.name for p in found.iterdir() if composed(p.name) == composed(name)]
        found /= spellings[0] if len(spellings) == 1 else name
    return found
