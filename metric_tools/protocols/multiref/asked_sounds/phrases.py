"""Cuts a sentence into phrases of one sound each, and says which are heard and which denied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from metric_tools.protocols.multiref.asked_sounds.vocabulary import Role, Term, terms_in, words_of

_LAYERED = r"""(?:punctuated|underscored|underpinned|followed|broken|replaced|joined|complemented)
    (?:\ only)?\ by | (?:mixed|mixing|blended|blending|mingled|mingling|combined|layered|along)
    \ (?:with|over) | set\ (?:to|against) | giv(?:es|ing)\ way\ to"""
_JOINT = re.compile(
    rf"""((?: (?:[,;:()<>\[\]—–|+] | \ -\ ) \s* | (?<![\w-]) (?: {_LAYERED} | accompanied\ by
        | and | n?or | but | except | as | while | when | where | then | before | until | amidst?
        | including | over | with | (?=without\b) ) (?![\w-]) \s* )+)""",
    re.I | re.X,
)
_RESUMES = re.compile(_LAYERED, re.I | re.X)
_ACCOMPANIES = re.compile(r"accompanied|punctuated|underscored|set to", re.I)
_OF_THE_EAR = re.compile(
    "faint|distant|sharp|rhythmic|metallic|resonant|dull|low|deep|piercing|hoarse|thunderous|hollow"
)
_LEAVES = re.compile(r"\b(?:as|while|when|where|until)\b", re.I)
# What follows says what the sound is for, or goes back to the picture.
_COMMENT = re.compile(
    r"""(?:all\ |which\ )?(?:creat|enhanc|amplif|emphasi|evok|add|mak|highlight|heighten|captur
        |convey|suggest|build|complet|contrast|giv|render|reinforc|immers|underscor)
        \w*(?:ing|ed|s)\b
        | (?:he|she|they|it|the\ camera|the\ scene)\b""",
    re.I | re.X,
)
_OF_A_LIST = re.compile(
    r"sounds?|soundscape|audio|auditory|hear[sd]?|noises?|ambi[ae]nce|sfx|foley"
)  # cues that reach past their phrase
_KNOWN = re.compile(r"\b(?:to|at|by|towards?) the (?:sound|noise)$")  # one that was named before
_DESCRIBES = re.compile(
    r"""\w+(?:ic|ical|ional|ural|ial|real|ous|ful|ive|less|ant|ent|ed|[^aeo]y|ing|ile|ble|ish)
        | soft | low | deep | high | faint | sharp | gentle | subtle | light | quiet | loud | crisp
        | clear | warm | tense | slow | fast | quick | dull | harsh | wet | dark | eerie | serene
        | rich | sparse | somber | single | sudden | upbeat | smooth | bright | short | brief | calm
        | raw | hollow | delicate | shrill | final | minimal | profound | grand | distinct""",
    re.X,
)
_ARTICLE = re.compile(r"(?:the|an?|his|her|its|their)\b", re.I)
_DENIAL = re.compile(
    r"""\b(?:no|without|never|avoid\w*|zero|neither
        | (?:free|devoid|absence|lack|instead)\ (?:of|from)
        | not(?!\ only|\ just)) \b(?!\ longer|\ one|\ stop|\ pause|\ ceas)
        | n['’]t\b(?!\ stop|\ help)""",
    re.I | re.X,
)
_DENIED_AFTER = re.compile(r"-free\b|\b(?:absent|is\ not\ heard|omitted)\b", re.I)
_DENIAL_REACH = 4  # words
_NOISY: tuple[Role, ...] = ("noises", "events")


@dataclass(frozen=True)
class Phrase:
    text: str
    joint: str = ""  # the words and marks before it
    heard: bool = False  # it stands where the prompt describes sound
    denied: bool = False

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def terms(self) -> list[Term]:
        return terms_in(self.words)

    def has(self, *roles: Role) -> bool:
        return any(term.role in roles for term in self.terms)

    @property
    def only_describes(self) -> bool:
        return all(_DESCRIBES.fullmatch(word) or word in ("a", "an", "all") for word in self.words)

    @property
    def cues(self) -> list[str]:
        return [self.words[term.start] for term in self.terms if term.role == "cue"]


