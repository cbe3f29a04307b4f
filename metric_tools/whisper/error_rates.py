"""Word and character error rate, as speech papers count them: plainer than `words.py`."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Literal

from opencc import OpenCC
from torchaudio.functional import edit_distance
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

Unit = Literal["words", "characters"]

_UNSPACED = re.compile(r"([\u3007\u3041-\u30ff\u3400-\u9fff])")  # Chinese characters and kana


class ErrorCounter:
    def __init__(self, spellings: Mapping[str, str]) -> None:
        self._english: Callable[[str], str] = EnglishTextNormalizer(spellings)
        self._simplified = OpenCC("t2s")

    def normalised(self, reference: str, transcript: str) -> tuple[str, str]:
        """The reference alone chooses the normaliser, so that a clip cannot."""
        letters = filter(str.isalpha, unicodedata.normalize("NFKC", reference))
        is_latin = all(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
        normalise = self._english if is_latin else self._basic
        wanted, heard = (
            normalise(unicodedata.normalize("NFKC", text).replace("’", "'")).split()
            for text in (reference, transcript)
        )
        return _spoken(wanted), _spoken(heard)

    def _basic(self, text: str) -> str:
        """Whisper's own basic normaliser would also drop marks, which are vowels in Hindi."""
        text = self._simplified.convert(text).lower()
        return "".join(" " if unicodedata.category(c)[0] in "PS" else c for c in text)


def _spoken(words: list[str]) -> str:
    """The English normaliser leaves a stop of a closing ellipsis, which would count as a word."""
    return " ".join(word for word in words if any(map(str.isalnum, word)))


def count_errors(reference: str, transcript: str, unit: Unit) -> tuple[int, int]:
    """The edits between two normalised texts, and the reference's length.

    In a script without spaces each character is a word, and no space counts as a character.
    """
    texts = [reference, transcript]
    if unit == "words":
        wanted, heard = (_UNSPACED.sub(r" \1 ", text).split() for text in texts)
    else:
        dropped = " " if _UNSPACED.search(reference) else ""
        wanted, heard = ([c for c in text if c != dropped] for text in texts)
    return edit_distance(wanted, heard), len(wanted)
