"""Lines without quotation marks: after a colon, a dash or a label in brackets, or between tags.

Veo's prompts have "A baker says: The bread is ready." Those of Ovi and MiniMax H3 have tags.
"""

import re
from collections.abc import Iterator

from metric_tools.protocols.multiref.dialogue import labels, vocabulary
from metric_tools.protocols.multiref.dialogue.found import (
    FULL_STOP,
    Found,
    open_sentence,
    rest_of_sentence,
    without_directions,
)
from metric_tools.protocols.multiref.dialogue.quotations import QUOTE, introduces_writing
from metric_tools.protocols.multiref.dialogue.speakers import speaker_after, speaker_before
from metric_tools.protocols.multiref.dialogue.vocabulary import (
    CONTEXT,
    PERSON,
    PLACE,
    REFERENCE,
    SAYS,
    SPEECH_CUE,
    any_of,
    pattern,
)

LONGEST = 1000  # characters of one line: a minute of speech
_HIDDEN = "\ue001"  # stands for each character of a quotation

_COLON = re.compile(r"(?:(?<!\d):|:(?!\d)|：)(?!//)\**|\bsa(?:ys|ying),(?= [A-Z])")
_HOW = (
    r"(?:,? (?:\w+ly|\w+ing|back|out|aloud|again|him|her|them|and|this|the following"
    rf"|{REFERENCE}|\([^()]*\))){{0,4}}(?:,? (?:{PLACE}|into|through|as|while) [^:]{{1,60}})?"
)
_INTRODUCES = pattern(
    rf"(?:{SAYS}){_HOW} ?[:：,]$",
    r"\b(?:adds|continues|repeats|calls|states|reports|jokes|quips)(?: \w+ly)?:$",
    r"\b(?:asks|tells) (?:the|an?|his|her) \w+:$",
    # Other languages, whose words for how and to whom we do not know.
    rf"(?:{SAYS})(?![a-z])(?<![a-z]s)(?<!ing)(?<!ed)(?<!say)"
    r"[^\s:：]{0,3}(?: [^\s:]+){0,3} ?[:：]$",
)
# In "two men speak in a cafe: one tall, one short", the colon opens a description.
_NEEDS_NO_WORDS = pattern(r"speak|spoke|s[ia]ng|chant|explain|narrat|states|reports|calls|continu")
_OPENS_WITH_A_KEY = re.compile(r"[@\w]{1,20}(?: \w{1,20})?(?: ?\([^()]*\))?(?:: |：)")
# A verb has had its words in: says to her, "Hello." Shot 2:
_SPENT = re.compile(rf"^.*[,:，：] ?{_HIDDEN}+[.。 ]*+(?=[^a-z{_HIDDEN}]|\w+:$)(?=.*\w)")
_NO_SPEAKER = pattern(
    r"\b(?:video|clip|scene|shot|film|story|image|prompt|camera|face|eyes|expression)"
    r" (?:that )?(?:\w+ly )?(?:tells?|explains?|continues|says?|speaks?|adds|repeats)\b"
)
_SENTENCE = re.compile(rf".+?(?:{FULL_STOP}(?<!\.\.)[.!?]+(?=\s|$)|[。！？।]+|$)")
_OPENING = re.compile(
    r"[^\S\n]*+\n?[^\S\n]*+(?:[—–-] ?)?(?:[(\[（][^()\[\]（）\n]*+[)\]）],? ?|<[^<>\n]*+>: ?)?"
)
_ASIDE = pattern(
    r"[(（\[【](?:no |without |无|不要)|(?<=[.!?。！？]) ?[(（【<]| \| ",
    r"(?<=[.!?,] )no (?:subtitles|captions|(?:on-screen )?text)\b",
)
_NARRATES = pattern(
    rf"^\W*(?:s?he|they|his|her|{REFERENCE}|cut to)\b",
    r"\b(?:camera|shot|close-up|lighting|cinematic|background|subtitles|ambien\w+|scene|we see)\b",
    r"^[他她]|镜头|画面|背景|字幕",
)
_TALKS_ON = pattern(
    r"^\W*"
    + any_of(
        """come go let look listen try take get give tell stay stop wait follow help have enjoy just
        don['’]t do never it it['’]s that['’]s this there['’]s here['’]s but so now maybe well oh
        still"""
    )
    + r"\b"
)
_DASHED = pattern(r"(?m)^[—―] ?([^—―\n]{1,300}?),? ?[—―] ?([^—―\n]{1,80})")

_LABEL = re.compile(r"(?:[\[【]([^\W\d][\w -]{0,20})[\]】]|\(([sS]\d)\))[:：]? ?")
_SPEAKER = r"speaker[ _]?\d{1,2}"
_TURN = pattern(rf"s\d|{_SPEAKER}")
# Unlike "tall, with red hair".
_STATES = pattern(r"\b(?:is|are|was|were|has|have|had|will|can|must|does|did)\b|n['’]t\b")
# "[S1]" may number the shots as well as the speakers.
_OF_A_SHOT = pattern(r"^an? |\b(?:shot|close-up|camera|scene|cut to|view)\b")

