"""The file at `reference_json_path`, which says what each reference shows.

The schema is in docs/backends/entity.md.
"""

from pathlib import Path
from typing import Literal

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


class _RolesFile(BaseModel):
    entities: list[Entity] = []  # other keys are ignored: the original's files have no roles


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
        entities = _RolesFile.model_validate_json(path.read_text(encoding="utf-8-sig")).entities
    except ValidationError as error:
        raise Unscored(Code.BAD_REQUEST, f"{path.name}: {explain(error)}") from None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise Unscored(Code.BAD_REQUEST, f"{path.name} cannot be read: {cause}") from None
    known = placeholders(sample)
    for entity in entities:
        unknown = [name for name in entity.references if name not in known]
        if unknown or not entity.references:
            raise Unscored(
                Code.BAD_REQUEST,
                f"{path.name}: an entity lists {', '.join(unknown) or 'no reference'}, "
                f"but the row has {', '.join(known) or 'none'}",
            )
    return entities
