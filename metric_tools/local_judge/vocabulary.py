"""The words by which the checklist rules know an action, an outfit, a setting or a sound."""

from metric_tools.protocols.multiref.dialogue.vocabulary import pattern

_ACTIONS = """
    adjust approach arrive bend blow bounce bow break brush carry catch chase chop clap climb close
    cook crawl cross crouch cut dance dive drag draw dribble drift drink drive drop eat enter exit
    fall feed fill float fly fold follow give go grab grip hand hit hold hug jump kick kiss kneel
    land lean leap leave lie lift look lower melt move nod offer open paint pass pick place play
    point pour press pull pump push put raise reach read remove ride rise roll run serve set shake
    shoot sip sit slide smile spin spray stand step stir stop stretch swim swing take throw tilt
    toss touch turn type walk wash wave wipe write
"""
_GARMENTS = """
    apron blazer blouse boots cap cloak coat costume dress earrings glasses gloves gown hat helmet
    hoodie jacket jeans necklace outfit pants robe scarf shirt shoes shorts skirt sneakers suit
    sweater trousers uniform vest
"""


def _forms(verb: str) -> str:
    """Its -s and -ing forms. The bare form is as often a noun, so it needs a plural subject."""
    stem = verb.removesuffix("e")
    singular = f"{verb[:-1]}ies|{verb}e?s"
    plural = rf"(?:they|both|we|people|men|women|children|kids|and @\w+) {verb}"
    return f"{singular}|{stem}{stem[-1]}?ing|{plural}"


# After an article or a possessive, "hands" and "steps" are nouns.
ACTION = pattern(
    r"(?<!\bthe )(?<!\bhis )(?<!\bher )(?<!\btheir )(?<!\ba )"
    rf"\b(?:{'|'.join(map(_forms, _ACTIONS.split()))})\b"
    r"|[走跑跳拿递坐站推拉举抱喝吃]|挥手|转身|打开|放下"
)

_WORD = rf"(?!(?:{ACTION.pattern})|(?:at|in|on|with|to|by|while|as|who|says)\b)[\w@'’-]+"
_GARMENT = rf"(?:{_WORD},? ){{0,5}}?(?:\w+-)?(?:{'|'.join(_GARMENTS.split())})\b"
_OUTFIT = rf"{_GARMENT}(?:(?:,|,? and) {_GARMENT})*(?: (?:of|from) @\w+)?"
OUTFIT = pattern(
    r",?\s*\b(?:(?:who |and )?(?:is |are )?(?:wear(?:s|ing)|dressed in|clad in)"
    rf" ({_OUTFIT}|{_WORD}(?: {_WORD})*)|in ({_OUTFIT})),?"
    r"|(?:穿着|身穿|戴着)([^，,的]+(?:的[^，,的]{1,3}(?=[，,]|$))?)"
)
NOTHING_LEFT = pattern(r"(?:s?he|they|他|她)?\W*")

STAGING = pattern(r"^(?!in )(?:the |an? )?(?:\S+ ){0,2}(?:camera|shot|close-up)\b|^镜头")
SETTING = pattern(
    r"^(?:in|at|on|inside|under)\b|\b(?:background|foreground|setting|scene|atmosphere|mood|style"
    r"|lighting|sunlight|weather|beside|behind|next to|left of|right of)\b|背景|场景"
)
SPEECH = pattern(
    r"\b(?:speak(?:s|ing)?|talk(?:s|ing)?|speech|dialogue|narrat(?:or|es|ion)|voice(?:-?over)?)\b"
    r"|@Audio\d+|说话|旁白"
)
SOUND = pattern(
    r"\b(?:sounds?|soundtrack|audio|audible|heard|music|melody|songs?|noises?|ambien[ct]e|silen(?:t"
    r"|ce)|laughter|applause|footsteps|thunder|ringing|(?:bell|phone|alarm)s? rings?|humming"
    r"|(?:beep|click|chirp|bark|buzz|creak|honk|hiss|roar|echo|squeak|hum|meow|thud|whistl|rumbl"
    r"|rustl|crackl|sizzl|chim|rattl)(?:e|e?s|ing)?)\b|音乐|音效|[声响]"
)
