"""Lines under a label in brackets: "[SPEECH]: Hello. [SOUNDS]: Rain." or "[S1] Hello. [S2] Hi." """

import re
from collections.abc import Iterator

from metric_tools.protocols.multiref.dialogue import labels, vocabulary
from metric_tools.protocols.multiref.dialogue.found import Found, without_directions
from metric_tools.protocols.multiref.dialogue.quotations import QUOTE

_LABEL = re.compile(r"(?:[\[【]([^\W\d][\w -]{0,20})[\]】]|\(([sS]\d)\))[:：]? ?")
_TURN = re.compile(r"(?i)s(?:peaker ?)?\d")
# "[S1]" may number the shots as well as the speakers.
_OF_A_SHOT = vocabulary.pattern(r"^an? |\b(?:shot|close-up|camera|scene|cut to|view)\b")


def sectioned_lines(prose: str) -> Iterator[Found]:
    """A quotation under such a label is left to the rules for quotations."""
    named = [(label, label[1] or label[2]) for label in _LABEL.finditer(prose)]
    named = [(label, name) for label, name in named if _opens_a_section(name)]
    ends = [*(label.start() for label, _ in named[1:]), len(prose)]
    values = [
        prose[label.end() : end].partition("\n")[0].rstrip()
        for (label, _), end in zip(named, ends, strict=False)
    ]
    are_shots = any(
        _TURN.fullmatch(name) and _OF_A_SHOT.search(value) and not vocabulary.sounds_spoken(value)
        for (_, name), value in zip(named, values, strict=True)
    )
    for (label, name), value in zip(named, values, strict=True):
        is_speech = not are_shots if _TURN.fullmatch(name) else labels.kind_of(name) == "speech"
        text = without_directions(value)
        is_plain = not (QUOTE.search(value) or re.search(r"[:：]", text))
        if is_speech and is_plain and labels.holds_words(text):
            yield Found(label.end(), label.end() + len(value), text)


def _opens_a_section(name: str) -> bool:
    """Unlike a direction, such as "[softly]"."""
    return bool(_TURN.fullmatch(name)) or labels.kind_of(name) not in ("unknown", "person")
