"""Finds the lines that a prompt wants spoken, in English and Chinese prompts."""

import re
from typing import Literal

from metric_tools.protocols.multiref.checklist import SpokenLine

# Characters read on each side of a quotation. With this bound, and with no pattern in _QUOTE
# reading past the next opening mark, the time taken is linear in the prompt's length.
CONTEXT = 300


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


_APOSTROPHE = r"(?<=[a-z])['’](?=[a-z])|(?<=s)['’](?= [a-z])"
_QUOTE = _pattern(
    r"“([^“”]*)”",
    r"""(?!(?<=\d)"\W)["“”＂]([^"“”＂]*)["“”＂]""",  # but not the inches of 6" heels
    r"「([^「」]*)」|『([^『』]*)』|«([^«»]*)»",
    rf"(?<=[,:] )['‘]((?:[^'‘’\n]|{_APOSTROPHE})+)['’](?![a-z])",
    rf"""(?<![a-z\d])['‘](?![\s\d])((?:[^'‘’"“”\n]|{_APOSTROPHE})+)['’](?![a-z])""",
)
_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?;]\s|[。！？；\n]")

_SPEAKS = (
    r"\b(?:said|spoke|sang|told|(?:repl|cr)(?:y|ies|ied|ying)|(?:reads?|reading) (?:aloud|out)"
    r"|(?:say|ask|answer|speak|tell|shout|yell|whisper|murmur|mutter|exclaim|sing|call|respond|add"
    r"|greet|scream|explain|remark|repeat|chant|cheer|warn|insist|plead|sigh|gasp|laugh|utter|roar"
    r"|growl|comment|retort|stammer|blurt|demand)(?:s|ed|ing)?"
    r"|(?:announc|narrat|continu|declar|mumbl|recit|chuckl)(?:e|es|ed|ing)"
    r"|voice-? ?over|narration|dialogue)\b"
    r"|(?<![小传傳据據听聽])[说說](?!明)|[问問](?!题|題)|答(?!案)|[喊唱吼讲講]|[念读讀](?:道|出)"
    r"|(?<![街轨跑隧通频知味])道(?=[\s:：,，]*$)|[大尖]叫|低语|嘀咕|感叹|回应|招呼|告诉|旁白|台词|画外音"
)
_SPEECH_CUE = _pattern(_SPEAKS)
_SPEECH_TAG = _pattern(  # right after the quotation: "Go," the old man says
    rf"^[\s,，—-]*(?:(?!(?:and|while|as|then)\b)[@a-z\d'’-]+\s+){{0,4}}(?:{_SPEAKS})",
    rf"^[\s,，]*(?!的)[@\w]{{0,12}}?(?:{_SPEAKS})",
)

