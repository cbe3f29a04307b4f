"""Pairs videos with entries: by id or by exact prompt, and in no other way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from metric_tools.protocols.vgif.entry import Entry
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.files.sheets.records import read_records
from multiref_compass.manifest.clip_parts import VIDEO_SUFFIXES
from multiref_compass.manifest.paths import resolve_path
from multiref_compass.manifest.sample import Identity, describe, identity_in
from multiref_compass.manifest.seeds import expected_seeds, split_seed

# Where a generator notes its prompt, in the order in which the original looks.
_PROMPT_KEYS = ("task.prompt", "prompt", "submission_payload.prompt", "retry_prompt")
_HOW = "name a video SAMPLE_ID.mp4, or put its exact prompt in a NAME.json beside it"


@dataclass(frozen=True)
class Pair:
    entry: Entry
    model: str
    seed: str
    video: str  # empty where the model has none for this entry
    row: int


class NoEntry(ValueError):
    """Nothing matches. A match that contradicts itself is a plain ValueError instead."""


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
        name, seed = split_seed(video.stem, self._entries) or (video.stem, "")
        try:
            entry = self._entry(sample_id or name, self._noted_prompt(video))
        except ValueError as error:
            raise InputError(f"{video}: {error}; give its entry's --sample-id") from None
        return [Pair(entry, video.resolve().parent.name or "model", seed, str(video.resolve()), 1)]

    def folders(self, folders: Mapping[str, Path]) -> list[Pair]:
        """Every entry has a row for every model, so that a missing video costs coverage."""
        videos = {model: self._folder(folder) for model, folder in folders.items()}
        seeds = {model: expected_seeds(found) for model, found in videos.items()}
        rows = (
            (entry, model, seed, videos[model][sample_id].get(seed))
            for sample_id, entry in self._entries.items()
            for model in videos
            for seed in seeds[model][sample_id]
        )
        return [
            Pair(entry, model, seed, str(video.resolve()) if video else "", row)
            for row, (entry, model, seed, video) in enumerate(rows, 1)
        ]

    def manifest(self, path: Path, encoding: str = "") -> list[Pair]:
        sheet = read_sheet(path, ("model_name", "video_path"), encoding)
        if not {"sample_id", "prompt"} & set(sheet.columns):
            raise InputError(f"{path} needs a column 'sample_id' or 'prompt'")
        pairs: dict[Identity, Pair] = {}
        problems = [] if sheet.rows else ["it has no rows"]
        for row in sheet.rows:
            sample_id, model, seed = identity_in(row.cells)
            try:
                entry = self._entry(sample_id, row.cells.get("prompt", "").strip())
                video = resolve_path(path.absolute().parent, row.cells["video_path"])
                if not model:
                    raise ValueError("model_name is empty")
                identity = entry.sample_id, model, seed
                if first := pairs.get(identity):
                    raise ValueError(f"{describe(identity)} is already in row {first.row}")
                pairs[identity] = Pair(entry, model, seed, video, row.number)
            except ValueError as error:
                problems.append(f"row {row.number}: {error}")
        refuse(path, problems)
        return list(pairs.values())

    def _folder(self, folder: Path) -> dict[str, dict[str, Path]]:
        """By id and seed. As in `manifest`, ID-1.mp4 is no seed beside ID.mp4."""
        found: dict[str, dict[str, Path]] = {sample_id: {} for sample_id in self._entries}
        videos, strays, problems = list(_videos(folder)), [], []
        stems = {video.stem for video in videos}
        for video in videos:
            split = split_seed(video.stem, self._entries)
            name, seed = split if split and split[0] not in stems else (video.stem, "")
            try:
                sample_id = self._entry(name, self._noted_prompt(video)).sample_id
                if (first := found[sample_id].setdefault(seed, video)) != video:
                    raise ValueError(f"{first} is for {sample_id} too; keep one")
            except NoEntry:
                strays.append(video)
            except ValueError as error:
                problems.append(f"{video}: {error}")
        matched = any(found.values())
        refuse(folder, problems or ([] if matched else [f"no video matches an entry; {_HOW}"]))
        if strays:
            warn(
                f"{len(strays)} videos match no entry and are left out, such as {strays[0]}; {_HOW}"
            )
        return found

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
