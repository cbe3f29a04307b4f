"""Cuts a prompt into sentences, less its spoken lines, each with the section that it is in."""

import re
from collections.abc import Iterator
from typing import Literal

from metric_tools.protocols.multiref.dialogue import without_lines
from metric_tools.protocols.multiref.dialogue.structure import Node, parts

Section = Literal["prose", "sound", "music", "forbidden"]

_SECTIONS: dict[Section, re.Pattern[str]] = {
    "forbidden": re.compile(r"negative|avoid|exclude", re.I),
    "music": re.compile(r"(?:music|bgm|soundtrack|\bscore)(?: \w+)?$", re.I),
    "sound": re.compile(r"audio|sound|sfx|foley|ambien(?:ce|t$|t noise)|ambiance|noises?$", re.I),
}
_LABEL = re.compile(
    r"(?:^|(?<=[.!?;,|\])>] )|(?<=[\[(]))[-*#\[ ]*((?:[\w/&]+ ){0,2}\w+)[\]*]* ?:\**"
)
_CAPTION = re.compile(r"<AUDCAP>(.*?)(?:<ENDAUDCAP>|$)", re.DOTALL)  # Ovi's
_WRITING = re.compile(r'["“](?:[A-Z][^"“”]*|[^"“”]{25,})["”]')  # of a sign, and not a "ding"
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"'”’]?\s+|(?<=[a-z]\.)(?=[A-Z])|(?<=[。！？])")
_BACK_TO_THE_SCENE = re.compile(r"(?:he|she|they|the|an?|in|then)\b|@", re.I)


def sentences(prompt: str) -> Iterator[tuple[Section, str]]:
    inherited = dict(pair for part in parts(prompt) for pair in _under_keys(part, "prose"))
    text = _CAPTION.sub(r"\nAudio: \1\n", without_lines(prompt, "spokenline"))
    heading: Section = "prose"  # of a label that stands on a line of its own
    for line in map(str.strip, text.splitlines()):
        first, *labelled = _LABEL.split(line)
        value = line.partition(": ")[2] if labelled and not first else line
        outer = inherited.get(value.strip(), "prose" if labelled else heading)
        yield from _of_section(outer, first)
        for label, body in zip(labelled[::2], labelled[1::2], strict=True):
            section = _section(label, outer)
            if section == "prose":
                body = f"{label}: {body}"
            yield from _of_section(section, body)
            heading = "prose" if body.strip() else section
        if not line:
            heading = "prose"


def _section(label: str, outer: Section) -> Section:
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", label)
    own = next((section for section, names in _SECTIONS.items() if names.search(words)), outer)
    return outer if outer == "forbidden" else own


def _under_keys(part: str | Node, outer: Section) -> Iterator[tuple[str, Section]]:
    """The values of JSON or YAML that a key above them gives to a section."""
    if isinstance(part, Node):
        section = _section(part.key, outer)
        if part.text and section != "prose":
            yield part.text.strip(), section
        for child in part.children:
            yield from _under_keys(child, section)


def _of_section(section: Section, text: str) -> Iterator[tuple[Section, str]]:
    found = filter(str.strip, _SENTENCE_END.split(text.strip()))
    for place, sentence in enumerate(found):
        if place and _BACK_TO_THE_SCENE.match(sentence):
            section = "prose"
        yield section, _WRITING.sub(" ", sentence) if section == "prose" else sentence
