"""Reduces text to what can be heard of it, so that two ways to write one line are equal."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Literal

import cn2an
from opencc import OpenCC
from pypinyin import Style, lazy_pinyin
from torchaudio.functional import edit_distance
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from metric_tools.whisper import notation, pronunciation
from metric_tools.whisper.alignment import WILDCARD

PLACEHOLDER = re.compile(r"@(?:Image|Video|Audio)\s?\d+(?:'s)?", re.IGNORECASE)
_HAN = r"\u3007\u4e00-\u9fff"
_CHINESE = re.compile(f"([{_HAN}]+)")
_HAN_DIGITS = "〇零一二三四五六七八九"
_CHINESE_NUMBER = re.compile(r"[0-9〇零一二两三四五六七八九十百千万亿]+")
_JAPANESE_NUMBER = re.compile(r"[〇一二三四五六七八九十百千万]+(?=[時分秒円年歳個回])")
# A digit with its zeros is about one spoken word, and "7:30" divides as "seven thirty" does.
_WORD = re.compile(r"[1-9]0*|\d|[^\W\d_]+")
# In these scripts a mark is a vowel or another consonant, and the normaliser would drop it.
_INDIC = r"\u0900-\u0963\u0971-\u0dff"
# Thai to Khmer, kana, and Hangul, whose spaces cannot be heard.
_UNSPACED = r"\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3\u3041-\u30fa\u30fc\uac00-\ud7a3"
_MARKED = re.compile(rf"([{_INDIC}{_UNSPACED}][{_INDIC}{_UNSPACED}\u200c\u200d]*)")
# In a script without spaces, a word is a letter and its marks.
_MARKED_WORD = re.compile(rf"[{_INDIC}]+|\w[^\w{_INDIC}]*")
# Hindi is written with or without the nukta, and with either sign for a nasal.
_ONE_SPELLING = {0x093C: None, 0x0901: 0x0902, 0x200C: None, 0x200D: None}
LETTERS_PER_SYLLABLE = 2  # at the least
# Whisper's normaliser leaves these as they are.
_SAME = {"one": "1", "ok": "okay", "till": "until"} | notation.SINGULAR

Unit = Literal["words", "characters"]
# Chinese characters, kana, and Hangul, on whose spaces writers disagree.
_WORD_BY_ITSELF = re.compile(r"([\u3007\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3])")


class Words:
    """English goes through Whisper's normaliser. Chinese, Japanese and Korean become syllables."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        self._english = EnglishTextNormalizer(spellings)
        self._simplified = OpenCC("t2s")

    def __call__(self, text: str, *, japanese: bool = False) -> list[str]:
        """Only `japanese` can tell that characters with no kana among them are not Chinese."""
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        if japanese or pronunciation.has_kana(text):
            text = _japanese_as_said(text)
        text = pronunciation.hangul_as_said(text)
        first, *others = PLACEHOLDER.split(text)
        words = self._plain(first)
        for part in others:
            words += [WILDCARD, *self._plain(part)]
        return words

    def _plain(self, text: str) -> list[str]:
        text = re.sub(r"\d", lambda digit: str(int(digit[0])), notation.without_directions(text))
        if _CHINESE.search(text):
            text = _with_digits(self._simplified.convert(text))
        words: list[str] = []
        for n, run in enumerate(_MARKED.split(text)):
            words += _MARKED_WORD.findall(run.translate(_ONE_SPELLING)) if n % 2 else self._run(run)
        return words

    def _run(self, text: str) -> list[str]:
        text = notation.before_normalising(text.replace("&", " and "))
        # Split first, or the normaliser would take a number and the next character for one word.
        text = notation.after_normalising(self._english(_CHINESE.sub(r" \1 ", text)))
        words: list[str] = []
        for word in _WORD.findall(text):
            words += (
                lazy_pinyin(word, Style.TONE3) if _CHINESE.match(word) else [_SAME.get(word, word)]
            )
        return words


def spare_syllables(line: str) -> int:
    """Whisper may write a Latin word in a Chinese line as characters, which count one each."""
    text = PLACEHOLDER.sub(" ", unicodedata.normalize("NFKC", line))
    latin = re.findall("[A-Za-z]+", text) if _CHINESE.search(text) else []
    return sum((len(word) - 1) // LETTERS_PER_SYLLABLE for word in latin)


def _japanese_as_said(text: str) -> str:
    return pronunciation.in_kana(_JAPANESE_NUMBER.sub(_digits, text))


def _with_digits(chinese: str) -> str:
    """Numbers as digits, and "3点5", "3:15" and "百分之50" each in one way."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", chinese.replace("百分之", "%"))
    text = _CHINESE_NUMBER.sub(_digits, text.replace("零下", " minus "))
    # 点 is the decimal point and the hour alike.
    text = re.sub(r"(?<=\d)(?:点|:(?!00))(\d+)分?", r".\1", text)
    text = re.sub(r"(?<![\d.])%(\d+(?:\.\d+)?)", r"\1%", text)
    return re.sub(r"(?<=\d)点", " ", text)


def _digits(number: re.Match[str]) -> str:
    if number.group().isascii():
        return number.group()
    if set(number.group()) <= set(_HAN_DIGITS):  # read out one by one, perhaps from a zero
        return number.group().translate(str.maketrans(_HAN_DIGITS, "00123456789"))
    try:
        return str(int(cn2an.cn2an(number.group(), "smart")))
    except (ValueError, KeyError):  # not a number after all, such as 万一
        return number.group()


class ErrorCounter:
    """For word and character error rate, as speech papers count them: plainer than `Words`."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        self._english: Callable[[str], str] = EnglishTextNormalizer(spellings)
        self._simplified = OpenCC("t2s")

    def normalised(self, reference: str, transcript: str) -> tuple[str, str]:
        """The reference alone chooses the normaliser, so that a clip cannot."""
        letters = filter(str.isalpha, unicodedata.normalize("NFKC", reference))
        is_latin = all(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
        normalise = self._english if is_latin else self._basic
        texts = [unicodedata.normalize("NFKC", text) for text in (reference, transcript)]
        if pronunciation.has_kana(texts[0]):  # a word may be written in any of three scripts
            texts = [_japanese_as_said(text) for text in texts]
        wanted, heard = (normalise(text.replace("’", "'")).split() for text in texts)
        return _spoken(wanted), _spoken(heard)

    def _basic(self, text: str) -> str:
        """Whisper's own basic normaliser would also drop marks, which are vowels in Hindi."""
        text = self._simplified.convert(text).lower()
        return "".join(" " if unicodedata.category(c)[0] in "PS" else c for c in text)


def _spoken(words: list[str]) -> str:
    """The English normaliser leaves a stop of a closing ellipsis, which would count as a word."""
    return " ".join(word for word in words if any(map(str.isalnum, word)))


def count_errors(reference: str, transcript: str, unit: Unit) -> tuple[int, int]:
    """The edits between two normalised texts, and the reference's length.

    In a script without spaces each character is a word, and no space counts as a character.
    """
    texts = [reference, transcript]
    if unit == "words":
        wanted, heard = (_WORD_BY_ITSELF.sub(r" \1 ", text).split() for text in texts)
    else:
        dropped = " " if _WORD_BY_ITSELF.search(reference) else ""
        wanted, heard = ([c for c in text if c != dropped] for text in texts)
    return edit_distance(wanted, heard), len(wanted)
