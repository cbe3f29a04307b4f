"""Cuts absolute paths down to their last name, in text that is to leave this machine."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_START = re.compile(r"(?:file://|(?<![\w/.~…]))(?=/[^/\s])")
_FOLDERS = re.compile(r"""(?:/[^/\s'"]+)*/""")


class Redactor:
    """A path is known by the folder that it starts with, so "and/or" and "/s/" stay as they are.

    Only the folders that are given may have spaces in their names.
    """

    def __init__(self, folders: Iterable[str]) -> None:
        given = [Path(folder) for folder in folders if folder.startswith("/")]
        given += Path("/").glob("*")
        self._known = {str(known) for path in given for known in (path, *path.parents)} - {"/"}

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value) if "/" in value else value
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.value(item) for item in value]
        return value

    def text(self, text: str) -> str:
        kept, done = [], 0
        for start in _START.finditer(text):
            if start.start() >= done and (end := self._end_of_folders(text, start.end())):
                kept += [text[done : start.start()], "…/"]
                done = end
        return "".join(kept) + text[done:]

    def _end_of_folders(self, text: str, start: int) -> int | None:
        known, slash = None, text.find("/", start + 1)
        while slash > 0 and text[start:slash] in self._known:
            known, slash = slash, text.find("/", slash + 1)
        rest = _FOLDERS.match(text, known) if known else None
        return rest.end() if rest else None
