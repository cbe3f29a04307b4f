"""The words by which the rules know speech, people, writing and noises."""

import re
from typing import Literal

# Characters read on each side of a line. With this bound, and with no pattern reading past the
# next opening mark, the time taken is linear in the prompt's length.
CONTEXT = 300


def pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


def any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


REFERENCE = r"@(?:Image|Video) ?\d+"
PLACE = any_of("in on at by to of with from near beside behind above over under outside towards?")

# Verbs whose object can only be words.
SAYS = (
    r"\b(?:said|spoke|sang|told|(?:repl|cr)(?:y|ies|ied|ying)|(?:reads?|reading) (?:aloud|out)"
    r"|(?:say|ask|answer|speak|tell|shout|yell|whisper|murmur|mutter|exclaim|sing|respond|scream"
    r"|explain|remark|chant|warn|insist|plead|utter|retort|stammer|blurt|bellow)(?:s|ed|ing)?"
    r"|(?:announc|narrat|declar|mumbl|recit)(?:e|es|ed|ing)|calls? out)\b"
    r"|(?<![小传傳据據听聽])[说說](?!明)|[问問](?!题|題)|答(?!案)|[喊唱吼讲講]|[念读讀](?:道|出)"
    r"|(?<![街轨跑隧通频知味])道(?=[\s:：,，]*(?:$|[:：]))|[大尖]叫|低语|嘀咕|感叹|告诉"
    r"|言[ういっ]|話[すし]|叫[ぶびん]|尋ね|囁|ささや|つぶや|말[한하합했해]|외[친치쳤]|묻는|속삭|대답|\b"
    + any_of(
        """sag(?:t|te|en) frag(?:t|te) ruft rief flüstert antwortet spricht schreit zegt vraagt
        dit disent disant demande répond crie chuchote murmure s['’]exclame déclare
        dicen? dijo diciendo pregunta responde grita susurra exclama chiede risponde sussurra
        diz disse dizendo pergunta säger mówi diyor söylüyor berkata nói
        говор(?:ит|ят) сказала? спрашивает отвечает кричит шепчет каже يقول تقول"""
    )
    + r"\b|कहत[ाीे]|बोलत[ाीे]|पूछत[ाीे]"
)
# Those, and the words that introduce speech only when a quotation follows.
SPEAKS = (
    rf"{SAYS}|\b(?:(?:call|add|greet|repeat|cheer|sigh|gasp|laugh|roar|growl|comment|demand)"
    r"(?:s|ed|ing)?|(?:continu|chuckl)(?:e|es|ed|ing)|voice-? ?over|narration|dialogue)\b"
    r"|回应|招呼|旁白|台词|画外音"
)
SPEECH_CUE = pattern(SPEAKS)

PERSON = pattern(
    REFERENCE,
    r"\b"
    + any_of(
        """s?he they someone everyone \\w*m[ae]n person people boy girl child children kid lady guy
        baby mother father mom dad grand[mp]a friend couple crowd host chef guest clerk doctor nurse
        teacher student officer soldier captain pilot driver waiter waitress baker customer stranger
        reporter anchor singer narrator announcer interviewer robot voice"""
    )
    + r"s?\b",
)
TEXT = (
    any_of(
        """sign signboard banner poster billboard logo caption subtitle title text headline slogan
        label note card screen display board placard plaque sticker message notification overlay
        lettering graffiti tag badge shirt hoodie cap mug book menu letters chalkboard whiteboard
        blackboard marquee inscription tattoo watermark ticker"""
    )
    + "s?"
)

_NOISE = pattern(
    any_of(
        """(?:ka|ker)?(?:bo+m|po+w|blam|plunk|ching) ba+m ba+ng be+p bo+ing bonk bo+p bu?z+ chirp
        clack clang clank clap clatter click clink clunk cra+ck crackle cra+sh cre+a+k crunch ding
        dong drip fi+z+ hi+ss+ honk knock ping plink plop poo+f pop pew rattle ri+ng rumble rustle
        scre+ch sizzle slam slurp smack smash snap spla+sh splat squeak squelch s?w[ho]o+sh swish
        tap thud thump thunk thwack tick tock toot twang vro+m whack wham whir+ zap zing
        a+wo+ baa+ ca+w cluck cro+ak gr+ ho+t me+o+w moo+ neigh oink pu+rr+ quack ribbit ro+a+r
        tweet woo+f arf ruff peng bumm boum pum paf бах бум
        [砰啪嘭轰隆咚哐当咔嚓叮哗啦嗖滴答喵汪哞]+"""
    )
)
_PERSONAL = pattern(
    r"\b(?:I|me|my|we(?! (?:see|hear)\b)|(?-i:[uU]s)|our|you|your|let['’]s|please|thanks?|sorry"
    r"|hello|hi|hey|welcome|goodbye|bye|yes|okay|good (?:morning|evening|night)"
    r"|ich|wir|je|nous|vous|я|мы|ты|вы)\b|[我你您咱]",
    r"^\W*(?:stop|run|help|go|wait|look|no|now|wow|oh|ah|ouch|oops|cheers|surprise|perfect)\W*$",
)
# None of these is a common word of another language that is written in Latin letters.
_ENGLISH = pattern(
    r"\b"
    + any_of(
        """the and you your this that these those it its are were have what where when why how who
        with not of my our they she there here be been can would should just from about good hello
        hi yes please thanks welcome ready now out up get going look after before always never want
        need know think like love some any one two three very much well really today time day let
        make take give see right back again too but if they them him his did does could
        i['’]\\w+ \\w+n['’]t"""
    )
    + r"\b"
)


def is_noise(text: str) -> bool:
    words = re.findall(r"\w+", text)
    return bool(words) and all(len(word) < CONTEXT and _NOISE.fullmatch(word) for word in words)


def is_personal(text: str) -> bool:
    """Whether it has words that people say to each other, and that describe no scene."""
    return bool(_PERSONAL.search(text))


def sounds_spoken(text: str) -> bool:
    return is_personal(text) or (text.endswith(tuple("?!？！")) and not is_noise(text))


def is_sentence(text: str) -> bool:
    return text.endswith(tuple(".!?…。！？।؟"))


def language(text: str) -> Literal["en", "zh", "unknown"]:
    """A judge is told to expect this language, so a doubt is `unknown`."""
    if re.search(r"[\u0370-\u1dff\u3040-\u30ff\uac00-\ud7af]", text):  # other scripts
        return "unknown"
    if re.search(r"[\u4e00-\u9fff]", text):
        return "zh"
    return "en" if _ENGLISH.search(text) else "unknown"
