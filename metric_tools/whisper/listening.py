"""Sets the wanted lines against what was heard: how well each is said, and when."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import pairwise

from metric_tools.protocols.multiref.checklist import SpokenLine
from metric_tools.protocols.multiref.timing import (
    SpokenWords,
    TimedLine,
    Times,
    length,
    merged,
    within,
)
from metric_tools.whisper import rule
from metric_tools.whisper.alignment import WILDCARD
from metric_tools.whisper.mishearing import as_asked
from metric_tools.whisper.notation import without_directions
from metric_tools.whisper.pronunciation import has_kana
from metric_tools.whisper.recogniser import Recogniser, Utterance
from metric_tools.whisper.script import Script, ToWords, pieces_of
from metric_tools.whisper.word_times import snapped
from metric_tools.whisper.words import spare_syllables

# The log of how much likelier a sound must make a line: for doubtful words to be taken as speech,
# and for a line to be taken as hidden by another voice.
SUPPORT_FOR_SPEECH, SUPPORT_UNDER_OVERLAP = 3.0, 1.0
MOST_WORDS_IN_DOUBT = 6  # a longer line would have left no doubt
WORD_GAP_SEC = 0.3  # between words of one stretch
PHRASE_GAP_SEC = 1.0  # between unasked words that are reported as one
MIN_CONFIDENCE = -1.0  # of new words; Whisper's authors take a lower one for a failure
MAX_SHARE_REPEATED = 0.5  # of a phrase that is new


class HeardLine(TimedLine):
    level: int
    right: float  # the share of it that was heard
    overlapped: bool  # another voice hides some of it
    wrong: Times | None  # from its first fault to its last, if it is heard and has any


class Hearing(SpokenWords):
    """The output of `timed_lines`: a `TimedLines`, with all that the speech metrics need."""

    lines: list[HeardLine]
    recogniser: str
    transcript: str
    languages: list[str]
    added: int  # the words that belong to no line
    unasked: list[Times]  # where words lie outside every line
    speech: list[Times]
    overlaps: list[Times]
    seconds: float  # of the sound


def hearing(
    recogniser: Recogniser, wanted: Sequence[SpokenLine], heard: Sequence[Utterance], seconds: float
) -> Hearing:
    texts = [without_directions(line.text) for line in wanted]
    heard = [said for said in heard if _is_speech(recogniser, said, texts)]
    to_words = _to_words(recogniser, heard, texts)
    lines = [Script.of(pieces_of(f" {text}"), to_words) for text in texts]
    words, times = _timed_words(as_asked(recogniser, heard, lines, to_words), to_words)
    spare = sum(map(spare_syllables, texts))
    ratings = rule.rate_lines([line.words for line in lines], words, spare)

    speech = _rounded([phrase for said in heard for phrase in said.speech])
    overlaps = _rounded([times for said in heard for times in said.overlaps])
    stretches = [
        _on_speech([times[n] for n in _places(line.words, words, rating)], speech)
        for line, rating in zip(lines, ratings, strict=True)
    ]
    hidden = _hidden(recogniser, heard, texts, ratings, stretches)
    spoken = [_trimmed(word, speech) for word in times]
    claimed = {r.match.start + n for r in ratings for n in range(r.match.length)}
    asked = {n: spoken[n] for n in sorted(claimed)}
    unasked = [word for n, word in enumerate(spoken) if n not in claimed]
    at_once = [phrase for phrase in speech if within([phrase], overlaps)]
    timed, by_speaker = [], dict[str, list[Times]]()
    for n, (line, rating) in enumerate(zip(wanted, ratings, strict=True)):
        by_speaker[line.speaker] = merged([*by_speaker.get(line.speaker, []), *stretches[n]])
        when = merged([*stretches[n], *(at_once if n in hidden else [])])
        wrong = _wrong(lines[n].words, words, rating, asked, seconds)
        timed.append(
            HeardLine(
                speaker=line.speaker,
                text=line.text,
                start=when[0][0] if when else None,
                end=when[-1][1] if when else None,
                level=rule.OVERLAP_LEVEL if n in hidden else rating.level,
                right=round(rating.right, 4),
                overlapped=n in hidden,
                wrong=None if n in hidden else wrong,
            )
        )
    return Hearing(
        lines=timed,
        by_speaker=by_speaker,
        recogniser=recogniser.name,
        transcript=" ".join(said.text for said in heard if said.text),
        languages=list(dict.fromkeys(said.language for said in heard)),
        added=ratings[0].added if ratings else 0,
        unasked=_rounded(merged(unasked, PHRASE_GAP_SEC)),
        speech=speech,
        overlaps=overlaps,
        seconds=round(seconds, 2),
    )


def new_stretches(
    recogniser: Recogniser, heard: Sequence[Utterance], references: Sequence[str]
) -> list[Times]:
    """Where clear words are said that the references do not say. Backward speech has none."""
    heard = [s for s in heard if s.confidence >= MIN_CONFIDENCE and not s.may_be_invented]
    to_words = _to_words(recogniser, heard, references)
    known = [to_words(text) for text in references]
    pairs = {pair for words in known for pair in pairwise(words)}
    words, times = _timed_words(heard, to_words)
    old = {m for n in range(1, len(words)) if (words[n - 1], words[n]) in pairs for m in (n - 1, n)}

    new: list[Times] = []
    for phrase in (phrase for said in heard for phrase in said.speech):
        places = {n for n, (a, b) in enumerate(times) if phrase[0] <= (a + b) / 2 <= phrase[1]}
        # What is left of a repeated phrase is more likely misheard than new.
        if len(places & old) < MAX_SHARE_REPEATED * len(places):
            new += _on_speech([times[n] for n in places - old], [phrase])
    return new


def _is_speech(recogniser: Recogniser, said: Utterance, lines: Sequence[str]) -> bool:
    if not said.may_be_invented:
        return True
    short = (line for line in lines if len(recogniser.words(line)) <= MOST_WORDS_IN_DOUBT)
    return any(recogniser.support(said, line) >= SUPPORT_FOR_SPEECH for line in short)


def _to_words(recogniser: Recogniser, heard: Sequence[Utterance], texts: Sequence[str]) -> ToWords:
    languages = {said.language for said in heard}
    japanese = "zh" not in languages and ("ja" in languages or any(map(has_kana, texts)))
    return partial(recogniser.words, japanese=japanese)


def _timed_words(heard: Sequence[Utterance], to_words: ToWords) -> tuple[list[str], list[Times]]:
    words, times = [], []
    for said in heard:
        script = Script.of(said.pieces, to_words)
        words += script.words
        for n in range(len(script.words)):
            first, end = script.places(n, n + 1)
            times.append((said.times[first][0], said.times[end - 1][1]))
    return words, times


def _places(line: Sequence[str], heard: Sequence[str], rating: rule.Rating) -> list[int]:
    """Of the heard words that are the line's. Those put in between, or in their place, are not."""
    if rating.right < rule.MIN_HEARD:
        return []
    start, places = rating.match.start, list[int]()
    matcher = SequenceMatcher(None, line, heard[start:][: rating.match.length], autojunk=False)
    for kind, a, b, c, d in matcher.get_opcodes():
        near = SequenceMatcher(None, "".join(line[a:b]), "".join(heard[start + c : start + d]))
        if kind == "equal" or WILDCARD in line[a:b] or near.ratio() >= rule.MIN_HEARD:
            places += range(start + c, start + d)
    return places


