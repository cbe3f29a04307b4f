"""How much sound a row needs, so that the quiet around a short line is no fault."""

import math
import unicodedata

from metric_tools.contract import Effect, Sample
from metric_tools.protocols.multiref.dialogue import wanted_lines
from metric_tools.protocols.multiref.intent import intended

LETTERS_A_SECOND = 18  # fast speech; an ordinary pace is about 12
SYLLABLE = 2.5  # letters, for a character of Chinese, Japanese or Korean
SHORTEST_LINE, UNKNOWN_LINE = 0.2, 1.0  # seconds


def owed_speech(sample: Sample) -> float:
    """The least time in which the row's lines can be said, in seconds; 0 if it has none."""
    text = "".join(line.text for line in wanted_lines(sample))
    if not text:
        return UNKNOWN_LINE if sample.has_speech else 0.0
    letters = (
        SYLLABLE if unicodedata.east_asian_width(c) == "W" else 1 for c in text if c.isalnum()
    )
    return max(SHORTEST_LINE, sum(letters) / LETTERS_A_SECOND)


def owed_sound(sample: Sample) -> float:
    """In seconds: 0 where the row asks for silence, and infinite where it may fill the clip."""
    speech = owed_speech(sample)
    if Effect.SILENCE in intended(sample):
        return speech
    if sample.has_music:
        return math.inf
    return speech if speech or sample.has_sound is False else math.inf
