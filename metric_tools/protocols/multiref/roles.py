"""The file at `reference_json_path`, which says what each reference shows.

The schema is in docs/backends/entity.md.
"""

import re
from pathlib import Path
from typing import Literal, cast, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from metric_tools.contract import Code, Sample, Unscored, explain

Role = Literal["human", "object", "scene"]


class Entity(BaseModel):
    """One person, thing or place, and the references that show it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    role: Role
    references: list[str]  # placeholders, as prompts spell them: "@Image1", "@Video1"
    cartoon: bool = False
    description: str = ""


class _Item(BaseModel):
    placeholder: str | None = None
    type: str | None = None
    path: str | None = None
    relative_path: str | None = None
    description: str | None = None


class _Person(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    entity_id: str | None = None
    person_id: str | None = None
    reference_images: list[str | _Item] = []  # a text is a placeholder or a path


class _RolesFile(BaseModel):
    """Other keys are ignored. `entities` overrules the two lists that the original writes."""

    entities: list[Entity] = []
    image_items: list[_Item] = []
    human_entities: list[_Person] = []


def placeholders(sample: Sample) -> dict[str, str]:
    """Each visual reference's path by the name that prompts give it; videos come first."""
    videos = {f"@Video{n}": path for n, path in enumerate(sample.reference_videos, 1)}
    return videos | {f"@Image{n}": path for n, path in enumerate(sample.reference_image_paths, 1)}


def declared_entities(sample: Sample) -> list[Entity]:
    """The entities that the sample's JSON declares. They need not cover every reference."""
    if not sample.reference_json_path:
        return []
    path = Path(sample.reference_json_path)
    try:
        file = _RolesFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise Unscored(Code.BAD_REQUEST, f"{path.name}: {explain(error)}") from None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise Unscored(Code.BAD_REQUEST, f"{path.name} cannot be read: {cause}") from None
    known = placeholders(sample)
    entities = file.entities or _originals_entities(file, known)
    for entity in entities:
        unknown = [name for name in entity.references if name not in known]
        if unknown or not entity.references:
            raise Unscored(
                Code.BAD_REQUEST,
                f"{path.name}: an entity lists {', '.join(unknown) or 'no reference'}, "
                f"but the row has {', '.join(known) or 'none'}",
            )
    return entities


def _originals_entities(file: _RolesFile, known: dict[str, str]) -> list[Entity]:
    """Each of `human_entities` is one person. Any other item of a known type stands alone."""
    items = [(_name(item, [], known), item) for item in file.image_items]
    entities = []
    for person in filter(lambda person: person.reference_images, file.human_entities):
        own = [_Item(path=i) if isinstance(i, str) else i for i in person.reference_images]
        names = list(dict.fromkeys(_name(item, items, known) for item in own))
        own += [item for name, item in items if name in names]
        entities.append(_entity("human", names, own, f"{person.entity_id} {person.person_id}"))
    for name, item in items:
        role = (item.type or "").strip().lower()
        if role in get_args(Role) and not any(name in entity.references for entity in entities):
            entities.append(_entity(cast(Role, role), [name], [item]))
    return entities


def _entity(role: Role, names: list[str], items: list[_Item], ids: str = "") -> Entity:
    """As in the original, a cartoon is a human with that word in an id or a path."""
    words = " ".join([ids, *(item.relative_path or item.path or "" for item in items)])
    return Entity(
        role=role,
        references=names,
        cartoon=role == "human" and "cartoon" in words.lower(),
        description=next((item.description for item in items if item.description), ""),
    )


def _name(item: _Item, listed: list[tuple[str, _Item]], known: dict[str, str]) -> str:
    """The item's placeholder. Where none can be found, its own text, which is then refused."""
    text = item.placeholder or item.relative_path or item.path or ""
    if found := re.fullmatch(r"@?(image|video)(\d+)", text.strip(), re.IGNORECASE):
        return f"@{found[1].title()}{found[2]}"
    for name, other in listed:
        if text in (other.path, other.relative_path):
            return name
    # The file was written on another machine, so the paths agree only at their ends.
    parts = Path(text).parts
    for start in range(len(parts)):
        end = parts[start:]
        names = [name for name, path in known.items() if Path(path).parts[-len(end) :] == end]
        if len(names) == 1:
            return names[0]
    return text or "an item with no placeholder"
