"""Finds each line among the words that were heard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

WILDCARD = "@"  # stands for an @ImageN in a line
MAX_WILDCARD_WORDS = 4  # "the young woman", "at image one", a Chinese name
# A recogniser must guess how a name is spelt, and often mishears a tone. Each still costs a little:
# "impossible" is as near to "possible" as "Wimbley" is to "Wimbly", and mài (sell) to mǎi (buy).
NEAR_MISS_COST = 0.2
NEAR_MISS_LIKENESS = 0.85
_DRAWN_OUT = re.compile(r"(.)\1\1")
_SYLLABLE = re.compile(r"([a-z]+)([1-4]?)")  # of Chinese, with its tone
_TAKEN = ""  # in place of a word that another line has claimed


@dataclass(frozen=True, order=True)
class Match:
    errors: float  # words left out, changed or put in between
    length: int  # in heard words
    start: int

    def then(self, errors: float, words: int) -> "Match":
        return Match(round(self.errors + errors, 6), self.length + words, self.start)


def match_lines(lines: Sequence[Sequence[str]], heard: Sequence[str]) -> list[Match]:
    """Each line's closest run of words, in any order. No word serves two lines."""

    def fit(index: int) -> tuple[float, int]:
        return _closest(lines[index], heard).errors / len(lines[index]), -len(lines[index])

    free, matches = list(heard), {}
    for index in sorted(range(len(lines)), key=fit):
        match = matches[index] = _closest(lines[index], free)
        free[match.start : match.start + match.length] = [_TAKEN] * match.length
    return [matches[index] for index in range(len(lines))]


def _closest(line: Sequence[str], heard: Sequence[str]) -> Match:
    """Edit distance with a free start and end: rows[i][j] fits i words of the line, ending at j."""
    rows = [[Match(0, 0, end) for end in range(len(heard) + 1)]]
    for i, word in enumerate(line):
        above, row = rows[i], [rows[i][0].then(1, 0)]
        for j, spoken in enumerate(heard):
            ways = [above[j + 1].then(1, 0), row[j].then(1, 1)]
            if word == WILDCARD:
                sizes = range(1, min(MAX_WILDCARD_WORDS, j + 1) + 1)
                free = (n for n in sizes if _TAKEN not in heard[j + 1 - n : j + 1])
                ways += [above[j + 1 - n].then(0, n) for n in free]
            else:
                ways.append(above[j].then(_cost(word, spoken), 1))
            # "Good bye" is "goodbye", whichever side has the space.
            if j and spoken and word == heard[j - 1] + spoken:
                ways.append(above[j - 1].then(0, 2))
            if i and line[i - 1] + word == spoken:
                ways.append(rows[i - 1][j].then(0, 1))
            row.append(min(ways))
        rows.append(row)
    return min(rows[-1])


@lru_cache(maxsize=2**14)
def _cost(wanted: str, spoken: str) -> float:
    if wanted == spoken:
        return 0
    if _is_drawn_out(wanted, spoken) or _is_drawn_out(spoken, wanted):
        return 0
    ours, theirs = (_SYLLABLE.fullmatch(word) for word in (wanted, spoken))
    if ours and theirs:
        wanted, spoken = ours[1], theirs[1]
        if wanted == spoken and not (ours[2] and theirs[2]):  # a syllable with no tone takes any
            return 0
    near = wanted.isalpha() and SequenceMatcher(None, wanted, spoken).ratio() >= NEAR_MISS_LIKENESS
    return NEAR_MISS_COST if near else 1


def _is_drawn_out(word: str, plain: str) -> bool:
    """Three of a letter stand for any number of it: "sooo" is "so", and "goood" is "good"."""
    if word.isdigit() or not _DRAWN_OUT.search(word):
        return False
    ours, theirs = ([(c, len(list(run))) for c, run in groupby(w)] for w in (word, plain))
    return len(ours) == len(theirs) and all(
        a == b and (m == n or m > 2 or n == 1) for (a, m), (b, n) in zip(ours, theirs, strict=True)
    )
