import pytest

from metric_tools.speaker import rule


@pytest.mark.parametrize(
    ("cosine", "level"),
    [(-0.2, 1), (0.0749, 1), (0.075, 2), (0.15, 3), (0.2249, 3), (0.225, 4), (0.3, 5), (1, 5)],
)
def test_ecapa_levels_are_the_protocols(cosine, level):
    assert rule.level(cosine, rule.ECAPA) == level


def test_ge2e_has_thresholds_of_its_own():
    assert rule.level(0.5, rule.GE2E) == 1