_TAG_NAME = rf"(?:d|dialog(?:ue)?|speech|say|speak|line|words|voice-?over|narration|tts|{_SPEAKER})"
_STARTS = rf"(?:{_TAG_NAME}(?:_start)?|start_{_TAG_NAME})"
_ENDS = rf"(?:/{_TAG_NAME}|{_TAG_NAME}_end|end_{_TAG_NAME})"
_OPENS = rf"(?:<(?:S|\|?{_STARTS}\|?(?: [^<>]{{0,80}})?)>|\[{_STARTS}\])"
_CLOSES = rf"(?:<(?:E|/(?-i:S)|\|?{_ENDS}\|?)>|\[{_ENDS}\])"
_TAGGED = pattern(rf"{_OPENS}((?>(?:(?!{_OPENS}|{_CLOSES})[\s\S])*)){_CLOSES}")


def unquoted_lines(prose: str) -> list[Found]:
    hidden = QUOTE.sub(lambda quote: _HIDDEN * len(quote.group()), prose)
    colons = list(_COLON.finditer(hidden))
    starts = [0, *(colon.end() for colon in colons)]
    leads = [open_sentence(hidden, n, c.end()) for n, c in zip(starts, colons, strict=False)]
    leads = [_SPENT.sub("", lead) for lead in leads]
    lines: list[Found] = []
    for colon, lead in zip(colons, leads, strict=True):
        if (lines and colon.start() < lines[-1].end) or not re.search(r"\w", lead):
            continue
        if line := _line_after(prose, hidden, colon.end(), lead):
            lines.append(line)
    return [*lines, *_dashed(prose)]


def _line_after(prose: str, hidden: str, colon: int, lead: str) -> Found | None:
    opening = _OPENING.match(hidden, colon, colon + CONTEXT)
    start = opening.end() if opening else colon
    rest = hidden[start : start + LONGEST].partition("\n")[0]
    key = labels.label_of(lead)
    if _INTRODUCES.search(key + ":") and (" " in key or not lead.startswith(key)):
        key = ""  # "She says:" is no key
    if key and not _INTRODUCES.search(key + ":") and _OPENS_WITH_A_KEY.match(rest):
        return None  # which is read in its turn
    end = start + _length(rest)
    before_quote, quote, _ = hidden[start:end].partition(_HIDDEN)
    if quote and (key or not _goes_into_a_quotation(before_quote)):
        return None
    text = without_directions(prose[start:end]).rstrip(",;，； ")
    if not (re.search(r"\w", text) and _is_speech(lead, key, text)) or introduces_writing(lead):
        return None
    return Found(start, end, text, speaker_before(lead))


def _is_speech(lead: str, key: str, text: str) -> bool:
    kind = labels.kind_of(key) if key else None
    if kind == "speech":
        return labels.holds_words(text)
    if kind not in (None, "person", "unknown") or _NO_SPEAKER.search(lead):
        return False
    if verb := _INTRODUCES.search(lead):
        return not (text[0].islower() and _NEEDS_NO_WORDS.match(verb.group()))
    if text[0].islower() or _NARRATES.search(text):
        return False
    if key:
        return _is_a_turn(key, text)
    return lead.endswith(":") and bool(PERSON.search(lead)) and vocabulary.is_personal(text)


def _goes_into_a_quotation(words: str) -> bool:
    """As in: says: I love "Blue Moon". Otherwise the quotation is the line."""
    return words[:1].isupper() and words.endswith(" ") and not words.endswith((", ", ": "))


def _is_a_turn(name: str, text: str) -> bool:
    """`Anna: Where were you?` is speech, and `Anna: tall, with red hair` is not."""
    is_person = PERSON.search(name)
    if is_person and (name.isupper() or labels.plain(name) in ("narrator", "announcer")):
        return vocabulary.is_sentence(text) and labels.holds_words(text)
    if _TURN.fullmatch(name) and _STATES.search(text) and not _OF_A_SHOT.search(text):
        return not PERSON.search(text) or vocabulary.sounds_spoken(text)
    is_name = len(labels.plain(name).split()) == 1 and not name[0].islower()
    return bool(is_person or is_name) and vocabulary.sounds_spoken(text)


def _length(rest: str) -> int:
    """The first sentence is speech. So are the next ones, while they sound like it, or until an
    aside such as "(no subtitles)" shows where the line ends."""
    aside = _ASIDE.search(rest)
    length = 0
    for sentence in _SENTENCE.finditer(rest[: aside.start()] if aside else rest):
        text = sentence.group().strip()
        if length:
            narrates = _NARRATES.search(text) and not vocabulary.sounds_spoken(text)
            if narrates or _HIDDEN in text or _COLON.search(text):
                break
            if not (aside or vocabulary.sounds_spoken(text) or _TALKS_ON.match(text)):
                break
        elif (next_key := _next_key(sentence.group())) is not None:
            return next_key
        length = sentence.end()
    return length


def _next_key(sentence: str) -> int | None:
    """Where the value ends in: Dialogue: Good morning, Camera: static"""
    for key in re.finditer(r"[,;，；] ?(\w{1,20}(?: \w{1,20})?)[:：]", sentence):
        if labels.kind_of(key[1]) != "unknown":
            return key.start()
    return None


def _dashed(prose: str) -> Iterator[Found]:
    """Spanish and Russian mark speech with dashes: —Hola —dice ella."""
    for turn in _DASHED.finditer(prose):
        if SPEECH_CUE.search(turn[2]) and re.search(r"\w", turn[1]):
            yield Found(turn.start(), turn.end(1), turn[1].strip())


def sectioned_lines(prose: str) -> Iterator[Found]:
    """As in "[SPEECH]: Hello. [SOUNDS]: Rain." or "[S1] Hello. [S2] Hi."

    A quotation under such a label is left to the rules for quotations.
    """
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