def _wrong(
    line: Sequence[str],
    heard: Sequence[str],
    rating: rule.Rating,
    times: Mapping[int, Times],
    seconds: float,
) -> Times | None:
    """Words that are left out have the time between their neighbours among the lines' words."""
    if not rule.MIN_HEARD <= rating.right < 1:
        return None
    start, faults = rating.match.start, list[float]()
    run = heard[start:][: rating.match.length]
    for _, a, b, c, d in SequenceMatcher(None, line, run, autojunk=False).get_opcodes():
        if "".join(line[a:b]) == "".join(run[c:d]) or (WILDCARD in line[a:b] and c < d):
            continue
        first, end = start + c, start + d
        if first < end:
            faults += [times[first][0], times[end - 1][1]]
        else:
            faults += [max((word[1] for n, word in times.items() if n < first), default=0)]
            faults += [min((word[0] for n, word in times.items() if n >= end), default=seconds)]
    return (round(min(faults), 2), round(max(faults), 2)) if faults else None


def _trimmed(word: Times, speech: Sequence[Times]) -> Times:
    """To its longest part between pauses."""
    return max(within([word], speech), key=lambda part: length([part]), default=word)


def _on_speech(words: Sequence[Times], speech: Sequence[Times]) -> list[Times]:
    runs = merged(words, WORD_GAP_SEC)
    return _rounded(merged(part for run in runs for part in snapped(run, speech)))


def _hidden(
    recogniser: Recogniser,
    heard: Sequence[Utterance],
    texts: Sequence[str],
    ratings: Sequence[rule.Rating],
    stretches: Sequence[list[Times]],
) -> set[int]:
    """The lines that lose only to an overlap. It takes two, and the sound must hint at each."""
    hidden: set[int] = set()
    for said in (said for said in heard if said.overlaps and len(texts) > 1):
        near = [n for n, own in enumerate(stretches) if not own or within(own, said.overlaps)]
        weak = [n for n in near if ratings[n].level < rule.OVERLAP_LEVEL]
        hinted = [n for n in weak if recogniser.support(said, texts[n]) >= SUPPORT_UNDER_OVERLAP]
        has_two = len(near) - len(weak) + len(hinted) > 1
        if has_two and rule.overlap_explains([ratings[n] for n in hinted], length(said.overlaps)):
            hidden.update(hinted)
    return hidden


def _rounded(stretches: Sequence[Times]) -> list[Times]:
    return [(round(start, 2), round(end, 2)) for start, end in stretches]
