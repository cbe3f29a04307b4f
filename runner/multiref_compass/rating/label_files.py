"""Reads tables of ratings or preferences: a user's own, or those that a rating page wrote."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.manifest.sample import Identity, describe
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.rating_keys import KeyedClip, RatingKey, read_key

RATING_COLUMNS = ("sample_id", "model_name", "rating")
PAIR_COLUMNS = ("sample_id", "model_a", "model_b")
VOTES = {"votes_a": 1, "votes_b": -1, "votes_tie": 0}  # in place of `winner`; the last is optional
MOST_VOTES = 10_000
TIE = "tie"

_COUNT = re.compile(r"[0-9]+(?:\.0)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # or three decimals


@dataclass(frozen=True)
class Label:
    path: Path
    number: int  # of its row
    rows: tuple[Identity, ...]  # the rated row, or the two that were compared
    value: float  # the rating; or 1, 0 or -1 as the first wins, ties or loses. NaN if left blank
    metric: str  # or the name of a question that is no metric's. Empty: every metric
    rater: str
    key: str  # of the rating page, if one wrote it
    answered: str  # when, in ISO 8601
    page: RatingKey | None = None  # what `key` names
    is_question: bool = False  # `metric` need not be one of the run's

    @property
    def is_choice(self) -> bool:
        return len(self.rows) == 2

    @property
    def is_blank(self) -> bool:
        return math.isnan(self.value)


def holds_scores(path: Path, encoding: str = "") -> bool:
    """Whether it is a folder, or a scorer's table to which no labels were added."""
    if path.is_dir():
        return True
    columns = read_sheet(path, ["sample_id"], encoding).columns
    labelled = {"rating", "winner", *VOTES} & {*columns}
    return any(c.endswith(".provenance") for c in columns) and not labelled


def read_label_files(paths: Iterable[Path], run: Path, encoding: str = "") -> list[Label]:
    """A rater may send several downloads: of their answers to one item, only the last counts.

    A page's blank is kept, as the answer "cannot judge". In any other table it is a row not rated.
    """
    keys = _Keys(run)
    distinct = {path.resolve(): path for path in paths}.values()
    labels = [label for path in distinct for label in _read(path, keys, encoding)]
    latest = {
        (label.key, label.rater, label.metric, frozenset(label.rows)): label
        for label in sorted(labels, key=lambda label: label.answered)
        if label.key
    }
    return [*(label for label in labels if not (label.key or label.is_blank)), *latest.values()]


class _Keys:
    def __init__(self, run: Path) -> None:
        self._run = run
        self._keys: dict[str, RatingKey] = {}

    @cached_property
    def _scored(self) -> dict[Identity, KeyedClip]:
        return {sample.identity: KeyedClip.of(sample) for sample in open_run(self._run).samples()}

    def load(self, name: str) -> None:
        if self._run.is_file():
            raise InputError(f"give the run folder that its page was made from, not {self._run}")
        if name not in self._keys:
            self._keys[name] = read_key(self._run, name)

    def unblinded(self, label: Label, question: str) -> Label:
        """A page's file numbers its questions. One with a single question need not."""
        key, rows = self._keys[label.key], []
        names = {str(number): name for number, name in enumerate(key.questions, 1)}
        if (metric := names.get(question or "1" * (len(names) == 1))) is None:
            raise InputError(f"the question {question!r} is not one of that rating page")
        for _, name, _ in label.rows:
            if (clip := key.clips.get(name)) is None:
                raise InputError(f"{name!r} is not a clip of that rating page")
            if self._scored.get(clip.identity, clip) != clip:
                raise InputError(
                    f"the run's clip of {describe(clip.identity)} is not the rated one"
                )
            rows.append(clip.identity)
        return replace(label, rows=tuple(rows), metric=metric, page=key, is_question=True)


def _read(path: Path, keys: _Keys, encoding: str) -> list[Label]:
    sheet = read_sheet(path, ["sample_id"], encoding)
    columns = set(sheet.columns)
    rated, chosen = columns >= {*RATING_COLUMNS}, columns >= {*PAIR_COLUMNS, "winner"}
    counted = not chosen and columns >= {*PAIR_COLUMNS, "votes_a", "votes_b"}
    if rated == (chosen or counted):
        raise InputError(
            f"{path} needs either the columns {', '.join(RATING_COLUMNS)} "
            f"or the columns {', '.join(PAIR_COLUMNS)}, winner (or votes_a and votes_b)"
        )
    labels, problems = [], []
    marks = _decimal_marks(row.cells.get("rating", "").strip() for row in sheet.rows)
    asks_several = len({row.cells.get("question", "").strip() for row in sheet.rows}) > 1
    for row in sheet.rows:
        cells = {column: cell.strip() for column, cell in row.cells.items()}
        metric, question, rater, key, answered = (
            cells.get(c, "") for c in ("metric", "question", "rater", "rating_key", "answered")
        )
        if is_question := asks_several and not metric:
            metric = question
        if key:
            try:
                keys.load(key)
            except InputError as error:  # the same for every row
                raise InputError(f"{path}: {error}") from None
        try:
            rows, value = _rating(cells, marks) if rated else _preference(cells)
            label = Label(path, row.number, rows, value, metric, rater, key, answered)
            label = replace(label, is_question=is_question)
            if counted:
                labels += [replace(label, value=vote, rater="") for vote in _votes(cells)]
            else:
                labels.append(keys.unblinded(label, question) if key else label)
        except InputError as error:
            problems.append(f"row {row.number}: {error}")
    refuse(path, problems)
    return labels


def _decimal_marks(ratings: Iterable[str]) -> set[str]:
    """Those that some rating shows beyond doubt."""
    return {
        mark for text in ratings if not _THOUSANDS.fullmatch(text) for mark in set(text) & set(".,")
    }


def _rating(cells: dict[str, str], marks: set[str]) -> tuple[tuple[Identity, ...], float]:
    text = cells["rating"]
    rows = ((cells["sample_id"], cells["model_name"], cells.get("seed", "")),)
    if not text:
        return rows, math.nan
    if (doubtful := _THOUSANDS.fullmatch(text)) and doubtful[1] not in (marks or {"."}):
        raise InputError(
            f"the rating {text!r} may have decimals or thousands; write every rating with a "
            "decimal point, and with no mark between thousands"
        )
    try:
        rating = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        rating = math.nan
    if not math.isfinite(rating):
        raise InputError(f"the rating {text!r} is not a number")
    return rows, rating


def _preference(cells: dict[str, str]) -> tuple[tuple[Identity, ...], float]:
    first, second, winner = cells["model_a"], cells["model_b"], cells.get("winner", "")
    if first == second:
        raise InputError("model_a and model_b are the same")
    seed = cells.get("seed", "")
    rows = tuple(
        (cells["sample_id"], cells[f"model_{side}"], cells.get(f"seed_{side}") or seed)
        for side in "ab"
    )
    if winner in (first, second):
        return rows, 1 if winner == first else -1
    if winner.lower() in ("", TIE):
        return rows, 0 if winner else math.nan
    raise InputError(f"the winner {winner!r} must be {first!r}, {second!r} or {TIE!r}")


def _votes(cells: dict[str, str]) -> list[int]:
    votes = []
    for column, value in VOTES.items():
        text = cells.get(column) or "0"
        if not _COUNT.fullmatch(text) or float(text) > MOST_VOTES:
            raise InputError(f"{column} must be a whole number up to {MOST_VOTES}, not {text!r}")
        votes += [value] * int(float(text))
    return votes
