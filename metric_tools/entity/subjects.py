"""Decides whom and what to look for: each reference's role, and whether it can be used."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from metric_tools.entity.appearance import Grey, Levels
from metric_tools.entity.inference import Guess, Looks, infer_entities, weigh_words
from metric_tools.entity.mentions import Kind, named_kinds
from metric_tools.protocols.multiref.roles import Entity


@dataclass(frozen=True)
class Reference:
    """One picture or video, with all the views that it holds."""

    wholes: Looks
    guess: Guess  # counts only where no role is declared
    faces: Looks | None = None
    heads: Looks | None = None  # of a cartoon
    shows_person: bool = False
    shows_several: bool = False  # as a sheet of views does, or a pair of shoes
    is_blank: bool = False
    thumbnails: list[Image.Image] = field(default_factory=list)
    # To find it pasted in.
    pattern: Grey = field(default_factory=lambda: np.zeros((1, 1), np.uint8))
    portraits: list[Levels] = field(default_factory=list)  # close-ups of its faces


@dataclass(frozen=True)
class Subject:
    """An entity, and how its references look."""

    entity: Entity
    wholes: Looks
    faces: Looks | None = None  # only of a person; they then decide who it is
    heads: Looks | None = None  # only of a cartoon
    comes_in_pairs: bool = False
    inferred: bool = False

    @property
    def kind(self) -> Kind:
        is_cartoon = self.entity.role == "human" and self.entity.cartoon
        return "cartoon" if is_cartoon else self.entity.role

    @property
    def name(self) -> str:
        return f"{' + '.join(self.entity.references)} ({self.kind})"


@dataclass(frozen=True)
class Cast:
    subjects: list[Subject]
    doubts: str  # about inferred roles
    unusable: str  # the references that are left out, and why


def cast_of(declared: Sequence[Entity], references: Mapping[str, Reference], prompt: str) -> Cast:
    """The declared entities, then those inferred for the other references. No clip has a say."""
    covered, named = {n for entity in declared for n in entity.references}, named_kinds(prompt)
    guesses = {
        name: weigh_words(one.guess, named.get(name, []), shows_person=one.shows_person)
        for name, one in references.items()
        if name not in covered
    }
    inferred, doubts = infer_entities(
        guesses,
        {name: one.wholes for name, one in references.items()},
        {name: one.faces for name, one in references.items() if one.faces},
    )

    subjects, unusable = [], []
    for entity in [*declared, *inferred]:
        flaws = {n: flaw for n in entity.references if (flaw := _flaw(entity, references[n]))}
        unusable += [f"{name} ({entity.role}) {flaw}" for name, flaw in flaws.items()]
        names = [name for name in entity.references if name not in flaws]
        own, is_figure = [references[name] for name in names], entity.role == "human"
        if wholes := joined(one.wholes for one in own):
            subject = Subject(
                entity.model_copy(update={"references": names}),
                wholes,
                faces=joined(one.faces for one in own if is_figure and not entity.cartoon),
                heads=joined(one.heads for one in own if is_figure and entity.cartoon),
                comes_in_pairs=not is_figure and any(one.shows_several for one in own),
                inferred=entity in inferred,
            )
            subjects.append(subject)
    return Cast(subjects, "; ".join(doubts), "; ".join(dict.fromkeys(unusable)))


def joined(parts: Iterable[Looks | None]) -> Looks | None:
    known = [part for part in parts if part]
    return Looks(known[0].gauge, [v for part in known for v in part.vectors]) if known else None


def _flaw(entity: Entity, reference: Reference) -> str:
    if reference.is_blank and entity.role != "scene":  # a plain backdrop is a scene
        return "is blank"
    if entity.role == "human" and not entity.cartoon and not reference.shows_person:
        return "shows no person that can be detected"
    return ""
