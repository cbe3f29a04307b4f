"""What a row asks for that would otherwise be a fault: flicker, stillness, cuts and the like."""

import re

from metric_tools.contract import Effect, Sample
from metric_tools.protocols.multiref.dialogue import without_lines

_WORDING = {
    Effect.FLICKER: r"""
        \b(?: flicker\w* | strob(?:e|es|ing|oscopic) | lightning(?![- ](?:fast|speed|quick))
        | fireworks? | (?:camera|muzzle)\ flash\w* | (?:flash|blink|puls)(?:ing|ating)(?:\ \w+){0,3}
          \ (?:lights?|lamps?|neon|signs?|screens?) | (?:lights?|lamps?)\ (?:flash|blink)\w* )\b
        | 闪烁 | 闪电 | 频闪 | 烟花 | 忽明忽暗""",
    # Of the whole picture. A static camera, or one person who stands still, is no such request.
    Effect.STILLNESS: r"""
        \b(?: freeze[- ]?frames? | (?:frame|picture|image|video)\ (?:freezes|holds\ still)
        | (?:still|static|frozen|motionless)\ (?:image|picture|photo|photograph|scene)
        | still[- ]life | nothing\ moves | (?:everything|time)\ (?:is|stands|stays|remains)
          \ (?:\w+ly\ )?(?:still|frozen|motionless) | slide\ ?show )\b
        | 定格 | 静止画面 | 画面静止 | 静物""",
    Effect.CUTS: r"""
        \b(?: cut(?:s|ting)?\ (?:back\ |away\ )?to | (?:jump|hard|smash|match|quick|rapid|fast)
          [- ]cuts? | montage | multi[- ]?shot | (?:shot|scene)\ (?:[2-9]|two|three) | slide\ ?show
        | (?:second|next|final|reverse)\ shot | (?:scene|shot|camera|view)
          \ (?:then\ )?(?:changes|switches|transitions|shifts)\ to )\b
        | 切换到 | 切换至 | 切到 | 切至 | 转场 | 蒙太奇 | 镜头\s*[2-9二三四]""",
    Effect.ANIMATION: r"""
        \b(?: anime | cartoon\w* | animation | claymation | stop[- ]motion | pixel[- ]art
        | cel[- ]shad\w+ | hand[- ]drawn | ghibli | pixar
        | animated\ (?:film|movie|short|series|style|scene|video|character)s?
        | [23]d[- ]animated )\b
        | 动画 | 动漫 | 卡通 | 二次元""",
    Effect.TEXT: r"""
        \b(?: subtitle[sd]? | caption(?:s|ed)? | watermarks? | title\ cards? | lower[- ]thirds?
        | (?:on[- ]?screen|overlaid|superimposed|title)\ (?:text|words) | text\ overlays?
        | (?:text|title|words?|logo|letters)(?:\ \S+){0,8}?
          \ (?:appears?|fades?\ in|on\ (?:the\ )?screen)
        | (?:opening|closing|end)\ credits | typography )\b
        | 字幕 | 水印 | 标题 | 出现文字""",
    Effect.SILENCE: r"""
        \b(?: (?:complete|total|utter|dead|absolute)\ silence | silent\ (?:film|movie|video|clip)
        | (?:completely|totally|utterly)\ silent | (?:no|without)\ (?:any\ )?(?:sound|audio)
          (?=\s*(?:at\ all|[.,;]|$)) | (?:sound|audio)\ (?:is\ muted|cuts\ out) )
        | 无声视频 | 静音 | 一片寂静 | 没有任何声音""",
}
_PATTERNS = {effect: re.compile(wording, re.I | re.X) for effect, wording in _WORDING.items()}
# What people say is not what the picture is to show.
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_NEGATIVE_PROMPT = re.compile(r"(?:negative[ _]prompt|负面提示词?)\s*[:：].*", re.I)
# A denial reaches along a list, as in "no subtitles, captions or watermarks".
_DENIAL = re.compile(
    r"""(?: \b(?:no|not|never|without|avoid\w*|free\ of|zero) | n['’]t )\b
        (?: (?:\ [\w-]+){1,3} (?:,|\ n?or|\ and) (?!\ (?:the|an?|then|but|with|while|just)\ ) )*
        (?:\ [\w-]+){0,3}? \ $
      | (?:无|没有|不要|避免|禁止|不含|不加|不出现)[^，。；,.;]{0,12}$""",
    re.I | re.X,
)
_DENIAL_REACH = 80  # characters


def intended(sample: Sample) -> frozenset[Effect]:
    """Those that the column `intended` declares, and those that the prompt asks for."""
    text = _requests(sample.prompt or sample.chinese_prompt)
    asked = (effect for effect, pattern in _PATTERNS.items() if _has(pattern, text))
    return frozenset([*sample.intended, *asked])


def asks_for(pattern: re.Pattern[str], prompt: str) -> bool:
    """Whether it has the pattern other than in a spoken line, a quotation, a denial or a negative
    prompt."""
    return _has(pattern, _requests(prompt))


def _requests(prompt: str) -> str:
    prose = _NEGATIVE_PROMPT.sub("", without_lines(prompt, "X"))
    return " ".join(_QUOTED.sub("X", prose).split())


def _has(pattern: re.Pattern[str], text: str) -> bool:
    return any(not _is_denied(text, found) for found in pattern.finditer(text))


def _is_denied(text: str, found: re.Match[str]) -> bool:
    before = text[max(0, found.start() - _DENIAL_REACH) : found.start()]
    return bool(_DENIAL.search(before)) or text.startswith("-free", found.end())
