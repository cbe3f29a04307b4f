"""A recipe, and its text: `still(at=0.5, zoom=0.2) + dot(size=0.03, from=0.2, to=0.7)`."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from operator import or_
from typing import Self

from multiref_compass.errors import InputError, did_you_mean
from multiref_compass.probe.needs import Need
from multiref_compass.probe.recipes.edits import EDITS, SHARE, EditKind, Tracks

WHOLE = (0.0, 1.0)
MOST_EDITS = 8  # in a recipe that a user writes
_EDIT = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*")
_JOINT = re.compile(r"\+(?![^()]*\))")


@dataclass(frozen=True)
class Edit:
    name: str
    values: tuple[float, ...] = ()  # in the order of its kind's settings
    span: tuple[float, float] = WHOLE  # as shares of the length

    @property
    def kind(self) -> EditKind:
        return EDITS[self.name]

    @property
    def settings(self) -> dict[str, float]:
        return dict(zip(self.kind.settings, self.values, strict=True))

    def __str__(self) -> str:
        span = {} if self.span == WHOLE else {"from": self.span[0], "to": self.span[1]}
        said = ", ".join(f"{name}={value:z.12g}" for name, value in (self.settings | span).items())
        return f"{self.name}({said})" if said else self.name


@dataclass(frozen=True)
class Recipe:
    """Edits, made in turn. It holds no seed: the same recipe always makes the same copy."""

    edits: tuple[Edit, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _JOINT.split(text)
        if len(parts) > MOST_EDITS:
            raise InputError(f"--recipe: it may hold at most {MOST_EDITS} edits")
        try:
            return cls(tuple(map(_parse_edit, parts)))
        except ValueError as error:
            raise InputError(f"--recipe: {error}") from None

    @classmethod
    def plain(cls, tracks: Tracks) -> Self:
        """Passes these tracks through the encoder, and changes nothing."""
        names = {Tracks.PICTURE: "reencode", Tracks.SOUND: "reencode_sound"}
        return cls(tuple(Edit(names[track]) for track in tracks))

    @property
    def tracks(self) -> Tracks:
        return reduce(or_, (edit.kind.tracks for edit in self.edits), Tracks.NONE)

    @property
    def needs(self) -> tuple[Need, ...]:
        return tuple(dict.fromkeys(need for edit in self.edits for need in edit.kind.needs))

    @property
    def kept(self) -> float:
        """The share of the clip that its trims leave."""
        return prod(edit.settings["keep"] for edit in self.edits if edit.name == "trim")

    def among(self, references: int) -> Self:
        """Each `which` is counted round that many references, so that one copy has one recipe."""

        def counted(edit: Edit) -> Edit:
            values = (
                (v - 1) % references + 1 if n == "which" else v for n, v in edit.settings.items()
            )
            return replace(edit, values=tuple(values))

        return replace(self, edits=tuple(map(counted, self.edits)))

    def __str__(self) -> str:
        return " + ".join(map(str, self.edits))


def _parse_edit(text: str) -> Edit:
    if not (found := _EDIT.fullmatch(text)):
        raise ValueError(f"'{text.strip()}' is not an edit, such as dot(size=0.05)")
    name = found[1]
    if name not in EDITS:
        raise ValueError(f"there is no edit '{name}'{did_you_mean(name, EDITS)}")
    kind = EDITS[name]
    ranges = {**kind.settings, **dict.fromkeys(("from", "to") if kind.has_span else (), SHARE)}
    given: dict[str, float] = {}
    for part in filter(str.strip, (found[2] or "").split(",")):
        setting, _, value = (word.strip() for word in part.partition("="))
        if setting not in ranges or setting in given:
            raise ValueError(f"{name} takes {', '.join(ranges) or 'no setting'}, each once")
        low, high = ranges[setting][:2]
        if not (re.fullmatch(r"[-+]?\d*\.?\d+", value) and low <= float(value) <= high):
            raise ValueError(f"{name}: {setting} must be a number from {low:g} to {high:g}")
        given[setting] = float(value)
    if lacking := [setting for setting in kind.settings if setting not in given]:
        raise ValueError(f"{name} needs {', '.join(lacking)}")
    span = given.get("from", 0.0), given.get("to", 1.0)
    if span[0] >= span[1]:
        raise ValueError(f"{name}: from must be less than to")
    return Edit(name, tuple(given[setting] for setting in kind.settings), span)
