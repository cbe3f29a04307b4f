"""Takes the asked words for the written ones, where the sound cannot tell them apart.

A transcript is Whisper's one best guess, and a codec can tip it from "I" to "why". Its likelihood
of each of the two hardly moves.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

from metric_tools.whisper import pronunciation
from metric_tools.whisper.alignment import WILDCARD, match_lines
from metric_tools.whisper.recogniser import Recogniser, Utterance
from metric_tools.whisper.script import Script, ToWords

MAX_LOG_ODDS = 3.0  # the asked words may be 20 times less likely than Whisper's own
MAX_LOG_ODDS_OF_NAME = 12.0  # Whisper cannot know that "Renmore" is spelt "Wrenmoor"
MOST_WORDS = 4  # in one difference; a longer one is no slip
MOST_DIFFERENCES = 12  # in one clip, which bounds the time that a wrong clip takes
_EDGES = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)


def as_asked(
    recogniser: Recogniser, heard: Sequence[Utterance], lines: Sequence[Script], to_words: ToWords
) -> list[Utterance]:
    mended = list(heard)
    scripts = [Script.of(said.pieces, to_words) for said in heard]
    # From the end, so that the places of the rest hold.
    for n, start, end, asked in [*_differences(lines, scripts)][:MOST_DIFFERENCES][::-1]:
        whole = _swapped(recogniser, mended[n], start, end, asked)
        mended[n] = whole or _word_by_word(recogniser, mended[n], start, end, asked)
    return mended


def _word_by_word(
    recogniser: Recogniser, said: Utterance, start: int, end: int, asked: list[str]
) -> Utterance:
    """A true fault must not take its neighbours with it."""
    is_paired = len(asked) == end - start > 1
    for place in reversed(range(start, end)):
        alike = [word for word in asked if pronunciation.sound_the_same(said.pieces[place], word)]
        for word in alike[:1] or ([asked[place - start]] if is_paired else []):
            said = _swapped(recogniser, said, place, place + 1, [word]) or said
    return said


def _differences(
    lines: Sequence[Script], heard: Sequence[Script]
) -> Iterator[tuple[int, int, int, list[str]]]:
    """An utterance's number, a run of its pieces, and the pieces that were asked in their place."""
    lines = _in_heard_order(lines, heard)
    asked, written = _joined(lines), _joined(heard)
    firsts = [*accumulate((len(script.pieces) for script in heard), initial=0)]
    openings = {*accumulate((len(line.words) for line in lines), initial=0)}
    done = 0
    for a, b, c, d in _unequal(asked.words, written.words):
        if max(b - a, d - c) > MOST_WORDS or WILDCARD in asked.words[a:b]:
            continue
        while a and c and not (asked.is_edge(a) and written.is_edge(c)):
            a, c = a - 1, c - 1
        while b < len(asked.words) and d < len(written.words):
            if asked.is_edge(b) and written.is_edge(d):
                break
            b, d = b + 1, d + 1
        start, end = written.places(c, d)
        holders = [n for n in range(len(heard)) if firsts[n] <= start and end <= firsts[n + 1]]
        if holders and start >= done:
            # A word that is missing between two utterances goes with the rest of its line.
            n, done = holders[-1 if a in openings else 0], end
            yield n, start - firsts[n], end - firsts[n], asked.pieces[slice(*asked.places(a, b))]


def _unequal(asked: Sequence[str], written: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """A run of each. Words are paired by their sound, so that homophones make no long run."""
    if asked == written:  # which spares the loading of the dictionary
        return
    known = list(dict.fromkeys(asked))
    spelling = {
        word: next((k for k in known if pronunciation.sound_the_same(k, word)), word)
        for word in {*asked, *written}
    }
    ours, theirs = ([spelling[word] for word in words] for words in (asked, written))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    for kind, a, b, c, d in matcher.get_opcodes():
        if kind != "equal":
            yield a, b, c, d
        else:
            pairs = zip(range(a, b), range(c, d), strict=True)
            yield from ((n, n + 1, m, m + 1) for n, m in pairs if asked[n] != written[m])


def _in_heard_order(lines: Sequence[Script], heard: Sequence[Script]) -> list[Script]:
    """A line of which nothing is heard stays after the one that it follows in the prompt."""
    starts: list[int] = []
    for match in match_lines([line.words for line in lines], _joined(heard).words):
        starts.append(match.start if match.length else (starts or [-1])[-1])
    return [lines[n] for n in sorted(range(len(lines)), key=starts.__getitem__)]


def _joined(scripts: Sequence[Script]) -> Script:
    befores = accumulate((len(script.words) for script in scripts), initial=0)
    counts = (before + n for s, before in zip(scripts, befores, strict=False) for n in s.counts[1:])
    pieces = [piece for script in scripts for piece in script.pieces]
    return Script(pieces, [word for script in scripts for word in script.words], [0, *counts])


def _swapped(
    recogniser: Recogniser, said: Utterance, start: int, end: int, asked: list[str]
) -> Utterance | None:
    """The utterance with those pieces in place of its own, if they fit its sound as well."""
    written, wanted = "".join(said.pieces[start:end]), "".join(asked)
    if start == end:  # a missing word has the instant between its neighbours
        instant = said.times[start - 1][1] if start else said.speech[0][0]
        span = (instant, instant)
    else:
        span = (said.times[start][0], said.times[end - 1][1])

    def having(piece: str) -> Utterance:
        pieces = [*said.pieces[:start], piece, *said.pieces[end:]]
        return replace(said, pieces=pieces, times=[*said.times[:start], span, *said.times[end:]])

    options = [having(piece) for piece in _spellings(written, wanted)]
    if pronunciation.sound_the_same(written, wanted):
        return replace(options[0], log_chance=recogniser.log_chance(options[0]))
    is_name = said.language == "en" and len(asked) == 1 and _is_rare_name(wanted, written)
    allowed = MAX_LOG_ODDS_OF_NAME if is_name else MAX_LOG_ODDS
    for option in options:
        if (log_chance := recogniser.log_chance(option)) >= said.log_chance - allowed:
            return replace(option, log_chance=log_chance)
    return None


def _is_rare_name(wanted: str, written: str) -> bool:
    are_names = all(_edges(text)[1].istitle() for text in (wanted, written))
    return are_names and pronunciation.has_unknown_word(wanted + written)


def _spellings(written: str, wanted: str) -> list[str]:
    """The wanted words with Whisper's punctuation, and in its case or the prompt's."""
    (before, old, after), (space, new, _) = (_edges(text) for text in (written, wanted))
    if not new:
        return [after]
    before = before if old else " " * (bool(space) and new[0].isascii())
    cased = new.capitalize() if old[:1].isupper() else new.lower()
    return [before + text + after for text in dict.fromkeys([new, cased])]


def _edges(text: str) -> tuple[str, ...]:
    parts = _EDGES.fullmatch(text)
    assert parts
    return parts.groups()
