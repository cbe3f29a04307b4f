"""A line at its place in a text, and the sentence around it."""

import re
from dataclasses import dataclass

from metric_tools.protocols.multiref.dialogue.vocabulary import CONTEXT

FULL_STOP = r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)"  # goes before the stop
_SENTENCE_END = re.compile(rf"{FULL_STOP}[.!?;]\s|[。！？；।\n]")
_DIRECTION = re.compile(r"\[[^\[\]]*\]|^\s*[(（][^()（）]*[)）]|\*[^\W\d][^*]*\*")


@dataclass(frozen=True)
class Found:
    start: int  # the span includes the line's marks
    end: int
    text: str
    speaker: str = ""
    quoted: bool = False  # between quotation marks in prose


def open_sentence(text: str, start: int, end: int) -> str:
    """The start of the sentence that is open at `end`, even if that is on the line above."""
    before = text[max(start, end - CONTEXT) : end]
    return " ".join(_SENTENCE_END.split(before.rstrip() + " ")[-1].split())


def rest_of_sentence(text: str, start: int, end: int) -> str:
    return _SENTENCE_END.split(text[start : min(end, start + CONTEXT)])[0]


def without_directions(text: str) -> str:
    """Less the "[softly]" and "[English]" that say how it is to be spoken."""
    return " ".join(_DIRECTION.sub(" ", text).split())
