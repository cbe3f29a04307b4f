"""Tells the quotations that are speech from signs, titles, noises and turns of phrase."""

import re
from dataclasses import replace

from metric_tools.protocols.multiref.dialogue import labels, vocabulary
from metric_tools.protocols.multiref.dialogue.found import Found, open_sentence, rest_of_sentence
from metric_tools.protocols.multiref.dialogue.speakers import speaker_after, speaker_before
from metric_tools.protocols.multiref.dialogue.vocabulary import (
    PERSON,
    PLACE,
    REFERENCE,
    SAYS,
    SPEAKS,
    SPEECH_CUE,
    TEXT,
    any_of,
    pattern,
)

_APOSTROPHE = r"(?<=[a-zà-ÿ])['’](?=[a-zà-ÿ])|(?:(?<=s)|(?<=\w\win))['’](?= [a-z])"
QUOTE = pattern(
    r'„([^„“”"]*)[“”"]|‚([^‚‘’\n]*)[‘’]',
    r"“([^“”]*)”",
    r"""(?!(?<=\d)"\W)["“”＂]([^"“”＂]*)["“”＂]""",  # but not the inches of 6" heels
    r"「([^「」]*)」|『([^『』]*)』|«([^«»]*)»|»(?!\s)([^«»]*)«|‹([^‹›]*)›|›(?!\s)([^‹›]*)‹",
    rf"(?<=[,:] )['‘]((?:[^'‘’\n]|{_APOSTROPHE})+)['’](?![a-z])",
    rf"""(?<![a-z\d])['‘](?![\s\d])((?:[^'‘’"“”\n]|{_APOSTROPHE})+)['’](?![a-z])""",
    r'(?<!\$)[{｛](?![^\W_]++_)([^{}｛｝|"“\n]*)[}｝]',  # but not {a_variable} or {this|that}
)
_SPEECH_TAG = pattern(  # right after the quotation: "Go," the old man says
    rf"^[\s,，—-]*(?:(?!(?:and|while|as|then)\b)[@a-z\d'’-]+\s+){{0,4}}(?:{SPEAKS})",
    rf"^[\s,，]*(?!的)[@\w]{{0,12}}?(?:{SPEAKS})",
    rf"^이?라고 (?:\w+ ){{0,2}}(?:{SPEAKS})",
)
_SAID_OUTRIGHT = pattern(rf"(?:{SAYS})(?: \w+ly| {PLACE}(?: [@\w]+){{1,3}})?[\s,:，：]*$")
_PROTOCOLS_FORM = pattern(rf"(?:^|[,:] |\b(?!{PLACE} )\w+ ){REFERENCE} says,$")
_TEXT_ABROAD = any_of(
    """\\w*schild aufschrift schriftzug plakat panneau pancarte enseigne écriteau cartel letrero
    rótulo cartello insegna scritta placa letreiro надпись табличк[аеи] вывеск[аеи]"""
)
_WRITTEN = r"(?:written|printed|engraved|painted|inscribed|emblazoned|embroidered|displayed)"
_WHERE = rf"(?: {PLACE}(?: (?!and\b|then\b)[@\w'’-]+){{1,4}})?"
_ADJECTIVES = rf"(?:(?!(?:{PLACE}|into|and|an?|the|his|her) )[\w-]+ ){{0,3}}"
_NOT_SPEECH = pattern(  # each is the end of the words before the quotation
    rf"\b{TEXT}{_WHERE}(?:,? (?:that|which) sa(?:ys?|id)| saying)[\s,:]*$",
    rf"(?:^|[,:] |\b(?:while|as|where) )(?:(?:an?|the|his|her|its) )?{_ADJECTIVES}{TEXT}{_WHERE}"
    r" (?:says?|said|announces|declares|asks|warns)[\s,:]*$",
    rf"(?:^|[,:] |\b(?:an?|the|on-?screen) ){_ADJECTIVES}{TEXT}{_WHERE}"
    r"(?: appears?| fades? in| pops? up):?\s*$",
    rf"^(?:an? |the )?{_ADJECTIVES}{TEXT}{_WHERE} ?:$|(?<!at the )(?<!to the )\b{TEXT}$",
    r"\b(?:the|in|into|at|of|from|to|like)$",
    r"(?<!while )\b(?:reads?|reading|writes?|writing|types?|typing|displays?|displaying|shows"
    r"|showing|flashes|spell(?:s|ing)(?: out)?)(?: the words?)?[\s,:]*$",
    rf"\b{_WRITTEN}{_WHERE}[,:]?$",
    r"\b(?:(?:en)?titled|named|(?<!he )(?<!\d )called|labell?ed|marked|song|film|movie|novel)\s*$",
    rf"\b{_TEXT_ABROAD}(?: (?!(?:und|et|y|e|и)\b)[\w'’]+){{0,4}} ?:?$",
    r"(?:[写寫印标標刻绣贴][着著有下道了]|显示|顯示|字幕|标题|標題|标语|文字|大字|字样|招牌|名为|名為|名叫"
    r"|叫做|歌曲|音效|音乐|风格)(?:[着出为是]|出现|浮现)?[\s,，:：]*$",
)
_READS_TO_BE_HEARD = pattern(r"(?:@\w+|\bs?he) reads[,:]\s*$")
_SPOKEN_TEXT = pattern(r"\b(?:spoken|speech|dialogue|voice-?over|narration|tts|sync) text ?:$")
_NOT_SAID = pattern(  # each is the start of the words after the quotation
    rf"^ (?:(?:is|are) {_WRITTEN}|appears|flashes|sound effects?|noises?)\b",
    r"^的?(?:字样|字幕)|^と書|^という(?:文字|看板|音)|^이?라고 (?:적|쓰)",
)
_NAMES_A_THING = pattern(rf" ?(?!(?:{PLACE}|and|then|as|while|before|after|\w+ly)\b)[a-z]|的")
_AFTER_ARTICLE = pattern(rf"\b(?:an?|the|his|her|their) {_ADJECTIVES}$")
_GOES_ON = pattern(r"[\s,，、]*+(?:and|then|and then|followed by|和|然后|接着)?[\s,，]*")
_AFTER_ADJECTIVES = pattern(
    rf"\b(?:an?|the) (?:[\w-]+ )?(?:[\w-]+, ){{1,3}}(?:and )?{_ADJECTIVES}$"
)
_WRITING = pattern(
    rf"\b(?:{TEXT}|neon|words?|paint|ink|chalk|font|marked|stamped|carved|scrawled)\b"
)
_OF_A_THING = pattern(r"^(?!.*\b(?:his|her)\b).*\b(?:an?|the|it)\b")
_NAME = re.compile(r"^(?!(?:An?|The|In|On|At)\b)[A-Z]\w+ \w+s\b| [A-Z][a-z]")


