import pytest

from metric_tools.protocols.multiref import items, rule
from metric_tools.protocols.timed_remarks import spans


@pytest.mark.parametrize(
    ("reason", "times"),
    [
        ("The hand has six fingers at 1.5 s.", [(1.5, 1.5)]),
        ("It melts from 1.2s to 3.4s, and again at 4 seconds.", [(1.2, 3.4), (4, 4)]),
        ("Between 2 and 3 s the cup doubles (2.0–2.5 s).", [(2, 3), (2, 2.5)]),
        ("The bark at 00:02-00:03 is a cat's; see 1:05.5.", [(2, 3), (65.5, 65.5)]),
        ("第2秒到3.5秒手部变形", [(2, 3.5)]),
        ("The slam at 2 s comes 0.5 s late.", [(2, 2)]),
        ("A man in his 20s stands still for about 2 seconds.", []),
        ("The 5 s clip, in 16:9 and a 1920s style, shows 3 spoons and @Image2 sitting.", []),
    ],
)
def test_times_are_told_from_lengths_and_other_numbers(reason, times):
    assert list(spans(reason)) == times


def test_items_that_were_marked_down_share_the_points_lost():
    rated = [
        {"id": "audio_1", "score": 5, "reason": "It barks at 1 s."},
        {"id": "audio_2", "score": 4, "reason": "The rain is thin at 0-2 s."},
        {"id": "visual_1", "score": 2, "reason": "It falls at 3 s.", "category": "Other Detail"},
        {"id": "audio_4", "score": None, "reason": "Nothing is due at 4 s."},
    ]
    found = items.scored(rule.Score(3, 3.7), rated).details["findings"]
    assert [(f["start"], f["end"], f["cost"], f["kind"]) for f in found] == [
        (3, 3, 1.5, "the judge marks down: other detail"),
        (0, 2, 0.5, "the judge marks down: audio"),
    ]
    assert found[0]["what"] == "It falls at 3 s."
