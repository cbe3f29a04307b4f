"""Finds the lines that a prompt wants spoken."""

import re

from metric_tools.checklist import SpokenLine

_QUOTE = re.compile(r'["“”]([^"“”]+)["“”]|「([^「」]+)」|『([^『』]+)』')
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[。！？；\n]")
_SUBJECT = re.compile(r"@(?:Image|Video)\s?\d+", re.IGNORECASE)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_SPEAKING = (
    r"\b(?:say(?:s|ing)?|said|spoke|sang|told|repl(?:y|ies|ied|ying)|cr(?:y|ies|ied|ying)"
    r"|(?:ask|answer|speak|tell|shout|yell|whisper|murmur|mutter|exclaim|sing|call|respond|add"
    r"|greet|scream)(?:s|ed|ing)?|(?:announc|narrat|continu|declar)(?:e|es|ed|ing)"
    r"|voice-?over|dialogue)\b|说|问|喊|答|唱|道[:：]|旁白|台词"
)
_WRITING = (
    r"\b(?:signs?|banners?|posters?|billboards?|logos?|captions?|titles?|text|headline|slogan)"
    r"(?:\s+(?:that|which))?(?:\s+say(?:s|ing))?[\s,:]*$"
    r"|\b(?:reads|reading|written|printed|titled|named|called|labell?ed|inscribed|emblazoned"
    r"|spell(?:s|ing))[\s,:]*$|(?:写着|印着|标着|字幕|标题|名为)[\s，:：]*$"
)
_SPEECH_CUE = re.compile(_SPEAKING, re.IGNORECASE)
_WRITING_CUE = re.compile(_WRITING, re.IGNORECASE)


def has_quotation(prompt: str) -> bool:
    """Whether anything at all is quoted; without that, no judge could find a line."""
    return bool(_QUOTE.search(prompt) or re.search(r"(?<!\w)['‘]\S.*?\S['’](?!\w)", prompt))


def spoken_lines(prompt: str) -> list[SpokenLine]:
    """The double-quoted spans that are speech, in order.

    A quotation introduced as writing (a sign, a title) is left out. So is one that has neither a
    verb of speaking in its sentence, nor a colon before it, nor the punctuation of a sentence.
    """
    quotes = list(_QUOTE.finditer(prompt))
    lines = []
    for n, quote in enumerate(quotes):
        text = next(filter(None, quote.groups())).strip()
        before = prompt[quotes[n - 1].end() if n else 0 : quote.start()]
        after = prompt[quote.end() : quotes[n + 1].start() if n + 1 < len(quotes) else None]
        lead, tail = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
        if not re.search(r"\w", text) or _WRITING_CUE.search(lead):
            continue
        introduced = _SPEECH_CUE.search(lead) or lead.rstrip().endswith((":", "："))
        if introduced or _SPEECH_CUE.search(tail) or text[-1] in ".!?…。！？":
            speaker = _speaker(lead) if introduced else _speaker(tail)
            chinese = _CHINESE.search(text)
            lines.append(SpokenLine(speaker=speaker, text=text, language="zh" if chinese else "en"))
    return lines


def _speaker(clause: str) -> str:
    """The reference that speaks, if the clause leaves no doubt: a wrong name is worse than none."""
    cues = list(_SPEECH_CUE.finditer(clause))
    opening = clause[: cues[-1].start()] if cues else clause
    subjects = list(_SUBJECT.finditer(opening))
    if not subjects:
        return ""
    first, last = subjects[0], subjects[-1]
    gap = opening[last.end() :]
    if re.fullmatch(r"\s*(?:\w+ly\s+)?[:：]?\s*", gap) and not _is_object(opening, last):
        return last.group()
    return "" if _is_object(opening, first) else first.group()


def _is_object(clause: str, subject: re.Match[str]) -> bool:
    """As in "in @Image3" or "turns to @Image2"; "the man in @Image1" names a subject."""
    before = clause[: subject.start()]
    if re.search(r"\b(?:man|woman|person|girl|boy|child|character) (?:in|from)\s+$", before, re.I):
        return False
    return bool(re.search(r"(?:\b(?:to|at|in|on|with|of|towards?)|[对向跟在])\s*$", before, re.I))
