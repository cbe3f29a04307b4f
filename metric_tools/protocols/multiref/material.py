"""What a judge is shown beside the clip: the references and the prompt."""

from collections.abc import Collection
from dataclasses import replace

from metric_tools.contract import Sample
from metric_tools.judging.material import checked_clip, reference_jpeg
from metric_tools.judging.provider import Clip, Part, Picture, Text
from metric_tools.protocols.multiref.roles import declared_entities, placeholders

SILENT = "the clip has no audible sound"


def references(sample: Sample, only: Collection[str] | None = None) -> list[Part]:
    """The references, labelled as prompts name them, with the roles that the sample declares."""
    entities = declared_entities(sample)
    parts: list[Part] = []
    for name, path in placeholders(sample).items():
        if only is not None and name not in only:
            continue
        shows = [
            ": ".join(filter(None, [entity.role, entity.description]))
            for entity in entities
            if name in entity.references
        ]
        label = f"Reference {name}" + (f" ({'; '.join(shows)})" if shows else "")
        if name.startswith("@Video"):
            # Without its sound, which a judge could take for the generated clip's.
            parts.append(replace(checked_clip(path), sound=False, label=label))
        else:
            parts.append(Picture(reference_jpeg(path), label))
    return parts


def silence_of(clip: Clip) -> list[Part]:
    """Or a judge might take the lack of a track for a fault of its own."""
    return [] if clip.sound else [Text("The clip has no sound track: it is wholly silent.")]


def prompts(sample: Sample) -> list[Part]:
    titled = {"The prompt": sample.prompt, "The prompt in Chinese": sample.chinese_prompt}
    return [Text(f"{title}:\n{text}") for title, text in titled.items() if text.strip()]
