"""Lines between tags, as the prompts of Ovi and MiniMax H3 have them."""

import re

from metric_tools.protocols.multiref.dialogue.found import (
    Found,
    open_sentence,
    rest_of_sentence,
    without_directions,
)
from metric_tools.protocols.multiref.dialogue.speakers import speaker_after, speaker_before
from metric_tools.protocols.multiref.dialogue.vocabulary import SPEECH_CUE, pattern

_NAME = r"(?:d|dialog(?:ue)?|speech|say|speak|line)"
_OPENS, _CLOSES = rf"<(?:S|{_NAME}(?: [^<>]{{0,80}})?)>", rf"<(?:E|/(?-i:S)|/{_NAME})>"
_TAGGED = pattern(rf"{_OPENS}((?>(?:(?!{_OPENS}|{_CLOSES})[\s\S])*)){_CLOSES}")


def tagged_lines(text: str) -> list[Found]:
    lines: list[Found] = []
    for tag in _TAGGED.finditer(text):
        words = without_directions(re.sub(r"<[^<>]*>", " ", tag[1]))
        words = re.sub(r'^["“]([^"“”]*)["”]$', r"\1", words).strip()
        if not re.search(r"\w", words):
            continue
        lead = open_sentence(text, lines[-1].end if lines else 0, tag.start())
        tail = rest_of_sentence(text, tag.end(), len(text))
        follows = not lead and "<" not in tail and SPEECH_CUE.search(tail)
        speaker = speaker_after(tail) if follows else speaker_before(lead)
        lines.append(Found(*tag.span(), words, speaker))
    return lines
