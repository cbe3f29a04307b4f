"""Which kinds of sound a phrase asks for."""

import re
from collections.abc import Iterator
from dataclasses import replace

from metric_tools.protocols.multiref.asked_sounds.phrases import Phrase
from metric_tools.protocols.multiref.asked_sounds.vocabulary import MUSIC, Kind, Term, terms_in

# A thing after one of these is where a sound is, and not what makes it.
_PLACE = re.compile(
    """in|on|at|into|onto|over|under|near|beside|behind|by|against|across|through|along|around
    |past|to|towards?|inside|outside|beneath|above|below|off|between|for|with""",
    re.X,
)
# Unless it follows one of these, as in "filled with rain".
_BRINGS = re.compile("dominated|fill(?:ed|s)|enhanced|completed|alive|begin(?:s|ning)")
_PLACE_REACH, _SOURCE_REACH, _ACT_REACH, _SPEECH_REACH = 4, 7, 5, 3  # words
# A phrase of only these describes the sound as a whole, or its absence, and names none.
_NO_SOUND_NAMED = re.compile(
    r"""^(?!.*\bof\b).*\b(?:sound\ design|soundscape|audio|the\ sounds?)\ (?:is|are)\b
        | \b(?:silen\w+|quiet|stillness|atmosphere|mood|experience|none
            |design|soundscape|audio)$""",
    re.X,
)


def kinds_in(phrase: Phrase) -> list[Kind]:
    """Each with the classes that would show it here."""
    if phrase.has("unheard"):
        return []
    sources = list(_sources(phrase))
    noises = [t for t in phrase.terms if _is_a_noise(phrase, t, sources)]
    named = [term.kind for term in phrase.terms if term.role == "names" and term.kind]
    if phrase.heard and not noises and any(source.kind == MUSIC for source in sources):
        named.append(MUSIC)
    if MUSIC in named:
        parts = [term.kind for word in phrase.words for term in terms_in([word])]
        return [*named, *(kind for kind in parts if kind and kind.musical)]
    if _is_of_speech(phrase):
        return []
    if named:
        return named
    known = [term.kind for term in noises if term.kind]
    maker = _maker(phrase, sources, noises)
    kind = maker or next(reversed(known), None)
    if kind is None or kind == MUSIC:
        return [MUSIC] if kind else []
    alike = [other for other in known if other.texture or not maker]
    if not maker:  # "twigs sizzle in the fire"
        alike += [term.kind for term in phrase.terms if term.kind and term.kind.noisy]
    classes = dict.fromkeys(name for one in (kind, *alike) for name in one.classes)
    return [replace(kind, classes=tuple(classes)), *[MUSIC] * kind.musical]


def names_a_sound(phrase: Phrase) -> bool:
    """Whether it asks for a sound other than speech, of whatever kind."""
    if phrase.has("speech", "unheard") or phrase.only_describes:
        return False
    is_sound = phrase.heard or phrase.has("noises")
    return is_sound and not _NO_SOUND_NAMED.search(" ".join(phrase.words))


def _is_a_noise(phrase: Phrase, term: Term, sources: list[Term]) -> bool:
    if term.role != "events":
        return term.role == "noises"
    before = (s.kind for s in sources if 0 <= term.start - s.end <= _SOURCE_REACH)
    return phrase.heard or any(kind and kind.noisy for kind in before)


def _is_of_speech(phrase: Phrase) -> bool:
    """A noise may be the manner of a line: "her voice booms", "a shouted reply"."""
    first = next((term for term in phrase.terms if term.role != "cue"), None)
    speech = next((term for term in phrase.terms if term.role == "speech"), None)
    if first is None or speech is None:
        return False
    return speech.start - first.end < _SPEECH_REACH or "spokenline" in phrase.words


def _sources(phrase: Phrase) -> Iterator[Term]:
    """Less those that say where the sound is, or who hears it."""
    start = max((t.start for t in phrase.terms if _comes_before_its_source(phrase, t)), default=0)
    for term in phrase.terms:
        is_source = term.role == "sources" and term.start >= start
        if is_source and (not _is_a_place(phrase, term) or _acts(phrase, term, reach=1)):
            yield term


def _comes_before_its_source(phrase: Phrase, cue: Term) -> bool:
    is_verb = phrase.words[cue.start] in ("hear", "hears", "hearing")
    return cue.role == "cue" and (is_verb or phrase.words[cue.end : cue.end + 1] == ["of"])


def _is_a_place(phrase: Phrase, source: Term) -> bool:
    noises = {term.start for term in phrase.terms if term.role in ("noises", "events")}
    for n in range(source.start - 1, max(0, source.start - _PLACE_REACH - 1), -1):
        if n in noises or phrase.words[n] in ("of", "from"):
            return False
        if phrase.words[n] == "with" and phrase.heard and not noises:  # "felling it with a saw"
            return False
        if _PLACE.fullmatch(phrase.words[n]):
            return not _BRINGS.fullmatch(phrase.words[n - 1])
    return False


def _acts(phrase: Phrase, source: Term, reach: int = _ACT_REACH) -> bool:
    near = phrase.words[max(0, source.start - reach) : source.start]
    near += phrase.words[source.end : source.end + reach]
    return source.kind is not None and not source.kind.acts.isdisjoint(near)


def _maker(phrase: Phrase, sources: list[Term], noises: list[Term]) -> Kind | None:
    """The kind of the thing that is heard. Of "a car door", it is the door."""
    if acting := [source for source in sources if _acts(phrase, source)]:
        return acting[0].kind
    heads = [s for s in sources if not any(other.start == s.end for other in sources)]
    if not noises:
        return heads[0].kind if heads and phrase.heard else None
    gaps = [(min(abs(source.start - n.start) for n in noises), source) for source in heads]
    gap, nearest = min(gaps, key=lambda pair: pair[0], default=(0, None))
    return nearest.kind if nearest and (gap <= _SOURCE_REACH or phrase.heard) else None
