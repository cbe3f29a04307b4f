import pytest

from metric_tools.protocols.multiref.timing import TimedLine
from metric_tools.speaker.pace import unhurried_seconds


@pytest.mark.parametrize(
    ("said", "speech", "seconds"),
    [((0, 1), (0, 1), 1.5), ((0, 0.5), (0, 0.5), 1.5), ((0, 2), (0, 2), 2), ((0, 1), (3, 4), 1)],
    ids=["fast", "twice as fast", "slow", "another voice's line"],
)
def test_hurried_line_counts_for_its_ordinary_length(said, speech, seconds):
    line = TimedLine(speaker="", text="We need to decide soon.", start=said[0], end=said[1])
    unsaid = TimedLine(speaker="", text="I agree.", start=None, end=None)
    assert unhurried_seconds([speech], [line, unsaid]) == pytest.approx(seconds)