_TEXT = (
    r"(?:sign|signboard|banner|poster|billboard|logo|caption|subtitle|title|text|headline|slogan"
    r"|label|note|card|screen|display|board|placard|plaque|sticker|message|notification|overlay"
    r"|lettering|graffiti|tag|badge|shirt|hoodie|cap|mug|book|menu)s?"
)
_PLACE = r"(?:in|on|at|by|to|of|with|from|near|beside|behind|above|over|under|outside|towards?)"
_WRITTEN = r"(?:written|printed|engraved|painted|inscribed|emblazoned|embroidered|displayed)"
_WHERE = rf"(?: {_PLACE}(?: (?!and\b|then\b)[@\w'’-]+){{1,4}})?"
_ADJECTIVES = rf"(?:(?!(?:{_PLACE}|into|and|an?|the|his|her) )[\w-]+ ){{0,3}}"
_NOT_SPEECH = _pattern(  # each is the end of the words before the quotation
    rf"\b{_TEXT}{_WHERE}(?:,? (?:that|which) sa(?:ys?|id)| saying)[\s,:]*$",
    rf"(?:^|[,:] |\b(?:while|as|where) )(?:(?:an?|the|his|her|its) )?{_ADJECTIVES}{_TEXT}{_WHERE}"
    r" (?:says?|said|announces|declares|asks|warns)[\s,:]*$",
    rf"(?:^|[,:] |\b(?:an?|the|on-?screen) ){_ADJECTIVES}{_TEXT}{_WHERE}"
    r"(?: appears?| fades? in| pops? up):?\s*$",
    rf"^(?:an? |the )?{_ADJECTIVES}{_TEXT}{_WHERE} ?:$|(?<!at the )(?<!to the )\b{_TEXT}$",
    r"\b(?:the|in|into|at|of|from|to|like)$",
    r"(?<!while )\b(?:reads?|reading|writes?|writing|types?|typing|displays?|displaying|shows"
    r"|showing|flashes|spell(?:s|ing)(?: out)?)(?: the words?)?[\s,:]*$",
    rf"\b{_WRITTEN}{_WHERE}[,:]?$",
    r"\b(?:(?:en)?titled|named|(?<!he )(?<!\d )called|labell?ed|marked|song|film|movie|novel)\s*$",
    r"^(?:\w+ )?(?:style|genre|mood|music|bgm|sfx|sounds?|effects?|camera|lighting|setting) ?:$",
    r"(?:[写寫印标標刻绣贴][着著有下道了]|显示|顯示|字幕|标题|標題|标语|文字|大字|字样|招牌|名为|名為|名叫"
    r"|叫做|歌曲|音效|音乐|风格)(?:[着出为是]|出现|浮现)?[\s,，:：]*$",
)
_READS_TO_BE_HEARD = _pattern(r"(?:@\w+|\bs?he) reads[,:]\s*$")
_SEEN_NOT_HEARD = _pattern(rf"^ (?:(?:is|are) {_WRITTEN}|appears|flashes)\b", "^的?(?:字样|字幕)")
_NAMES_A_THING = _pattern(rf" ?(?!(?:{_PLACE}|and|then|as|while|before|after|\w+ly)\b)[a-z]|的")
_AFTER_ARTICLE = _pattern(rf"\b(?:an?|the|his|her|their) {_ADJECTIVES}$")
_GOES_ON = _pattern(r"[\s,，、]*+(?:and|then|and then|followed by|和|然后|接着)?[\s,，]*")

_REFERENCE = r"@(?:Image|Video) ?\d+"
_PERSON_IN = r"(?:the (?:\w+ )?(?:man|woman|person|girl|boy|child|character) (?:in|from|of) )?"
_CLAUSE = r"(?:^|[,:，：]|\b(?:while|as|when|then|but|and|first|finally)\b|然后|接着|随后)\s*"
_SUBJECT = _pattern(rf"{_CLAUSE}{_PERSON_IN}({_REFERENCE})(?!\d|['’]s|的)")
_NEXT_TO_VERB = _pattern(
    rf"({_REFERENCE}),? who (?:\w+ly )?$",
    rf"\b(?!{_PLACE} |[a-z]+ing )[a-z]+ ({_REFERENCE}) (?:\w+ly )?$",
)
_SAYS = _pattern(rf"(?:^|[,:] |\b(?!{_PLACE} )\w+ )({_REFERENCE}) says,$")
_TOGETHER = _pattern(rf"(?:^|[,:，：] ?){_REFERENCE} ?(?:and|和|与) ?{_REFERENCE}")
_SOMEONE_ELSE = _pattern(
    rf"{_CLAUSE}(?:an?|the|his|her|their|someone|they)\b(?![^,]*,\s*$)",
    r"\bwho\b|voice-? ?over|narrat|旁白|画外音",
    r"[,，](?!然后|接着|随后|并|[对向用]|.{1,3}[着地声])[\u4e00-\u9fff]+$",
)


def has_quotation(prompt: str) -> bool:
    """Whether anything at all is quoted; without that, no judge could find a line."""
    return bool(_QUOTE.search(prompt) or re.search(r"(?<!\w)['‘]\d[^'‘’\n]*['’](?!\w)", prompt))


