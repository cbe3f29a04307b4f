"""How the page reaches clips and pictures: where they lie, or as copies in a bundle."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from multiref_compass.console import warn
from multiref_compass.pages.playable import Clip, PlayableCopies
from multiref_compass.pages.privacy import Redactor, Routes
from multiref_compass.runs.ownership import Owner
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
_VIDEO_PATH = re.compile(rb'"video_path":"[^"\\]*",')


@dataclass(frozen=True)
class Link:
    name: str
    url: str | None  # relative to the page; None if a bundle lacks the file


@dataclass(frozen=True)
class CopyLink(Link):
    """Its `url` is that of a copy which a browser can play."""

    original: str | None  # None in a bundle, which holds the copy alone


class Media:
    """Links to files where they lie. `named` are the folders that the run's text may name."""

    def __init__(self, folder: Path, named: Iterable[str]) -> None:
        self._folder = folder.resolve()
        self._playable, self._routes = PlayableCopies(), Routes(self._folder)
        self._redactor = Redactor([*named, str(self._folder)])

    def link(self, path: str) -> Link:
        return Link(os.path.split(path)[1], self._routes.url(path, _suffix(path)))

    def clip(self, path: str, audio_path: str = "", fps: float | None = None) -> Link:
        """A link to something that a browser can play, wherever that is possible."""
        if copy := self._playable.of(self._located(path, audio_path, fps)):
            return CopyLink(Path(path).name, self.link(str(copy)).url, self._original(path))
        return self.link(path)

    def finish(self) -> None:
        self._routes.remove_unused_links()

    def make_playable(self, clips: Iterable[Clip]) -> None:
        self._playable.make({self._located(*clip) for clip in clips})

    def record(self, line: bytes) -> bytes:
        """A line of results.jsonl, as the page gets it."""
        short = _VIDEO_PATH.sub(b"", line, count=1)
        if b"/" not in short and b'"artifacts":{}' in short:  # most lines, and much faster
            return short
        record = from_json(line)
        record.pop("video_path", None)
        names = {key: record.pop(key, "") for key in _NAMES}
        pictures = {name: self._picture(path) for name, path in record.pop("artifacts", {}).items()}
        return to_json(names | self.shown(record) | {"artifacts": pictures})

    def shown(self, value: Any) -> Any:
        """A JSON value whose text may name paths, as the page gets it."""
        return self._redactor.value(value)

    def _located(self, path: str, audio_path: str, fps: float | None) -> Clip:
        return os.path.join(self._folder, path.replace("\0", "")), audio_path, fps  # noqa: PTH118

    def _original(self, path: str) -> str | None:
        """The address of a clip that has a playable copy."""
        return self.link(path).url

    def _picture(self, path: str) -> str | None:
        """The address of a tool's picture."""
        return self.shown(path)


class Bundle(Media):
    """Copies each file that is linked to."""

    def __init__(self, folder: Path, bundle: Path, named: Iterable[str]) -> None:
        Owner("report", "--bundle").require_empty(bundle)
        (bundle / MEDIA_FOLDER).mkdir(parents=True)
        super().__init__(folder, named)
        self._bundle = bundle
        self._urls: dict[Path, str | None] = {}

    def link(self, path: str) -> Link:
        return Link(Path(path).name, self._copy(self._resolved(path)))

    def finish(self) -> None:
        if lacking := [path for path, url in self._urls.items() if url is None]:
            warn(f"the bundle lacks {len(lacking)} unreadable file(s), such as {lacking[0]}")

    def _original(self, path: str) -> None:
        return None

    def _resolved(self, path: str) -> Path:
        return Path(os.path.realpath(self._folder / path.replace("\0", "")))

    def _picture(self, path: str) -> str | None:
        source = self._resolved(path)
        return self._copy(source) if source.is_relative_to(self._folder) else None

    def _copy(self, source: Path) -> str | None:
        if source not in self._urls:
            url = f"{MEDIA_FOLDER}/{len(self._urls):06}{_suffix(str(source))}"
            readable = os.access(source, os.R_OK) and source.is_file()
            if readable:
                shutil.copyfile(source, self._bundle / url)
            self._urls[source] = url if readable else None
        return self._urls[source]


def _suffix(path: str) -> str:
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122 - for speed
    return suffix if suffix in SUFFIXES else ""


def folders_named(config: RunConfig | None) -> list[str]:
    if config is None:
        return []
    values = [config.input, config.output, config.model_cache, *config.settings.values()]
    return [value for value in values if isinstance(value, str)]
