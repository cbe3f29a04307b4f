"""The music, ambience and effects that a row asks for. docs/backends/sounds.md gives the rules."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.asked_sounds.matching import kinds_in, names_a_sound
from metric_tools.protocols.multiref.asked_sounds.phrases import phrases
from metric_tools.protocols.multiref.asked_sounds.sections import Section, sentences
from metric_tools.protocols.multiref.asked_sounds.vocabulary import KINDS, MUSIC, SINGING, Kind

_NOTHING = re.compile(r"\W*(?:none|no|n/?a|false|null|off|silent|silence)\b", re.I)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-ZÀ-ɏ]{2}")
_OTHER_LANGUAGE = re.compile(
    r"\b(?:el|los|las|una|del|une|les|des|dans|est|der|und|ein|eine|ist|della|che|uma|het|een)\b"
)
_MUSICAL = {kind.name for kind in KINDS.values() if kind.musical} | {MUSIC.name, SINGING.name}


@dataclass(frozen=True)
class Asked:
    kind: str
    classes: tuple[str, ...]  # of AudioSet
    wording: str
    forbidden: bool = False

    @property
    def is_musical(self) -> bool:
        return self.kind in _MUSICAL


@dataclass(frozen=True)
class Reading:
    sounds: list[Asked]  # one of each kind
    unknown: list[str]  # wordings of sounds that have no class
    unread: list[str]  # sentences that are not in English

    @property
    def has_music(self) -> bool:
        return self.has_singing or self._wants(MUSIC)

    @property
    def has_singing(self) -> bool:
        return self._wants(SINGING)

    @property
    def has_hiss(self) -> bool:
        return self._wants(KINDS["a hiss"]) or self._wants(KINDS["static"])

    def _wants(self, kind: Kind) -> bool:
        return any(sound.kind == kind.name and not sound.forbidden for sound in self.sounds)


def asked_sounds(sample: Sample) -> Reading:
    """By its prompt, which the columns `has_music` and `has_sound` overrule."""
    reading = _read(sentences(sample.prompt or sample.chinese_prompt))
    sounds = reading.sounds
    if sample.has_sound is False:
        sounds = [s for s in sounds if s.forbidden or s.is_musical]
    if sample.has_music is False:
        sounds = [s for s in sounds if s.forbidden or s.kind != MUSIC.name]
    if sample.has_music:
        sounds = _one_of_each([*sounds, Asked(MUSIC.name, MUSIC.classes, "has_music")])
    return replace(reading, sounds=sounds)


def listed_sounds(questions: Sequence[str]) -> Reading:
    """By a checklist's audio items."""
    reading = _read(("sound", question) for question in questions)
    unknown = [q for q in questions if q not in reading.unread and not _read([("sound", q)]).sounds]
    return replace(reading, unknown=unknown)


def _read(found: Iterable[tuple[Section, str]]) -> Reading:
    sounds, unknown, unread = [], [], []
    for section, sentence in found:
        if (
            _OTHER_SCRIPT.search(sentence)
            or len(set(_OTHER_LANGUAGE.findall(sentence.lower()))) > 1
        ):
            unread.append(sentence)
        if section == "music":
            wording = sentence.strip(" .<>")
            sounds.append(Asked(MUSIC.name, MUSIC.classes, wording, bool(_NOTHING.match(sentence))))
        for phrase in phrases(sentence, heard=section in ("sound", "music")):
            denied = phrase.denied or section == "forbidden"
            asked = [Asked(kind.name, kind.classes, phrase.text) for kind in kinds_in(phrase)]
            if denied:  # "no piano" leaves other music free
                asked = [replace(sound, forbidden=True) for sound in asked[:1]]
            sounds += asked
            if not (asked or denied or section == "music") and names_a_sound(phrase):
                unknown.append(phrase.text)
    return Reading(_one_of_each(sounds), list(dict.fromkeys(unknown)), unread)


def _one_of_each(sounds: Iterable[Asked]) -> list[Asked]:
    """A kind that is both asked for and forbidden is asked for: "soft music, no loud music"."""
    kept: dict[str, Asked] = {}
    for sound in sounds:
        earlier = kept.setdefault(sound.kind, sound)
        if earlier.forbidden and not sound.forbidden:
            kept[sound.kind] = sound
        elif earlier.forbidden == sound.forbidden:
            classes = tuple(dict.fromkeys(earlier.classes + sound.classes))
            kept[sound.kind] = replace(earlier, classes=classes)
    return list(kept.values())
