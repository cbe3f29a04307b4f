"""A text as it is written, beside the words that can be heard of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

_ALONE = r"\u3007\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # characters that are a syllable or more
_PIECE = re.compile(rf"\W*(?:[{_ALONE}]|[^\s{_ALONE}]+)[^\w\s]*")

ToWords = Callable[[str], list[str]]


def pieces_of(text: str) -> list[str]:
    """Its written words, each with the space before it and the punctuation after it."""
    return _PIECE.findall(text)


@dataclass(frozen=True)
class Script:
    pieces: list[str]
    words: list[str]
    counts: list[int]  # counts[n]: how many of the words the first n pieces make

    @classmethod
    def of(cls, pieces: Sequence[str], to_words: ToWords) -> Self:
        """Words depend on their neighbours, as in "twenty five", so no piece is read alone."""
        made = [to_words(text) for text in accumulate(pieces, initial="")]
        counts = accumulate((len(words) for words in reversed(made)), min)
        return cls(list(pieces), made[-1], [*counts][::-1])

    def is_edge(self, word: int) -> bool:
        """Whether no piece makes both that word and the one before it."""
        return word in self.counts

    def places(self, start: int, end: int) -> tuple[int, int]:
        """The pieces that make those words."""
        first = bisect_right(self.counts, start) - 1
        return first, max(first, bisect_left(self.counts, end))
