"""Which reference says a line. A wrong name is worse than none, so a doubt gives an empty one."""

import re

from metric_tools.protocols.multiref.dialogue.vocabulary import (
    PLACE,
    REFERENCE,
    SPEECH_CUE,
    any_of,
    pattern,
)

_PERSON_IN = r"(?:the (?:\w+ )?(?:man|woman|person|girl|boy|child|character) (?:in|from|of) )?"
_CLAUSE = r"(?:^|[,:，：]|\b(?:while|as|when|then|but|and|first|finally)\b|然后|接着|随后)\s*"
_NEW_CLAUSE = pattern(_CLAUSE)
_SUBJECT = pattern(rf"{_CLAUSE}{_PERSON_IN}({REFERENCE})(?!\d|['’]s|的)")
_WHO = pattern(rf"({REFERENCE}),? who (?:\w+ly )?$")
_NEXT_TO_VERB = pattern(rf"({REFERENCE}) (?:\w+ly )?$")
_PREPOSITION = any_of(
    f"""{PLACE} into onto inside within against alongside opposite astride atop aboard across
    around past beneath below underneath among amid between before after like for through"""
)
_LINK = rf"(?:{_PREPOSITION}|(?<!\bthe )(?<!\ban )(?<!\ba )(?!morning|evening)[a-z]{{2,}}ing)"
_DETERMINER = r"(?:an?|the|his|her|their|its)"
_OBJECT_FOLLOWS = pattern(
    rf"\b{_LINK} (?:{_DETERMINER} )?$", rf"^{_DETERMINER} .*\b{_LINK} (?:an?|the) (?:\S+ ){{1,2}}$"
)
_MANNER = pattern(r"(?:smil|laugh|grinn|nodd|sigh|frown|cry|shrugg|chuckl|beam|blush|paus)ing ")
_DESCRIBED = pattern(rf"{_PERSON_IN}{REFERENCE} (?:\w+ly )?(?:{_LINK}|next|[a-z]+ed {PLACE})\b")
_MAY_TAKE_AN_OBJECT = pattern(
    rf"{REFERENCE} (?:who )?(?!hears|sees|watches)[a-z]+(?:s|ed) (?:{_DETERMINER} (?:\S+ )?)?$",
    rf"\b[a-z]+ing (?:{_DETERMINER} )?{REFERENCE} and $",
)
_TOGETHER = pattern(rf"(?:^|[,:，：] ?){REFERENCE} ?(?:and|und|et|y|&|和|与|と) ?{REFERENCE}")
_SOMEONE_ELSE = pattern(
    rf"{_CLAUSE}(?:an?|the|his|her|their|someone|they)\b(?![^,]*,\s*$)",
    r"\bwho\b|voice-? ?over|narrat|旁白|画外音",
    r"[,，](?!然后|接着|随后|并|[对向用]|.{1,3}[着地声])[\u4e00-\u9fff]+$",
)
_IN_TAG = pattern(rf"[\s,，]*(?:says |said |asks )?({REFERENCE})(?!\d|['’]s|的| and @)")
_ALIAS = re.compile(
    r"(?<![@A-Za-z\d])([<\[])?(?:sub(?:ject)?|image|img|picture|图片?|主体)[ _]?(\d{1,2})(?!\d)"
    r"(?(1)[>\]])",
    re.IGNORECASE,
)
# A sentence about one reference, and then one that opens with a pronoun.
_CARRIED_ON = re.compile(
    rf"((?:^|(?<=[.!?])) ?({REFERENCE}) [^.!?@\"“”]{{1,300}}[.!?] )(?i:s?he)\b"
)


def with_references(prompt: str) -> str:
    """Other generators' names for a reference, such as "sub1" and "[Image 2]", in our form."""
    named = _ALIAS.sub(r" @Image\2", prompt).replace("  @", " @")
    return _CARRIED_ON.sub(r"\1\2", named)


def speaker_before(lead: str) -> str:
    """From the words that introduce a line."""
    cues = list(SPEECH_CUE.finditer(lead))
    if not cues:
        return _speaker(lead[:-1] if lead.endswith((":", "：")) else lead, "")
    return _speaker(lead[: cues[-1].start()], cues[-1].group())


def speaker_after(tag: str) -> str:
    """From the "says @Image1" that follows a line."""
    named = _IN_TAG.match(tag)
    return named[1] if named else ""


def speaker_named(name: str) -> str:
    """From a label or a field, such as "@Image1 (softly)"."""
    named = re.findall(rf"{REFERENCE}(?:['’]s|的)?", name, re.IGNORECASE)
    return named[0] if len(named) == 1 and named[0][-1].isdigit() else ""


def _speaker(opening: str, verb: str) -> str:
    if _TOGETHER.search(opening):
        return ""
    if who := _WHO.search(opening):
        return who[1]
    if beside := _NEXT_TO_VERB.search(opening):
        before = opening[: beside.start()]
        clause = _NEW_CLAUSE.split(before)[-1]
        is_object = _OBJECT_FOLLOWS.search(clause) or _DESCRIBED.match(clause)
        if _MANNER.fullmatch(clause) or not is_object:
            return "" if _MAY_TAKE_AN_OBJECT.search(before) else beside[1]
        if verb == "say" or verb.endswith("ing"):  # in "looks at @Image2 saying", either may speak
            return ""
    subjects = list(_SUBJECT.finditer(opening))
    if not subjects or _SOMEONE_ELSE.search(opening[subjects[-1].end() :]):
        return ""
    return subjects[-1][1]
