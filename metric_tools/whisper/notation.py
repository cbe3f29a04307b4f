"""Spells out what is written otherwise than it is said: units, signs, zeros and directions."""

import re

# Each unit's other names, which count after a number only.
_UNITS = {
    "kilometers per hour": "km/h kmh kph 公里每小时",
    "miles per hour": "mph MPH",
    "meters per second": "m/s 米每秒",
    "kilometers": "km KM 公里",
    "centimeters": "cm 厘米",
    "millimeters": "mm 毫米",
    "meters": "m 米",
    "miles": "mi 英里",
    "feet": "ft foot 英尺",
    "kilograms": "kg kgs KG kilo kilos 公斤",
    "milligrams": "mg 毫克",
    "grams": "g 克",
    "pounds": "lb lbs £ 英镑",
    "ounces": "oz",
    "milliliters": "ml mL 毫升",
    "liters": "l L 升",
    "degrees celsius": "°C 摄氏度",
    "degrees fahrenheit": "°F 华氏度",
    "degrees": "° 度",
    "hours": "h hr hrs",
    "minutes": "min mins",
    "seconds": "sec secs",
    "milliseconds": "ms",
    "megabytes": "MB",
    "gigabytes": "GB",
    "terabytes": "TB",
    "hertz": "Hz",
    "kilowatts": "kW",
    "dollars": "$ USD buck bucks 美元",
    "euros": "€ EUR 欧元",
    "cents": "¢",
    "rupees": "₹",
}
_UNIT_OF = {name: unit for unit, names in _UNITS.items() for name in names.split()}
_NUMBER_WORD = (
    r"\b(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)"
)
_NAMES = "|".join(map(re.escape, sorted(_UNIT_OF, key=len, reverse=True)))
_UNIT = re.compile(rf"(\d|{_NUMBER_WORD}(?=[ -]))[ -]?({_NAMES})(?![A-Za-z']|(?<=[$€£₹h])\d)")
# "1 km" is "one kilometer".
SINGULAR = {unit: unit[:-1] for unit in _UNITS if " " not in unit and unit.endswith("s")}

_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds", "¢": "cents"}
_MINUS = "negated"  # a word that Whisper's normaliser leaves alone; it would drop a sign

_BRACKETED = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|【[^【】]*】|\((?![\d\s+-]+\))[^()]*\)")
_STARRED = re.compile(r"\*+([^\W\d][^*]*)\*+")
_ACTED = re.compile(
    r"(?:\w+ly )?(?:laugh|sigh|chuckl|giggl|cough|gasp|sniff|sob|whisper|paus|groan|smil|grin|nod"
    r"|shrug|wink|yawn|clear)(?:e?s|[bdn]?ing)\b",
    re.IGNORECASE,
)


def without_directions(text: str) -> str:
    """Less "[softly]", "(laughing)" and "*sighs*". An area code and a *stressed* word stay."""

    def starred(words: re.Match[str]) -> str:
        before, after = text[: words.start()].rstrip(), text[words.end() :].lstrip()
        alone = before[-1:] in ".!?…。" and not after[:1].islower() and (before or after)
        acted = _ACTED.match(words[1]) or (alone and re.fullmatch(r"[a-z ]+", words[1]))
        return " " if acted else words[1]

    text = _BRACKETED.sub(" ", text)
    return re.sub(r"[()]", " ", _STARRED.sub(starred, text))


def before_normalising(text: str) -> str:
    """Saves what Whisper's normaliser would lose or misread."""
    text = re.sub(
        r"(?i)([$€£]\d[\d.,]*+) ?(k|m|bn?)\b", lambda m: f"{m[1]} {_SCALES[m[2].lower()]}", text
    )
    text = re.sub(r"₹ ?(\d[\d,]*+(?:\.\d+)?)", r"\1 rupees", text)
    text = _UNIT.sub(lambda m: f"{m[1]} {_UNIT_OF[m[2]]} ", text)
    text = re.sub(r"(?i)\b(miles|kilomet(?:er|re)s) an hour", r"\1 per hour", text)
    text = re.sub(r"(?i)\b(?:minus|negative)\b|负(?=\d)", f" {_MINUS} ", text)
    text = re.sub(r"(?<![A-Za-z\d%-])(?<!\d[ .])[-−](?=[$€£]?\.?\d)", f" {_MINUS} ", text)
    text = re.sub(r"(?<![\d:])0(?=\d:\d\d)", "", text)  # 09:30
    text = re.sub(r"(?i)\b([ap])\.m\b", r"\1m", re.sub(r"(?<=\d):00\b|\bo'clock\b", "", text))
    text = re.sub(r"(?<!\d)(?<!\d[.,])0+(?=\d)", lambda zeros: " zero " * len(zeros[0]), text)
    text = re.sub(r"(?i)\b(?:h+m+|m{3,}|u+h+|u+m+)\b", " ", text)
    return re.sub(r"(?i)\b(?:o{3,}h+|o+h{2,})\b", "oh", text)


def after_normalising(text: str) -> str:
    """The normaliser writes amounts with symbols, each of which is a word that was said."""
    # Whisper often writes the time 7:30 as 7.30.
    clock = r"([12]?\d)\.([0-5][05])"
    text = re.sub(rf"\b{clock}(?= ?[ap]m\b)", _time, text)
    text = re.sub(
        rf"(?:(?<=\bat )|(?<=\bby )|(?<=\bis )|(?<=til )){clock}\b(?!%| \w+s\b)", _time, text
    )
    text = re.sub(r"\$0\.(?:0(\d)|(\d\d))\b", r"¢\1\2", text)
    text = re.sub(
        r"([$€£¢])(\d+)(?:\.(\d+))?",
        lambda m: f"{m[2]} {_CURRENCIES[m[1]]} {(m[3] or '').ljust(2, '0').lstrip('0')}",
        text,
    )
    text = re.sub(r"\b0(?=\.\d)", "", text)
    text = re.sub(
        r"\.(\d+)", lambda m: f" point {m[1].rstrip('0')}" if m[1].strip("0") else "", text
    )
    return text.replace("%", " percent ")


def _time(time: re.Match[str]) -> str:
    return time[1] + time[2].replace("00", "")
