"""Finds files by a pattern such as clips/{id}/{model}.mp4, and tells whose each one is."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from multiref_compass.errors import InputError
from multiref_compass.manifest.paths import composed

WITH_SOUND = "-audio"  # ComfyUI's video node writes NAME.mp4, silent, and NAME-audio.mp4
_OF_A_PROMPT = ("id", "number", "index")  # the last two are its place, from 1 and from 0
_FIELDS = {"number": "[0-9]+", "index": "[0-9]+", "seed": "[0-9]+", "model": "[^/]+?"}
_SPECIAL = re.compile(r"(\{\w+\}|\*)")


class Match(NamedTuple):
    path: Path
    sample_id: str
    model: str
    seed: str


def is_pattern(path: Path) -> bool:
    return bool(_SPECIAL.search(str(path))) and not path.exists()


def names_of(prompts: Mapping[str, str]) -> dict[str, str]:
    """The id that each file name stands for: its own, or its prompt's if no other has that."""
    texts = {sample_id: composed(text.strip()) for sample_id, text in prompts.items()}
    counts = Counter(texts.values())
    by_text = {text: sample_id for sample_id, text in texts.items() if text and counts[text] == 1}
    return by_text | {composed(sample_id): sample_id for sample_id in prompts}


def matches(pattern: Path, prompts: Mapping[str, str]) -> Iterator[Match]:
    """A pattern without an extension matches any, so it finds the sound beside a clip too."""
    root = Path(*takewhile(lambda part: not _SPECIAL.search(part), pattern.parts))
    parts, names, ids = pattern.relative_to(root).parts, names_of(prompts), list(prompts)
    wanted = _compiled("/".join(parts), names)
    for path in natsorted(root.glob("/".join("*" * len(parts))), key=str):
        relative = path.relative_to(root)
        suffix = "" if path.is_dir() else path.suffix
        stem = path.name.removesuffix(suffix).removesuffix(WITH_SOUND)
        forms = (relative.with_name(name) for name in (stem, stem + suffix) if name.strip("."))
        found = next(filter(None, (wanted.fullmatch(composed(f.as_posix())) for f in forms)), None)
        if not found or any(part.startswith(".") for part in relative.parts):
            continue
        fields = found.groupdict()
        if "id" in fields:
            sample_id = names[fields["id"]]
        elif 0 <= (place := int(fields.get("index") or int(fields["number"]) - 1)) < len(ids):
            sample_id = ids[place]
        else:
            raise InputError(
                f"{path} has a number that none of the {len(ids)} prompts has; "
                "{number} counts them from 1, and {index} from 0"
            )
        yield Match(path, sample_id, fields.get("model", ""), fields.get("seed", ""))


def _compiled(pattern: str, names: Mapping[str, str]) -> re.Pattern[str]:
    # The longest name that fits is meant, and p1 is not the start of p12.
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    fields, seen, pieces = _FIELDS | {"id": known}, set[str](), []
    for place, piece in enumerate(_SPECIAL.split(composed(pattern))):
        name = piece.strip("{}")
        if not place % 2 or piece == "*":
            pieces.append("[^/]*?" if piece == "*" else re.escape(piece))
        elif name not in fields:
            raise InputError(f"{pattern}: {piece} is none of {', '.join(fields)}")
        else:
            group = f"(?P={name})" if name in seen else f"(?P<{name}>{fields[name]})"
            pieces.append(rf"(?!(?<=\d)\d){group}(?!(?<=\d)\d)")
            seen.add(name)
    if len(seen.intersection(_OF_A_PROMPT)) != 1:
        raise InputError(f"{pattern}: a pattern needs one of {{id}}, {{number}} and {{index}}")
    return re.compile("".join(pieces))
