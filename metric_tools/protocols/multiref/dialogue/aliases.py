"""Other generators' names for a reference, such as "sub1" and "[Image 2]", in our form."""

import re

from metric_tools.protocols.multiref.dialogue.vocabulary import REFERENCE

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
    named = _ALIAS.sub(r" @Image\2", prompt).replace("  @", " @")
    return _CARRIED_ON.sub(r"\1\2", named)
