"""The kinds of sound in kinds.toml, and the other words by which a prompt speaks of sound."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

# `names`, `sources`, `noises` and `events` are as in kinds.toml. A `cue` says that sound is meant.
Role = Literal["names", "sources", "noises", "events", "cue", "speech", "unheard", "idiom"]

_WITHOUT_A_KIND: dict[Role, str] = {
    "cue": """sound soundscape audio audible audibly auditory hear heard noise ambience ambiance sfx
        foley room-tone echo reverberate resound loud loudly deafening high-pitched low-pitched
        noisy noisily earsplitting ear-splitting ear-piercing racket cacophony earshot
        shrill muffled rings-out ring-out lets-out let-out letting-out""",
    "noises": "blare whine sputter splutter chug putter rasp clamor clamour din twang zap",
    "speech": """spokenline voice voiceover voice-over narrator narration narrate speech speak
        spoken dialogue say said talk word accent reply ask exclaim mutter mumble monologue""",
    "unheard": "silently soundlessly noiselessly inaudible inaudibly mime unheard",
    "idiom": """music-video sheet-music music-store music-shop music-room music-studio music-stand
        music-festival music-teacher musical-instrument musical-notes sound-asleep safe-and-sound
        sound-system sound-booth sound-engineer sound-stage audio-equipment digital-noise
        film-noise visual-noise sensor-noise grain-and-noise crackle-with crackles-with
        crackling-with crackling-energy buzzing-with buzzes-with hums-with humming-with buzz-cut
        roaring-twenties laugh-line hearing-aid echoing-the echoes-the squeaky-clean loud-shirt
        loud-color wave-of waves-of sea-of stream-of shower-of storm-of burst-of splash-of-color
        fire-escape fire-truck fire-engine fire-station rain-boot rain-jacket train-station
        heart-of hot-dog teddy-bear tracking tracks watching heart-monitor wind-up""",
}


@dataclass(frozen=True)
class Kind:
    name: str
    classes: tuple[str, ...]
    acts: frozenset[str]
    texture: bool
    noisy: bool
    musical: bool


class Term(NamedTuple):
    start: int  # among a phrase's words
    end: int
    role: Role
    kind: Kind | None


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"['’]s\b", "", text.lower()))


def terms_in(words: Sequence[str]) -> list[Term]:
    """From left to right, the longest first."""
    found, start = [], 0
    while start < len(words):
        ends = range(min(len(words), start + _LONGEST), start, -1)
        end = next((end for end in ends if tuple(words[start:end]) in _TERMS), start + 1)
        if entry := _TERMS.get(tuple(words[start:end])):
            found.append(Term(start, end, *entry))
        start = end
    return [term for term in found if term.role != "idiom"]


def _inflected(word: str) -> Iterator[str]:
    stem = word.removesuffix("e")
    if re.search(r"(?:^|[^aeiou])[aeiou][bdgmnprtv]$", word):
        yield from (f"{word}{word[-1]}ing", f"{word}{word[-1]}ed")
        if len(re.findall("[aeiou]+", word)) == 1:  # "taping" is not of "tap"
            yield f"{word}s"
            return
    if re.search("[^aeiou]y$", word):
        yield from (f"{word[:-1]}ies", f"{word[:-1]}ied")
    yield from (
        f"{word}es" if word.endswith(("s", "sh", "ch", "z", "o")) else f"{word}s",
        f"{word}s",
    )
    yield from (f"{stem}ing", f"{stem}ed")


def _kind(name: str, entry: dict[str, Any]) -> Kind:
    acts = frozenset(form for a in entry.get("acts", "").split() for form in (a, *_inflected(a)))
    classes = tuple(entry["classes"].split("|"))
    traits = (entry.get(trait, False) for trait in ("texture", "noisy", "musical"))
    return Kind(name, classes, acts, *traits)


def _index(
    lists: Iterable[tuple[str, Role, Kind | None]],
) -> dict[tuple[str, ...], tuple[Role, Kind | None]]:
    """A term as it is listed comes before another's inflection: "crowing" is not of "crow"."""
    listed = {
        tuple(t.split("-")): (role, kind) for terms, role, kind in lists for t in terms.split()
    }
    inflected = {
        (*term[:-1], form): (role, kind)
        for term, (role, kind) in listed.items()
        for form in _inflected(term[-1])
        if role != "sources" or form.endswith("s") or term[-1] in _SOURCES_THAT_ARE_VERBS
    }
    return inflected | listed


_SOURCES_THAT_ARE_VERBS = {"rain", "drizzle", "hammer", "drill", "saw", "drum"}
_ROLES: tuple[Role, ...] = ("names", "sources", "noises", "events")
_ENTRIES = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text(encoding="utf-8"))
KINDS = {name: _kind(name, entry) for name, entry in _ENTRIES.items()}
MUSIC, SINGING = KINDS["music"], KINDS["singing"]
_TERMS = _index(
    [
        (entry.get(role, ""), role, KINDS[name])
        for name, entry in _ENTRIES.items()
        for role in _ROLES
    ]
    + [(terms, role, None) for role, terms in _WITHOUT_A_KIND.items()]
)
_LONGEST = max(map(len, _TERMS))
