"""What a prompt may name that makes spoilt speech no fault."""

import re

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.intent import asks_for

# A phone that someone merely holds dulls no voice.
MUFFLING = re.compile(
    r"""\b(?: muffl\w+ | underwater | mask(?:s|ed)?(?!\ of) | helmet(?:s|ed)? | intercom | walkie
        | voice\ ?mail | speakerphone
        | (?:on|over|through|from|via|into)\ (?:[\w'’-]+\ ){0,3}(?:(?:tele|cell|smart)?phone|radio)
        | (?:(?:tele)?phone|radio)(?:[- ]\w+)?[- ]
          (?:call|conversation|voice|broadcast|transmission|microphone|filter|effect|quality)s? )\b
        | 电话 | 对讲 | 口罩 | 面具 | 头盔 | 水下 | 闷声 | 声音.{0,3}闷 | 闷闷的""",
    re.I | re.X,
)
ECHO = re.compile(
    r"""\b(?: echo\w* | reverb\w* | (?:cave|canyon|tunnel|stadium|loudspeaker)s? | cavern\w* )\b
        | 回声 | 回音 | 回荡 | 混响 | 山洞 | 洞穴 | 峡谷 | 隧道""",
    re.I | re.X,
)
# Of the speech or the whole clip, and not of someone who walks backwards.
REVERSAL = re.compile(
    r"""\b(?: (?: says? | said | speak\w* | spoken | talk\w* | play(?:s|ed|ing)?
              | (?:speech|voice|words|lines?|dialogue|audio|sound|video|clip|footage|scene|time
                |everything)(?:\ (?:is|are|runs?|go|goes|flows?|moves?))? )
            (?:\ (?:X|it|them))?\ (?:backwards?|in\ reverse|reversed)
        | (?:reversed?|backwards?)\ (?:speech|voice|dialogue|audio|playback|video|footage)
        | rewind\w* | rewound )\b
        | 倒放""",
    re.I | re.X,
)


def given(excuse: re.Pattern[str], sample: Sample) -> bool:
    return asks_for(excuse, sample.prompt or sample.chinese_prompt)
