"""Cuts a prompt into shots and clauses, and says which sense each clause speaks to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from metric_tools.local_judge import vocabulary
from metric_tools.protocols.multiref.dialogue import without_lines

Sense = Literal["seen", "heard", "spoken"]
Order = Literal["later", "earlier"] | None

_LINE = "\ue000"  # stands where a spoken line was
_SHOT = re.compile(
    r"(?:\b(?:scene|shot)|镜头|场景)\s*(?:\d+|[一二三四五])\s*(?:\([^)]*\)\s*)?[:：]", re.I
)
_SENTENCE = re.compile(
    r"""(?:["“][^"“”]*["”]|\b(?:Mrs?|Ms|Dr|St)\.|[.!?](?=\S)|[^.!?;。！？；\n])+"""
)
_OPENING = re.compile(
    r"(?:(?:and|at first|first(?=,| @| an? | the | s?he | they ))\b|首先)[\s,，]*", re.I
)
_THEN = re.compile(
    r"\b(?:and\s+)?(?:then|after that|afterwards?|finally|followed by|(?:next|later)(?=,))\b"
    r"|然后|随后|接着|最后",
    re.I,
)
_PRONOUN = re.compile(r"(?:s?he|they|it|@\w+)?", re.I)
_LEADING = re.compile(r"(after|before)\s+([^,]+),(.+)", re.I)
_TRAILING = re.compile(r"(.+?)\b(after|before)\s+(.+)", re.I)
_JOINT = re.compile(r"(,|，|\s(?:and|while|as|with)\s)", re.I)
_TRIMMED = " \t,，:：—-"


@dataclass(frozen=True)
class Clause:
    text: str
    sense: Sense
    comes: Order = None  # against the clause before it, where the prompt says so


def shots_of(prompt: str) -> list[list[Clause]]:
    """A prompt that numbers no shots is one shot. What precedes the first goes to its end."""
    prompt = without_lines(prompt, _LINE)
    prompt = prompt.replace("<AUDCAP>", ". Sound: ").replace("<ENDAUDCAP>", ". ")  # Ovi's tags
    preamble, *shots = (list(_clauses(text)) for text in _SHOT.split(prompt))
    return [shots[0] + preamble, *shots[1:]] if shots else [preamble]


def _clauses(shot: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.findall(shot):
        for text, comes in _events(sentence.strip()):
            for part, sense in _by_sense(text):
                yield Clause(part, sense, comes)
                comes = None


def _events(sentence: str) -> Iterator[tuple[str, Order]]:
    subject = ""
    for n, piece in enumerate(_THEN.split(sentence)):
        piece = piece.strip(_TRIMMED)
        if opening := _OPENING.match(piece):
            piece = piece[opening.end() :]
        if _PRONOUN.fullmatch(piece):  # as in "she then sits"
            subject = piece
            continue
        piece, subject = f"{subject} {piece}".strip(), ""
        comes: Order = "later" if n else None
        # "Runs after the dog" and "stands before a mirror" order nothing: no event follows.
        if (said := _LEADING.fullmatch(piece)) and vocabulary.ACTION.search(said[2]):
            yield said[2], comes
            yield said[3], "later" if said[1].lower() == "after" else "earlier"
        elif (said := _TRAILING.fullmatch(piece)) and vocabulary.ACTION.search(said[3]):
            yield said[1], comes
            yield said[3], "earlier" if said[2].lower() == "after" else "later"
        else:
            yield piece, comes


def _by_sense(event: str) -> Iterator[tuple[str, Sense]]:
    """In "she waves and says ..." and "he walks as music plays", each half is its own clause."""
    pieces = _JOINT.split(event)
    senses = [_sense(piece) for piece in pieces[::2]]
    # A piece that gives no sign belongs to what it follows. One that opens the event is seen,
    # unless it is a word or two ("a soft, slow melody") or only introduces speech.
    sense: Sense = next(filter(None, senses), "seen")
    introduces = sense == "spoken" and not vocabulary.OUTFIT.search(event)
    if len(pieces[0].split()) > 2 and not introduces:
        sense = "seen"
    runs: list[tuple[str, Sense]] = []
    for joint, piece, own in zip(["", *pieces[1::2]], pieces[::2], senses, strict=True):
        sense = own or sense
        if runs and runs[-1][1] == sense:
            runs[-1] = (runs[-1][0] + joint + piece, sense)
        else:
            runs.append((piece, sense))
    for text, sense in runs:
        if re.search(rf"\w|{_LINE}", text):
            yield text.strip(_TRIMMED), sense


def _sense(piece: str) -> Sense | None:
    unquoted = re.sub(r'["“][^"“”]*["”]', "", piece)
    if _LINE in piece or vocabulary.SPEECH.search(unquoted):
        return "spoken"
    if vocabulary.SOUND.search(unquoted):
        return "heard"
    return "seen" if vocabulary.ACTION.search(unquoted) else None