def phrases(sentence: str, *, heard: bool) -> Iterator[Phrase]:
    """`heard` says that the sentence stands under a label for sound."""
    found, was_heard = _joined(sentence), heard
    for place, phrase in enumerate(found):
        if _LEAVES.search(phrase.joint) or (place and _COMMENT.match(phrase.text)):
            heard = False
        heard |= was_heard and bool(_RESUMES.search(phrase.joint))
        heard |= any(map(_OF_A_LIST.fullmatch, phrase.cues)) and not _KNOWN.search(phrase.text)
        was_heard |= heard or phrase.has("names", "noises")
        is_heard = heard or phrase.has("cue") or _is_worded_as_heard(phrase)
        is_heard |= _is_heard_with_the_next(found[place + 1 :])
        yield replace(phrase, heard=is_heard, denied=_is_denied(found, place))


def _joined(sentence: str) -> list[Phrase]:
    pieces = ["", *_JOINT.split(sentence)]
    found: list[Phrase] = []
    for joint, text in zip(pieces[::2], pieces[1::2], strict=True):
        phrase = Phrase(text.strip(" .!?*-"), joint)
        if found and _goes_on(found[-1], phrase):
            last = found.pop()
            phrase = Phrase(
                f"{last.text}{' ' * joint[0].isalpha()}{joint}{phrase.text}", last.joint
            )
        if phrase.words:
            found.append(phrase)
    return found


def _goes_on(first: Phrase, second: Phrase) -> bool:
    """As in "a deep, steady hum", "the hum and clatter of a train" or "logs hiss and spit"."""
    if second.joint.strip() in ("over", "with") and not _DENIAL.match(second.text):
        return not (first.has("names", "noises") and second.has("names", "noises"))
    if not second.words or second.joint.strip(", ") not in ("", "and"):
        return False
    if _ARTICLE.match(second.text) or _DENIAL.match(second.text):
        return False
    if "and" in second.joint and first.has("sources") and _lacks_its_subject(second):
        ends_with_a_noise = any(t.end == len(first.words) for t in first.terms if t.role in _NOISY)
        return ends_with_a_noise or not first.has(*_NOISY, "names", "cue")
    last = next((term for term in first.terms if term.end == len(first.words)), None)
    if last is None or (last.role == "cue" and not _OF_A_LIST.fullmatch(first.words[-1])):
        has_sound = any(term.role != "cue" for term in first.terms[-1:])
        is_adjective = bool(_DESCRIBES.fullmatch(first.words[-1]))
        return is_adjective and not (has_sound and first.words[-1].endswith(("ing", "ly")))
    if last.role not in _NOISY or first.has("sources"):
        return False
    is_adjective = first.words[-1].endswith("ing") and bool(_ARTICLE.match(first.text))
    return ("of" in second.words or is_adjective) and "of" not in first.words


def _lacks_its_subject(phrase: Phrase) -> bool:
    acts = [term.start for term in phrase.terms if term.role in _NOISY]
    return acts[:1] == [0] and not any(t.role == "sources" and t.start < 3 for t in phrase.terms)


def _is_worded_as_heard(phrase: Phrase) -> bool:
    """As in "a faint click", or "accompanied by strings"."""
    events = [term for term in phrase.terms if term.role == "events"]
    if _ACCOMPANIES.search(phrase.joint):
        return bool(events) or any(term.kind and term.kind.musical for term in phrase.terms)
    return any(
        term.start and _OF_THE_EAR.fullmatch(phrase.words[term.start - 1]) for term in events
    )


def _is_heard_with_the_next(rest: list[Phrase]) -> bool:
    """As in "rain and traffic are heard"."""
    return bool(rest) and rest[0].joint.strip() == "and" and "heard" in rest[0].cues


def _is_denied(found: list[Phrase], place: int) -> bool:
    phrase = found[place]
    if _DENIED_AFTER.search(phrase.text):
        return True
    if denial := _DENIAL.search(phrase.text):
        before = len(words_of(phrase.text[: denial.end()]))
        return any(0 <= term.start - before < _DENIAL_REACH for term in phrase.terms)
    # It reaches along a list that ends with "or", as in "no music, sirens or bells".
    first = last = place
    while first and not _DENIAL.search(found[first].text) and _is_listed(found[first]):
        first -= 1
    while "or" not in found[last].joint and last + 1 < len(found) and _is_listed(found[last + 1]):
        last += 1
    return first < place and bool(_DENIAL.search(found[first].text)) and "or" in found[last].joint


def _is_listed(phrase: Phrase) -> bool:
    is_short = len(phrase.words) <= _DENIAL_REACH and phrase.words[0] not in ("only", "just")
    return phrase.joint.strip(", ") in ("", "or", "nor") and is_short
