"""How the page reaches clips and pictures: where they lie, or as copies in a bundle."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

from pydantic_core import from_json, to_json

from multiref_compass.console import warn
from multiref_compass.errors import InputError
from multiref_compass.report.playable import PlayableCopies
from multiref_compass.report.redaction import Redactor
from multiref_compass.runs.record import RunConfig

MEDIA_FOLDER = "media"
# Any other suffix is dropped, so that no copy opens as a page or a program. Browsers sniff media.
SUFFIXES = frozenset(
    {
        *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".ogv"),
        *(".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".avif", ".tif", ".tiff"),
        *(".wav", ".mp3", ".m4a", ".aac", ".flac", ".ogg", ".opus"),
    }
)
_NAMES = ("metric", "sample_id", "model_name", "seed")  # the page joins on these


@dataclass(frozen=True)
class Link:
    name: str
    url: str | None  # relative to the page; None if a bundle lacks the file


@dataclass(frozen=True)
class CopyLink(Link):
    """Its `url` is that of a copy which a browser can play."""

    original: str | None  # None in a bundle, which holds the copy alone


class Media(Protocol):
    origin: str | None  # the page's folder as a URL, for a page that is moved without its media

    def link(self, path: str) -> Link: ...

    def clip(self, path: str, audio_path: str = "", fps: float | None = None) -> Link:
        """A link to something that a browser can play, wherever that is possible."""

    def record(self, line: bytes) -> bytes:
        """A line of results.jsonl, as the page gets it."""

    def shown(self, value: Any) -> Any:
        """A JSON value whose text may name paths, as the page gets it."""

    def finish(self) -> None: ...


class InPlace:
    def __init__(self, folder: Path, *, make_copies: bool = True) -> None:
        self._playable = PlayableCopies(make=make_copies)
        self._folder = folder.resolve()
        self.origin: str | None = self._folder.as_uri() + "/"
        self._routes: dict[str, str] = {}

    def link(self, path: str) -> Link:
        parent, name = os.path.split(path)
        if parent not in self._routes:
            route = os.path.relpath(self._folder / parent, self._folder)
            self._routes[parent] = quote(os.fsencode(route))
        return Link(name, f"./{self._routes[parent]}/{quote(os.fsencode(name))}")

    def clip(self, path: str, audio_path: str = "", fps: float | None = None) -> Link:
        own = self.link(path)
        if copy := self._playable.of(str(self._folder / path), audio_path, fps):
            return CopyLink(own.name, self.link(str(copy)).url, own.url)
        return own

    def record(self, line: bytes) -> bytes:
        return line

    def shown(self, value: Any) -> Any:
        return value

    def finish(self) -> None:
        pass


class Bundle:
    origin: str | None = None

    def __init__(
        self, folder: Path, bundle: Path, media_folders: Iterable[str], config: RunConfig | None
    ) -> None:
        if bundle.exists() and (not bundle.is_dir() or any(bundle.iterdir())):
            raise InputError(f"{bundle} is in use; give --bundle a new or empty folder")
        (bundle / MEDIA_FOLDER).mkdir(parents=True)
        self._folder, self._bundle = folder.resolve(), bundle
        self._playable = PlayableCopies()
        self._urls: dict[Path, str | None] = {}
        self._redactor = Redactor([*media_folders, str(self._folder), *_folders_named(config)])

    def link(self, path: str) -> Link:
        return Link(Path(path).name, self._copy(self._resolved(path)))

    def clip(self, path: str, audio_path: str = "", fps: float | None = None) -> Link:
        if copy := self._playable.of(str(self._resolved(path)), audio_path, fps):
            return CopyLink(Path(path).name, self._copy(copy), None)
        return self.link(path)

    def record(self, line: bytes) -> bytes:
        record = from_json(line)
        record.pop("video_path", None)
        names = {key: record.pop(key, "") for key in _NAMES}
        pictures = {name: self._picture(path) for name, path in record.pop("artifacts", {}).items()}
        return to_json(names | self.shown(record) | {"artifacts": pictures})

    def shown(self, value: Any) -> Any:
        return self._redactor.value(value)

    def finish(self) -> None:
        if lacking := [path for path, url in self._urls.items() if url is None]:
            warn(f"the bundle lacks {len(lacking)} unreadable file(s), such as {lacking[0]}")

    def _resolved(self, path: str) -> Path:
        return Path(os.path.realpath(self._folder / path.replace("\0", "")))

    def _picture(self, path: str) -> str | None:
        source = self._resolved(path)
        return self._copy(source) if source.is_relative_to(self._folder) else None

    def _copy(self, source: Path) -> str | None:
        if source not in self._urls:
            suffix = source.suffix.lower()
            url = f"{MEDIA_FOLDER}/{len(self._urls):06}{suffix if suffix in SUFFIXES else ''}"
            readable = os.access(source, os.R_OK) and source.is_file()
            if readable:
                shutil.copyfile(source, self._bundle / url)
            self._urls[source] = url if readable else None
        return self._urls[source]


def _folders_named(config: RunConfig | None) -> list[str]:
    if config is None:
        return []
    values = [config.input, config.output, config.model_cache, *config.settings.values()]
    return [value for value in values if isinstance(value, str)]