def has_quotation(text: str) -> bool:
    quoted = any(quote.group()[0] not in "{｛" for quote in QUOTE.finditer(text))
    return quoted or bool(re.search(r"(?<!\w)['‘]\d[^'‘’\n]*['’](?!\w)", text))


def introduces_writing(lead: str) -> bool:
    is_heard = _READS_TO_BE_HEARD.search(lead) or _SPOKEN_TEXT.search(lead)
    return bool(_NOT_SPEECH.search(lead)) and not is_heard


def quoted_lines(prose: str) -> list[Found]:
    """A quotation needs a sign that it is speech: a verb of speaking in its sentence, a speaker
    and a colon before it, or the punctuation of a sentence."""
    quotes = [quote for quote in QUOTE.finditer(prose) if re.search(r"\w", quote.group())]
    starts = [0, *(quote.end() for quote in quotes)]
    ends = [*(quote.start() for quote in quotes[1:]), len(prose)]
    leads = [open_sentence(prose, n, q.start()) for n, q in zip(starts, quotes, strict=False)]
    keys = [_key(lead) for lead in leads]
    among_settings = any(key and labels.kind_of(key) == "setting" for key in keys)
    lines = []
    speaker: str | None = None  # of the quotation before; None if that was not speech
    for quote, start, end, lead, key in zip(quotes, starts, ends, leads, keys, strict=False):
        text = "".join(filter(None, quote.groups())).strip()
        tail = rest_of_sentence(prose, quote.end(), end)
        tag = _speech_tag(text, tail, leads_on=end < len(prose) and quote.end() + len(tail) == end)
        if key and not (tag and text.endswith(",")):
            spoken = labels.is_spoken(key, text, among_settings=among_settings)
            speaker = speaker_before(lead) if spoken and not introduces_writing(lead) else None
            if not spoken and labels.kind_of(key) in ("setting", "track"):
                lines += _inside(quote)
        elif not start or tag or not _GOES_ON.fullmatch(prose, start, quote.start()):
            speaker = _speaker_if_spoken(lead, text, tail, tag)  # else: says "Yes" and "No"
        in_braces = quote.group()[0] in "{｛"
        if in_braces and not (
            SPEECH_CUE.search(lead) or key or tag or vocabulary.is_sentence(text)
        ):
            speaker = None
        if speaker is not None:
            lines.append(Found(*quote.span(), text, speaker, quoted=not in_braces))
    return lines


