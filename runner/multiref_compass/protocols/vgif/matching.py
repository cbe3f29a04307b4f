"""Pairs videos with entries: by id or by exact prompt, and in no other way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from metric_tools.protocols.vgif.entry import Entry
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.files.sheets.documents import read_records
from multiref_compass.manifest.builder import VIDEO_SUFFIXES
from multiref_compass.manifest.reader import resolve_path

# Where a generator notes its prompt, in the order in which the original looks.
_PROMPT_KEYS = ("task.prompt", "prompt", "submission_payload.prompt", "retry_prompt")
_HOW = "name a video SAMPLE_ID.mp4, or put its exact prompt in a NAME.json beside it"


@dataclass(frozen=True)
class Pair:
    entry: Entry
    model: str
    video: str  # empty where the model has none for this entry
    row: int


class NoEntry(LookupError):
    """Nothing matches. A match that contradicts itself is a ValueError instead."""


class Matcher:
    def __init__(self, entries: Mapping[str, Entry], metadata_root: Path | None = None) -> None:
        self._entries = entries
        self._by_prompt: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries.values():
            self._by_prompt[entry.prompt].append(entry)
        if metadata_root and not metadata_root.is_dir():
            raise InputError(f"{metadata_root} is not a folder")
        self._notes: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(metadata_root.rglob("*.json")) if metadata_root else ():
            self._notes[path.name].append(path)

    def one(self, video: Path, sample_id: str | None) -> list[Pair]:
        """The model is named after the video's folder."""
        if not video.is_file():
            raise InputError(f"{video} is not a file")
        try:
            entry = self._entry(sample_id or video.stem, self._noted_prompt(video))
        except (NoEntry, ValueError) as error:
            raise InputError(f"{video}: {error}; give its entry's --sample-id") from None
        return [Pair(entry, video.resolve().parent.name or "model", str(video.resolve()), 1)]

    def folders(self, folders: Mapping[str, Path]) -> list[Pair]:
        """Every entry has a row for every model, so that a missing video costs coverage."""
        videos = {model: self._folder(folder) for model, folder in folders.items()}
        rows = ((entry, model) for entry in self._entries.values() for model in videos)
        return [
            Pair(entry, model, videos[model].get(entry.sample_id, ""), row)
            for row, (entry, model) in enumerate(rows, 1)
        ]

    def manifest(self, path: Path) -> list[Pair]:
        sheet = read_sheet(path, ("model_name", "video_path"))
        if not {"sample_id", "prompt"} & set(sheet.columns):
            raise InputError(f"{path} needs a column 'sample_id' or 'prompt'")
        pairs: dict[tuple[str, str], Pair] = {}
        problems = [] if sheet.rows else ["it has no rows"]
        for row in sheet.rows:
            sample_id, prompt, model = (
                row.cells.get(name, "").strip() for name in ("sample_id", "prompt", "model_name")
            )
            try:
                entry = self._entry(sample_id, prompt)
                video = resolve_path(path.absolute().parent, row.cells["video_path"])
                if not model:
                    raise ValueError("model_name is empty")
                if first := pairs.get((entry.sample_id, model)):
                    raise ValueError(f"{entry.sample_id}, {model} is already in row {first.row}")
                pairs[entry.sample_id, model] = Pair(entry, model, video, row.number)
            except (NoEntry, ValueError) as error:
                problems.append(f"row {row.number}: {error}")
        refuse(path, problems)
        return list(pairs.values())

    def _folder(self, folder: Path) -> dict[str, str]:
        found: dict[str, Path] = {}
        strays, problems = [], []
        for video in _videos(folder):
            try:
                sample_id = self._entry(video.stem, self._noted_prompt(video)).sample_id
                if found.setdefault(sample_id, video) != video:
                    raise ValueError(f"{found[sample_id]} is for {sample_id} too; keep one")
            except NoEntry:
                strays.append(video)
            except ValueError as error:
                problems.append(f"{video}: {error}")
        refuse(folder, problems or ([] if found else [f"no video matches an entry; {_HOW}"]))
        if strays:
            warn(
                f"{len(strays)} videos match no entry and are left out, such as {strays[0]}; {_HOW}"
            )
        return {sample_id: str(video.resolve()) for sample_id, video in found.items()}

    def _entry(self, sample_id: str, prompt: str) -> Entry:
        if entry := self._entries.get(sample_id):
            if prompt and prompt != entry.prompt:
                raise ValueError(f"its id is {sample_id}, but its prompt is not that entry's")
            return entry
        matches = self._by_prompt.get(prompt, [])
        if not matches:
            raise NoEntry(f"no entry has the id '{sample_id}'" + " or its prompt" * bool(prompt))
        if len(matches) > 1:
            ids = " and ".join(entry.sample_id for entry in matches)
            raise ValueError(f"{ids} share its prompt, so it needs an id")
        return matches[0]

    def _noted_prompt(self, video: Path) -> str:
        """The prompt that a generator noted in NAME.json or NAME_config.json, if it did."""
        names = (f"{video.stem}.json", f"{video.stem}_config.json")
        notes = [path for path in map(video.with_name, names) if path.is_file()]
        notes = notes or [path for name in names for path in self._notes.get(name, ())]
        records = (record for path in notes for _, record in read_records(path))
        prompts = set(map(self._prompt_in, records)) - {""}
        if len(prompts) > 1:
            raise ValueError(f"it has several prompts, in {' and '.join(map(str, notes))}")
        return next(iter(prompts), "")

    def _prompt_in(self, record: object) -> str:
        """The first that is an entry's, since a generator may note a rewritten one too."""
        noted = [prompt for keys in _PROMPT_KEYS if (prompt := _text_at(record, keys))]
        return min(noted, key=lambda prompt: prompt not in self._by_prompt, default="")


def _text_at(value: object, keys: str) -> str:
    for key in keys.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""


def _videos(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith("."):
            yield path
