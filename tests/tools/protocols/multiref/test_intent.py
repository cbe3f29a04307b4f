import re

import pytest

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.intent import asks_for, intended


@pytest.mark.parametrize(
    ("prompt", "effects"),
    [
        ("A cave, lit by a flickering torch.", "flicker"),
        ("Flashing red and blue lights fill the street.", "flicker"),
        ("Broadcast anime. Shot 1: a girl runs. Shot 2: she stops.", "animation cuts"),
        ("He jumps, and it ends on a freeze frame.", "stillness"),
        ('The words "The End" fade in.', "text"),
        ("She waves. No sound.", "silence"),
        ("With no music, the camera cuts to a close-up.", "cuts"),
        ("烛光闪烁，镜头切换到窗外，没有字幕。", "flicker cuts"),
        ("No subtitles, captions or watermarks. Flicker-free.", ""),
        ("A cat.\nNegative prompt: still image, subtitles, cartoon", ""),
        ('She says, "Cut to the cartoon!"', ""),
        ("She says <S>Cut to the cartoon!<E>", ""),
        ('{"style": "anime", "scene": "A torch flickers."}', "animation flicker"),
        ('{"scene": "A cat.", "negative_prompt": "cartoon, subtitles"}', ""),
        ("A static camera. The man behind her remains still, listening silently.", ""),
        ("An animated discussion. He cuts bread with lightning-fast hands.", ""),
        ("There is no sound of traffic.", ""),
    ],
)
def test_a_prompt_asks_for_an_effect_only_in_so_many_words(prompt, effects):
    assert intended(Sample(prompt=prompt)) == set(effects.split())


def test_the_column_adds_to_the_prompt():
    assert intended(Sample(prompt="A strobe.", intended=["text"])) == {"flicker", "text"}


@pytest.mark.parametrize(
    ("prompt", "is_asked"),
    [
        ("Thick fog.", True),
        ("No fog at first. Then\nfog rolls in.", True),
        ("No rain, snow or fog.", False),
        ('He says, "What a fog!"', False),
        ("A road.\nNegative prompt: blur, fog", False),
    ],
)
def test_any_pattern_is_read_by_the_same_rules(prompt, is_asked):
    assert asks_for(re.compile("fog"), prompt) == is_asked
