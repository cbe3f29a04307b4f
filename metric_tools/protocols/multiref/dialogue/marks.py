"""Quotation marks that are not one plain pair: escaped, doubled, or one pair within another."""

import re

from metric_tools.protocols.multiref.dialogue.vocabulary import SAYS

# Inner marks are swapped for these while a prompt is read, so that they close nothing.
_MARKS, _STAND_INS = "\"“”'「」", "\ue002\ue003\ue004\ue005\ue006\ue007"
_HIDE, _SHOW = str.maketrans(_MARKS, _STAND_INS), str.maketrans(_STAND_INS, _MARKS)

_PLAIN = r'[^"“”\n]{0,300}+'
_INCHES = r'(?<=\d)"(?= [a-z][^"“”\n]{0,300}[.!?,]")'
_PAIR = r'(?<=[\s(—"])"(?=[^\s"])[^"“”\n]{1,200}(?<!\s)"(?!\w)|“[^"“”\n]{1,200}”'
_INNER = f"(?:{_PAIR}|{_INCHES})"
_OPENING = r'(?:(?<=[,:：，]) ?["“]|(?<!\S)"(?=\S)|“)'
# Each is a quotation with marks within it.
_NESTED = re.compile(
    "|".join(
        [
            rf'{_OPENING}(?>(?:{_PLAIN}{_INNER}){{1,9}}){_PLAIN}(?<!\s)["”](?![A-Za-z\d])',
            r"「(?>(?:[^「」\n]{0,300}+「[^「」\n]{1,200}」){1,9})[^「」\n]{0,300}+」",
            r"(?<=[,:]) '[^'\"\n]{1,300} '\w[^'\n]{0,80}(?<!\s)'[^'\n]{0,300}[.!?]'",
        ]
    )
)
_DOUBLED = re.compile(r'(?<![^\s,:：])""(?=\w)([^"\n]{1,1000})""(?!")')
# The first mark is not closed by the second.
_WRAPPED = re.compile(rf'"[^"]*(?:[,:]|{SAYS}) "\w.*"', re.DOTALL)


def unescaped(prompt: str) -> str:
    """Of a prompt that still has the quoting of the table or the program that held it."""
    text = prompt.strip()
    inside = text[1:-1]
    if text[:1] == text[-1:] == '"' and '""' in inside and '"' not in inside.replace('""', ""):
        return inside.replace('""', '"')
    return inside if _WRAPPED.fullmatch(text) and text.count('"') % 2 == 0 else prompt


def with_inner_marks_hidden(prose: str) -> str:
    def hidden(quotation: re.Match[str]) -> str:
        first = len(quotation[0]) - len(quotation[0].lstrip()) + 1
        return quotation[0][:first] + quotation[0][first:-1].translate(_HIDE) + quotation[0][-1]

    return _NESTED.sub(hidden, prose)


def with_plain_marks(prose: str) -> str:
    """Outside JSON, a backslash or a second mark is left over from some file's quoting."""
    return _DOUBLED.sub(r'"\1"', prose.replace('\\"', '"'))


def shown(text: str) -> str:
    return text.translate(_SHOW)
