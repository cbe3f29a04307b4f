import pytest

from metric_tools.audiobox import excuses
from metric_tools.contract import Sample

EXCUSES = {"muffling": excuses.MUFFLING, "echo": excuses.ECHO, "reversal": excuses.REVERSAL}


@pytest.mark.parametrize(
    ("prompt", "excused"),
    [
        ('A voice crackles over the old radio: "Come in."', "muffling"),
        ('In a phone call, she says, "Come in."', "muffling"),
        ('A diver in a helmet says, "Look." His voice echoes in the cave.', "muffling echo"),
        ('{"scene": "A cave.", "dialogue": "Answer the phone."}', "echo"),
        ('She says, "Come in," in reverse.', "reversal"),
        ('The whole clip plays backwards. She says, "Come in."', "reversal"),
        ("他在山洞里打电话：“喂？”", "muffling echo"),
        ('She says, "Come in." No echo or reverb, and her voice is not muffled.', ""),
        ('She says, "Come in."\nNegative prompt: muffled, echo, reversed audio', ""),
        ('She says, "I was on the phone in a cave."', ""),
        ("A woman. <S>I was on the phone in a cave.<E>", ""),
        ("A woman.\nDialogue: Rewind it, I hear an echo.", ""),
        ('He walks backwards and says, "The car is in reverse."', ""),
        ('A car moves in reverse. He says, "Stop."', ""),
        ('Her face a mask of terror, she says, "Run."', ""),
        ('A caveman holds a phone beside a radioactive barrel, and says, "Hello."', ""),
        ("天气闷热，没有回声。他说：“接电话。”", ""),
    ],
)
def test_only_a_cause_that_is_asked_for_is_an_excuse(prompt, excused):
    given = [name for name, e in EXCUSES.items() if excuses.given(e, Sample(prompt=prompt))]
    assert given == excused.split()
