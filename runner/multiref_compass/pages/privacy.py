"""Keeps private folders out of a page that may be shared: out of its text, and of its addresses."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from metric_tools.storage.store import digest

_START = re.compile(r"(?:file://|(?<![\w/.~…]))(?=/[^/\s])")
_FOLDERS = re.compile(r"""(?:/[^/\s'"]+)*/""")

LINK_FOLDER = "report_links"
_LINK = re.compile(r"[0-9a-f]{32}(\.\w+)?")


class Redactor:
    """Cuts absolute paths down to their last name.

    A path starts with a known folder or has two folders, so "and/or" and "/s/" stay as they are.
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
        rest = _FOLDERS.match(text, known or start)
        return rest.end() if rest and (known or rest[0].count("/") >= 3) else None


class Routes:
    """A file near the page is reached by its relative path, and any other by a symbolic link."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._links = folder, folder / LINK_FOLDER
        self._home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - never raises
        self._routes: dict[str, str | None] = {}
        self._used: set[str] = set()

    def url(self, path: str, suffix: str) -> str:
        """`suffix` is for the name of a link."""
        parent, name = os.path.split(path)
        if parent not in self._routes:
            self._routes[parent] = self._route(Path(os.path.normpath(self._folder / parent)))
        if route := self._routes[parent]:
            return f"./{route}/{quote(os.fsencode(name))}"
        link = self._links / f"{digest(path)[:32]}{suffix}"
        with suppress(OSError, ValueError):  # then the page says that the file is missing
            if (self._folder / path).is_file():
                self._links.mkdir(exist_ok=True)
                if not link.is_symlink():
                    link.symlink_to(self._folder / path)
                self._used.add(link.name)
        return f"./{LINK_FOLDER}/{link.name}"

    def remove_unused_links(self) -> None:
        """Those of an earlier page, and nobody else's."""
        if self._links.is_dir() and not self._links.is_symlink():
            for link in list(self._links.iterdir()):
                if link.is_symlink() and _LINK.fullmatch(link.name) and link.name not in self._used:
                    link.unlink()
            with suppress(OSError):  # it is not empty
                self._links.rmdir()

    def _route(self, place: Path) -> str | None:
        """None if it would lead through the root, or name the user's home."""
        shared = Path(os.path.commonpath([place, self._folder]))
        enters_home = place.is_relative_to(self._home) and not shared.is_relative_to(self._home)
        if enters_home or shared == shared.parent:
            return None
        return quote(os.fsencode(os.path.relpath(place, self._folder)))
