"""What the key in `Key: value` says of its value."""

import re
from functools import lru_cache
from typing import Literal

from metric_tools.protocols.multiref.dialogue import vocabulary
from metric_tools.protocols.multiref.dialogue.vocabulary import PERSON, TEXT, any_of, pattern

# A `setting` describes the clip, and may hold prose in which someone speaks. What is `unspoken`
# never does. A `track` may be either a description or the words that are heard.
Kind = Literal["speech", "person", "track", "setting", "unspoken", "unknown"]

_SPEECH = any_of(
    """dialog(?:ue)?s? speech voice\\s?overs? vo narration monologue lyrics utterances? transcript
    says? said spoken conversation dialogo diálogo réplique реплика 台词 台詞 对白 對白 对话 旁白
    画外音 口播 配音 独白 tts lip\\s?sync セリフ 대사"""
)
_WORDS = r"(?:lines?|text|words|content|script|prompt)"
_SETTING = any_of(
    """shot scene subject character speaker name role action camera lens angle framing focus move
    light style genre mood tone theme look feel vibe aesthetic atmosphere background foreground
    place time day era period season weather colou?r palette grade wardrobe outfit costume clothes
    hair face age gender pose prop object detail prompt summary context story plot note format ratio
    length fps seed model type id effect vfx filter speed pace cut beat keyword tag text caption
    language accent delivery pitch volume start end timestamp reference cinematography goal film
    depth field frame view visual video image layout set setup stock medium appearance
    \\w{2,}(?:tion|sion|ment|ness|ity|ture|ics) lighting setting pacing editing grading timing
    styling blocking ending opening rendering stil kamera licht szene estilo escena
    cámara scène caméra lumière"""
)
_UNSPOKEN = any_of(
    f"""(?!text|caption|note|tag){TEXT} sfx noises? ambien(?:t|ce) ambiance music bgm score foley
    song"""
)
_KINDS: dict[Kind, re.Pattern[str]] = {
    "unspoken": pattern(
        r"^(?:negative|avoid|exclude|no|without|has|use|enable|include)\b",
        r"\b(?:screen|onscreen|overlay|sign) text$|^lower third$",
        r"\b(?:sound effects?|ambient sounds?)$",
        rf"^(?!.*\bto )(?:\w+ )?{_UNSPOKEN}$",
        r"^(?:负面提示词?|反向提示词?|字幕|音效|环境音|(?:背景)?音乐)$",
    ),
    "speech": pattern(
        rf"(?:^| ){_SPEECH}(?: {_WORDS})?$", r"^(?:(?:voice|character|audio|his|her) )?lines?$"
    ),
    "person": PERSON,
    "track": pattern(r"(?:^| )(?:audio|sounds?|soundtrack)$|^(?:声音|音频)$"),
    "setting": pattern(
        rf"(?:^| ){_SETTING}s?$",
        r"(?:镜头|场景|主体|风格|光线|灯光|动作|背景|氛围|色调|构图|运镜|画面|服装|时间|地点|语气|描述|角色)$",
    ),
}
_LABEL = re.compile(
    r"(?:^|[,，|(\[\]—]|[-*#] )\s?\**"
    r"((?!(?i:an?|the|to|in|with) )[@\w][\w'’/-]*(?: [@\w][\w'’/-]*){0,2}"
    r"(?: ?[(（][^()（）]*[)）])?)"
    r"\** ?[:：]\**$"
)
_NOTHING = pattern(
    r"\W*(?:none|null|nil|n/?a|true|false|silent|silence|empty|无|無|没有|なし"
    r"|(?:no|without) (?:spoken )?"
    r"(?:dialog(?:ue)?|speech|words|lines?|voice\S*|narration|talking)\b.*"
    r"|none\b[,;(—-].*|none [(—-].*|(?-i:no|yes))\W*"
)
_ABOUT_SPEECH = pattern(
    r"\b(?:dialogue|voice-?over|narrat\w+|speak(?:s|ing)|talk(?:s|ing)|chatter|no subtitles"
    r"|indistinct|muffled|inaudible|unintelligible)\b"
)
_ABOUT_A_VOICE = pattern(r"\b(?:(?:fe)?male|tone|accent|minimal|voices?|speech|conversation)\b")
_ONLY_A_MANNER = pattern(r"(?:(?:calm|warm|soft|deep|low|slow|gentle|natural|english|and)\W*)+")


def label_of(lead: str) -> str:
    """The key at the end of the words before a value, if they end in one."""
    label = _LABEL.search(lead) if lead.rstrip("*").endswith((":", "：")) else None
    return label[1] if label else ""


def plain(key: str) -> str:
    """The words of a key: `voiceOver_2 (softly)` gives `voice over`."""
    key = re.sub(r"[(（][^()（）]*[)）]|(?<=[a-z])(?=[A-Z])", " ", key[: vocabulary.CONTEXT])
    return " ".join(re.findall(r"[^\W\d_]+", key.lower()))


@lru_cache(maxsize=1024)
def kind_of(key: str) -> Kind:
    words = plain(key)
    kind: Kind = next((kind for kind, names in _KINDS.items() if names.search(words)), "unknown")
    if kind != "speech" and re.search(vocabulary.REFERENCE, key, re.IGNORECASE):
        return "person"
    if kind == "setting" and re.fullmatch(r"(?:speaker|character)[ _]?(?:\d+|[a-c])", key.lower()):
        return "person"
    # In `voice_style`, the last word decides.
    describes = kind == "person" and not re.match(r"s?he |they ", words) and " " in words
    return "setting" if describes and _KINDS["setting"].search(words) else kind


def is_spoken(key: str, quotation: str, *, among_settings: bool) -> bool:
    """For `Key: "quotation"`. A key that we do not know may be a name, as in a screenplay."""
    match kind_of(key):
        case "speech":
            return holds_words(quotation)
        case "person":
            described = re.match(r"(?:an?|the) ", quotation) or not holds_words(quotation)
            terse = quotation[0].islower() and (among_settings or "voice" in plain(key))
            return vocabulary.sounds_spoken(quotation) or not (described or terse)
        case "track":
            return vocabulary.sounds_spoken(quotation)
        case "setting":  # `Shot 2: "Where were you?"`, or `Anna faces camera: "Hello"`
            return bool(re.search(r"\d|s \w+$", key)) and vocabulary.sounds_spoken(quotation)
        case "unknown" if not vocabulary.is_noise(quotation):
            if vocabulary.sounds_spoken(quotation):
                return True
            if among_settings:
                return not key[0].islower() and vocabulary.is_sentence(quotation)
            return vocabulary.is_sentence(quotation) or not (quotation + key)[0].islower()
    return False


def holds_words(value: str) -> bool:
    """Whether the value of `dialogue` is what is said, and not "none" or "a calm male voice"."""
    if not re.search(r"\w", value) or _NOTHING.fullmatch(value[: vocabulary.CONTEXT]):
        return False
    if vocabulary.sounds_spoken(value):
        return True
    if _ABOUT_SPEECH.search(value) or _ONLY_A_MANNER.fullmatch(value):
        return False
    return len(_ABOUT_A_VOICE.findall(value)) < (2 if vocabulary.is_sentence(value) else 1)
