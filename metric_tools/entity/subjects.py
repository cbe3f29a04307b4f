"""Decides whom and what to look for: each reference's role, and whether it can be used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from metric_tools.entity.inference import infer_entities, weigh_words
from metric_tools.entity.matching import Subject
from metric_tools.entity.mentions import named_kinds
from metric_tools.protocols.multiref.roles import Entity

if TYPE_CHECKING:
    from metric_tools.entity.references import Reference


@dataclass(frozen=True)
class Cast:
    subjects: list[Subject]
    doubts: str  # about inferred roles
    unusable: str  # the references that are left out, and why

    @property
    def references(self) -> list[str]:
        return [name for subject in self.subjects for name in subject.entity.references]


def cast_of(
    declared: Sequence[Entity],
    references: Mapping[str, "Reference"],
    prompt: str,
    same_subject: float,
    *,
    by_face: bool,
) -> Cast:
    """The declared entities, then those inferred for the other references. No clip has a say."""
    looks = {name: [view.appearance for view in one.views] for name, one in references.items()}
    covered, named = {n for entity in declared for n in entity.references}, named_kinds(prompt)
    guesses = {
        name: weigh_words(one.guess, named.get(name, []), shows_person=one.shows_person)
        for name, one in references.items()
        if name not in covered
    }
    inferred, doubts = infer_entities(guesses, looks, same_subject)

    subjects, unusable = [], []
    for entity in [*declared, *inferred]:
        flaws = _flaws(entity, references, by_face=by_face)
        unusable += [f"{name} ({entity.role}) {flaw}" for name, flaw in flaws.items()]
        if names := [name for name in entity.references if name not in flaws]:
            usable = entity.model_copy(update={"references": names})
            views = [look for name in names for look in looks[name]]
            subjects.append(Subject(usable, views, same_subject, inferred=entity in inferred))
    return Cast(subjects, "; ".join(doubts), "; ".join(dict.fromkeys(unusable)))


def _flaws(
    entity: Entity, references: Mapping[str, "Reference"], *, by_face: bool
) -> dict[str, str]:
    """A view from behind is of use beside one that shows the face, but not alone."""
    own = {name: references[name] for name in entity.references}
    is_person = entity.role == "human" and not entity.cartoon
    lacks_face = by_face and not any(reference.shows_face for reference in own.values())
    flaws = {}
    for name, reference in own.items():
        if reference.is_blank and entity.role != "scene":  # a plain backdrop is a scene
            flaws[name] = "is blank"
        elif is_person and not reference.shows_person:
            flaws[name] = "shows no person that can be detected"
        elif is_person and lacks_face:
            flaws[name] = "shows no face that can be detected"
    return flaws