def _key(lead: str) -> str:
    """The key in `Key: "value"`, but not the end of "she says, facing camera:" or "it glows:"."""
    key = labels.label_of(lead)
    in_a_sentence = SPEECH_CUE.search(lead) or (" " in key and PERSON.search(lead))
    if not key or (in_a_sentence and key[0].islower() and not lead.startswith(key)):
        return ""
    kind = labels.kind_of(key)
    if kind in ("person", "unknown") and SPEECH_CUE.search(lead):
        return ""
    return "" if kind == "unknown" and re.search(r" [a-z]", key.partition("(")[0]) else key


def _inside(quote: re.Match[str]) -> list[Found]:
    """The lines in a quoted description: Action: "She says, 'Hello.'" """
    at = quote.start() + 1
    inner = quoted_lines(quote.group()[1:-1])
    return [replace(line, start=at + line.start, end=at + line.end) for line in inner]


def _speech_tag(text: str, tail: str, *, leads_on: bool) -> str:
    """The "she says" after a quotation, unless it introduces the next one instead."""
    tag = _SPEECH_TAG.match(tail)
    if tag and leads_on and not tail.startswith("と"):
        new_sentence = re.match(r" (?:An?|The|He|She|They)\b", tail)
        return tail if text.endswith(tuple(",，?？!！")) and not new_sentence else ""
    return tail if tag else ""


def _speaker_if_spoken(lead: str, text: str, tail: str, tag: str) -> str | None:
    """None for a quotation that is not speech; empty for a line that no reference clearly says."""
    if _PROTOCOLS_FORM.search(lead):  # whatever stands before it
        return speaker_before(lead)
    if introduces_writing(lead) or _NOT_SAID.match(tail) or _NOT_SPEECH.search(tag.strip(" ,.")):
        return None
    said = _SAID_OUTRIGHT.search(lead or tag.rstrip("."))
    if vocabulary.is_noise(text) and not said:
        return None
    cues = list(SPEECH_CUE.finditer(lead))
    since_cue = (lead[cues[-1].end() :] if cues else lead) + " "
    as_noun = _AFTER_ARTICLE.search(since_cue) or _ends_a_noun_phrase(since_cue, text, tail)
    if _NAMES_A_THING.match(tail) and (as_noun or (tail[0] == "的" and since_cue.strip())):
        return None
    if cues or _READS_TO_BE_HEARD.search(lead):
        return speaker_before(lead)
    if lead.endswith((":", "：")):
        return None if _has_no_speaker(lead, text) else speaker_before(lead)
    if tag and not as_noun:
        return speaker_after(tag) or (speaker_before(lead) if tag.startswith("と") else "")
    punctuated = vocabulary.is_sentence(text) or lead.endswith((",", "，"))
    if not punctuated or as_noun or _has_no_speaker(lead, text):
        return None
    return speaker_before(lead)


def _ends_a_noun_phrase(before: str, text: str, tail: str) -> bool:
    """As in: a loud, sharp "Clang!", or: a warm, "lived-in" look."""
    if not _AFTER_ADJECTIVES.search(before) or vocabulary.is_personal(text):
        return False
    if before.endswith(", "):
        return text[-1].isalnum() and bool(_NAMES_A_THING.match(tail))
    return len(text.split()) <= 2 and not PERSON.search(before.rpartition(",")[2])


def _has_no_speaker(lead: str, text: str) -> bool:
    """An English sentence with nobody in it introduces a noise, an aside or a piece of writing."""
    name = _NAME.search(lead)
    if not lead.isascii() or PERSON.search(lead) or (name and not _WRITING.search(name.group())):
        return False
    clause = lead[:-1].rpartition(",")[2]
    if _WRITING.search(clause) and not re.search(r"\b(?:his|her)\b", lead):
        return lead.endswith((":", ","))
    if not _OF_A_THING.search(lead) or vocabulary.is_personal(text):
        return False
    if not vocabulary.is_sentence(text):
        is_title = " " in text and not re.search(r"(?:^| )[a-z]", text)
        return is_title or text.isupper() or (text.islower() and text[-1].isalnum())
    return text.endswith("!") and text.isascii() and len(set(text.lower().split())) == 1
