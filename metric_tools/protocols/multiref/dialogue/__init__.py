"""Who says what: the lines that a sample wants spoken. docs/speech.md gives the rules."""

import re

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.checklist import SpokenLine
from metric_tools.protocols.multiref.dialogue import quotations
from metric_tools.protocols.multiref.dialogue.labels import kind_of
from metric_tools.protocols.multiref.dialogue.passages import passages
from metric_tools.protocols.multiref.dialogue.speakers import with_references
from metric_tools.protocols.multiref.dialogue.vocabulary import is_sentence, language

_NEW_SENTENCE = re.compile(r"\s*(?:[A-Z\u4e00-\u9fff]|$)")


def wanted_lines(sample: Sample) -> list[SpokenLine]:
    stated = stated_lines(sample)
    return spoken_lines(sample.prompt) if stated is None else stated


def named_lines(sample: Sample) -> list[SpokenLine]:
    """The wanted lines, with speakers that only a tool needs: a judge reads "sub1" for itself."""
    lines = wanted_lines(sample)
    named = spoken_lines(with_references(sample.prompt)) if stated_lines(sample) is None else []
    if len(named) != len(lines):
        return lines
    pairs = zip(lines, named, strict=True)
    return [_line(line.speaker or other.speaker, line.text) for line, other in pairs]


def stated_lines(sample: Sample) -> list[SpokenLine] | None:
    """What the sample's own columns say, which overrules any reading of its prompt."""
    if sample.has_speech is False:
        return []
    if sample.spoken_lines is None:
        return None
    return [_line(line.speaker, line.text) for line in sample.spoken_lines]


def spoken_lines(prompt: str) -> list[SpokenLine]:
    """In order. A line's speaker is empty unless it is clearly one reference."""
    return [_line(line.speaker, line.text) for p in passages(prompt) for line in p.lines]


def has_quotation(prompt: str) -> bool:
    """Whether anything is quoted. A field's value counts only if it is a sentence under a key that
    we do not know."""
    return any(
        quotations.has_quotation(p.text)
        or any(line.quoted for line in p.lines)
        or (p.key and kind_of(p.key) == "unknown" and is_sentence(p.text))
        for p in passages(prompt)
    )


def only_quotes(prompt: str) -> bool:
    """Whether it has quotations, and no line that tags, braces, a key or a colon mark."""
    return has_quotation(prompt) and all(line.quoted for p in passages(prompt) for line in p.lines)


def may_have_lines(prompt: str) -> bool:
    """A judge may take a quotation for speech where the rules do not."""
    return bool(spoken_lines(prompt)) or has_quotation(prompt)


def texts(prompt: str) -> list[str]:
    """Its prose, and the values of its fields with their escapes undone."""
    return [passage.text for passage in passages(prompt)]


def without_lines(prompt: str, mark: str) -> str:
    """The prompt as prose, with `mark` for each line and for the comma or colon before it."""
    marked = []
    for passage in passages(prompt):
        pieces, position = [f"{passage.key.replace('_', ' ')}: "] if passage.key else [], 0
        for line in passage.lines:
            before = passage.text[position : line.start].rstrip()
            pieces += [re.sub(r"[,:，：]$", "", before), f" {mark}"]
            position = line.end
            # The line's own full stop may be the only one that its sentence has.
            if _NEW_SENTENCE.match(passage.text, position):
                pieces.append(". ")
        marked.append("".join([*pieces, passage.text[position:]]))
    return "\n".join(marked)


def _line(speaker: str, text: str) -> SpokenLine:
    return SpokenLine(speaker=speaker, text=text, language=language(text))
