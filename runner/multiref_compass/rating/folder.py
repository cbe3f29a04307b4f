"""Writes the raters' folder, and its key into the run."""

import math
import secrets
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from tqdm import tqdm

from metric_tools.contract import Unscored
from multiref_compass.console import say
from multiref_compass.engine.progress import SECONDS_BETWEEN_LINES
from multiref_compass.errors import InputError
from multiref_compass.manifest.clip_parts import source_of
from multiref_compass.manifest.sample import Sample, as_list
from multiref_compass.pages import write_page
from multiref_compass.rating import copies
from multiref_compass.rating.study import REFERENCES, DrawnPrompt, Study, shown_row
from multiref_compass.runs.ownership import Owner
from multiref_compass.runs.rating_keys import KeyedClip, RatingKey, key_path, write_key

PAGE, MEDIA = "index.html", "media"

Item = TypeVar("Item")

_TEMPLATE = Path(__file__).with_name("page") / "rating.html"
_COPIERS = {
    "Video": (copies.copy_video, "mp4"),
    "Image": (copies.copy_image, "jpg"),
    "Audio": (copies.copy_sound, "m4a"),
}
_AT_ONCE = 4  # each encoder has threads of its own


def write_study(study: Study, folder: Path) -> Path:
    """Returns the key's path. The folder gets its page only when all else is there."""
    name = _blind_name()
    key_file = key_path(study.run, name)
    Owner("rating page").require_empty(folder)
    if key_file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} is where the key goes; choose another --output")
    key_file.parent.mkdir(exist_ok=True)  # a run that is read-only fails before the long part
    folder.mkdir(parents=True, exist_ok=True)

    blinding = _Blinding()
    with TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
        media = Path(draft, MEDIA)
        media.mkdir()
        try:
            drawn = _counted(study.prompts, "opening prompts", len(study.prompts))
            prompts = [blinding.prompt(prompt, study) for prompt in drawn]
            blinding.write_copies(media)
        except Unscored as fault:
            raise InputError(f"a file cannot be shown to raters: {fault.reason}") from None
        key = RatingKey(
            mode=study.mode,
            questions=study.questions,
            seed=study.seed,
            clips=blinding.clips,
            drawn_from=study.drawn_from,
        )
        write_key(study.run, name, key)
        media.rename(folder / MEDIA)
    prompts.sort(key=lambda prompt: prompt["id"])
    asked = {"mode": study.mode, "questions": list(study.questions.values())}
    write_page(folder / PAGE, _TEMPLATE, data=[("data", asked | {"key": name, "prompts": prompts})])
    return key_file


class _Blinding:
    """Names are random, not seeded, and all is listed and written in their order."""

    def __init__(self) -> None:
        self.clips: dict[str, KeyedClip] = {}
        self._writers: dict[str, Callable[[Path], None]] = {}  # by file name
        self._references: dict[tuple[str, str], str] = {}

    def prompt(self, prompt: DrawnPrompt, study: Study) -> dict[str, Any]:
        size = copies.common_size(map(source_of, prompt.clips))
        names = {clip.identity: self._clip(clip, size) for clip in prompt.clips}
        screens = prompt.screens(study.mode)
        row = shown_row(prompt)
        return {
            "id": _blind_name(),
            "text": row.prompt,
            "lines": row.spoken_lines or [],
            "references": [
                {"name": f"@{kind}{number}", "kind": kind, "file": self._reference(kind, path)}
                for kind, field in REFERENCES.items()
                for number, path in enumerate(as_list(row.field(field)), 1)
            ],
            "screens": sorted(sorted(names[c.identity] for c in screen) for screen in screens),
        }

    def write_copies(self, media: Path) -> None:
        names = sorted(self._writers)
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            written = threads.map(lambda name: self._writers[name](media / name), names)
            list(_counted(written, "copying files", len(names)))

    def _clip(self, clip: Sample, size: copies.Size) -> str:
        name = _blind_name()
        self.clips[name] = KeyedClip.of(clip)
        self._writers[f"{name}.mp4"] = partial(copies.copy_clip, source_of(clip), size)
        return name

    def _reference(self, kind: str, path: str) -> str:
        copy, suffix = _COPIERS[kind]
        name = self._references.setdefault((kind, path), f"{_blind_name()}.{suffix}")
        self._writers[name] = partial(copy, path)
        return name


def _counted(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """With a bar on a terminal. In a log, with a line at the start and one now and then."""
    last_line = -math.inf
    for done, item in enumerate(tqdm(items, doing, total, leave=False, disable=None), 1):
        is_due = done == total or time.monotonic() - last_line > SECONDS_BETWEEN_LINES
        if is_due and not sys.stderr.isatty():
            last_line = time.monotonic()
            say(f"{doing}: {done} of {total}")
        yield item


def _blind_name() -> str:
    return f"x{secrets.token_hex(8)}"