def spoken_lines(prompt: str) -> list[SpokenLine]:
    """The quotations that are speech, in order.

    A quotation introduced as writing (a sign, a title) is left out. So is one that has neither a
    verb of speaking in its sentence, nor a colon before it, nor the punctuation of a sentence.
    """
    quotes = [quote for quote in _QUOTE.finditer(prompt) if re.search(r"\w", quote.group())]
    lines = []
    speaker: str | None = None  # of the quotation before; None if that was not speech
    for n, quote in enumerate(quotes):
        text = "".join(filter(None, quote.groups())).strip()
        before = prompt[quotes[n - 1].end() if n else 0 : quote.start()][-CONTEXT:]
        after = prompt[quote.end() : quotes[n + 1].start() if n + 1 < len(quotes) else None]
        lead = _open_sentence(before)
        tail = _SENTENCE_END.split(after[:CONTEXT])[0]
        tag = _speech_tag(text, tail, leads_on=n + 1 < len(quotes) and tail == after)
        goes_on = n > 0 and not tag and _GOES_ON.fullmatch(before)  # says "Yes" and "No"
        if not goes_on:
            speaker = _speaker_if_spoken(lead, text, tail, tag)
        if speaker is not None:
            lines.append(SpokenLine(speaker=speaker, text=text, language=_language(text)))
    return lines


def _open_sentence(before: str) -> str:
    """The start of the sentence that a quotation stands in, even if that is on the line above."""
    return " ".join(_SENTENCE_END.split(before.rstrip() + " ")[-1].split())


def _speech_tag(text: str, tail: str, *, leads_on: bool) -> str:
    """The "she says" after a quotation, unless it introduces the next one instead."""
    tag = _SPEECH_TAG.match(tail)
    if not tag or (leads_on and not text.endswith((",", "，", "?", "？", "!", "！"))):
        return ""
    return tail


def _speaker_if_spoken(lead: str, text: str, tail: str, tag: str) -> str | None:
    """None for a quotation that is not speech; empty for a line that no reference clearly says."""
    if says := _SAYS.search(lead):  # the protocol's own form, whatever stands before it
        return "" if _TOGETHER.search(lead) else says.group(1)
    if _NOT_SPEECH.search(lead) and not _READS_TO_BE_HEARD.search(lead):
        return None
    if _SEEN_NOT_HEARD.match(tail) or _NOT_SPEECH.search(tag.strip(" ,.")):
        return None
    cues = list(_SPEECH_CUE.finditer(lead))
    since_cue = lead[cues[-1].end() :] if cues else lead
    as_noun = _AFTER_ARTICLE.search(since_cue + " ")
    if _NAMES_A_THING.match(tail) and (as_noun or (tail[0] == "的" and since_cue)):
        return None
    if cues:
        return _speaker(lead[: cues[-1].start()])
    if lead.endswith((":", "：")) or _READS_TO_BE_HEARD.search(lead):
        return _speaker(lead[:-1])
    if tag and not as_noun:
        named = re.match(rf"[\s,，]*(?:says |said |asks )?({_REFERENCE})", tag, re.IGNORECASE)
        return named.group(1) if named else ""
    punctuated = text.endswith(tuple(".!?…。！？")) or lead.endswith((",", "，"))
    return _speaker(lead) if punctuated and not as_noun else None


def _speaker(opening: str) -> str:
    """The reference that speaks, if the words before the verb leave no doubt about it."""
    if _TOGETHER.search(opening):
        return ""
    if beside := _NEXT_TO_VERB.search(opening):
        return beside.group(1) or beside.group(2)
    subjects = list(_SUBJECT.finditer(opening))
    if not subjects or _SOMEONE_ELSE.search(opening[subjects[-1].end() :]):
        return ""
    return subjects[-1].group(1)


def _language(text: str) -> Literal["en", "zh", "unknown"]:
    if re.search(r"[\u0370-\u1dff\u3040-\u30ff\uac00-\ud7af]", text):  # other scripts
        return "unknown"
    return "zh" if re.search(r"[\u4e00-\u9fff]", text) else "en"
