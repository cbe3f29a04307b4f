import pytest

from metric_tools.whisper import rule
from metric_tools.whisper.utterances import utterances

LINE = "there was once a cheerful little boy named wimbly"


@pytest.mark.parametrize(
    ("lines", "heard", "levels"),
    [
        ([LINE], LINE, [5]),
        ([LINE], LINE.replace("wimbly", "wimbley"), [4]),
        ([LINE], LINE.replace("little ", ""), [4]),
        ([LINE], LINE.replace("a ", "a very "), [4]),
        ([LINE], f"{LINE} you know", [4]),
        ([LINE], "there was a little boy", [3]),
        ([LINE], "a little boy", [2]),
        ([LINE], "please buy a loaf of bread", [1]),
        ([LINE], "", [1]),
        ([], "", []),
        (["wimbly"], "wimbley", [4]),
        (["it is possible"], "it is impossible", [4]),
        (["pay 1000"], "pay 10000", [3]),
        (["good bye my sunflower"], "goodbye my sun flower", [5]),
        (["yes"], f"{LINE} yes {LINE}", [1]),
        (["come here", "go away"], "go away come here", [5, 5]),
        (["come here", "go far away"], "come here nice weather today", [5, 1]),
        (["come here", "come here"], "come here", [5, 1]),
        (["come here", "please come here now"], "please come here now", [1, 5]),
        (["give it to @ now"], "give it to her now", [5]),
        (["give it to @ now"], "give it to at image 1 now", [5]),
        (["give it to @ now"], "give it to now", [4]),
        (["give it to @ now"], "anna", [1]),
        (["hello @", "how are you"], "hello young lady how are you", [5, 5]),
        (["hello @", "how are you"], "hello how are you", [3, 5]),
    ],
)
def test_line_levels(lines, heard, levels):
    ratings = rule.rate_lines([line.split() for line in lines], heard.split())
    assert [rating.level for rating in ratings] == levels


@pytest.mark.parametrize(("levels", "scores"), [([5, 2], (3, 3.5)), ([4], (4, 4))])
def test_score_is_the_floored_mean(levels, scores):
    assert rule.clip_score(levels) == scores


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([], []),
        ([(0, 2), (2.25, 4)], [(0, 4.25)]),
        ([(1, 3), (4, 6)], [(0.75, 3.25), (3.75, 6.25)]),
        ([(1, 1.5), (4, 6)], [(0.75, 6.25)]),
        ([(1, 1.5), (40, 42)], [(0.75, 1.75), (39.75, 42.25)]),
        ([(0.25, 49.75)], [(0, 25), (25, 50)]),
    ],
)
def test_speech_is_divided_at_pauses_and_fits_whispers_window(spans, expected):
    assert utterances(spans) == expected
