"""Reduces text to what can be heard of it, so that two ways to write one line are equal."""

import re
import unicodedata
from collections.abc import Mapping

import cn2an
from opencc import OpenCC
from pypinyin import lazy_pinyin
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from metric_tools.whisper.alignment import WILDCARD

_PLACEHOLDER = re.compile(r"@(?:Image|Video|Audio)\s?\d+(?:'s)?", re.IGNORECASE)
_HAN = r"\u3007\u4e00-\u9fff"
_CHINESE = re.compile(f"([{_HAN}]+)")
_CHINESE_NUMBER = re.compile(r"[0-9〇零一二两三四五六七八九十百千万亿]+")
# A digit with its zeros is about one spoken word, and "7:30" divides as "seven thirty" does.
_WORD = re.compile(r"[1-9]0*|\d|[\u3040-\u30ff]|[^\W\d_\u3040-\u30ff]+")
LETTERS_PER_SYLLABLE = 2  # at the least
# Whisper's normaliser leaves these as they are.
_SAME = {"one": "1", "ok": "okay", "till": "until"}


class Words:
    """English goes through Whisper's normaliser. Chinese becomes syllables without tones."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        self._english = EnglishTextNormalizer(spellings)
        self._simplified = OpenCC("t2s")

    def __call__(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        first, *others = _PLACEHOLDER.split(text)
        words = self._plain(first)
        for part in others:
            words += [WILDCARD, *self._plain(part)]
        return words

    def _plain(self, text: str) -> list[str]:
        text = re.sub(r"(?<=\d):00\b|\bo'clock\b", "", text)
        if _CHINESE.search(text):
            text = _with_digits(self._simplified.convert(text))
        # Split first, or the normaliser would take a number and the next character for one word.
        text = self._english(_CHINESE.sub(r" \1 ", text.replace("&", " and ")))
        words: list[str] = []
        for word in _WORD.findall(text):
            words += lazy_pinyin(word) if _CHINESE.match(word) else [_SAME.get(word, word)]
        return words


def spare_syllables(line: str) -> int:
    """Whisper may write a Latin word in a Chinese line as characters, which count one each."""
    text = _PLACEHOLDER.sub(" ", unicodedata.normalize("NFKC", line))
    latin = re.findall("[A-Za-z]+", text) if _CHINESE.search(text) else []
    return sum((len(word) - 1) // LETTERS_PER_SYLLABLE for word in latin)


def _with_digits(chinese: str) -> str:
    """Numbers as digits, without the characters that "3.5", "3:15" and "50%" leave unwritten."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", chinese.replace("百分之", " "))
    text = _CHINESE_NUMBER.sub(_digits, text)
    return re.sub(r"(?<=\d)点(?:(\d+)分?)?", r" \1 ", text)


def _digits(number: re.Match[str]) -> str:
    if number.group().isascii():
        return number.group()
    try:
        return str(int(cn2an.cn2an(number.group(), "smart")))
    except (ValueError, KeyError):  # not a number after all, such as 万一
        return number.group()
