import pytest

from metric_tools.speaker import rule


@pytest.mark.parametrize(
    ("cosine", "level"),
    [(-0.2, 1), (0.0749, 1), (0.075, 2), (0.15, 3), (0.2249, 3), (0.225, 4), (0.3, 5), (1, 5)],
)
def test_ecapa_levels_are_the_protocols(cosine, level):
    assert rule.score(cosine, rule.ECAPA) == level


@pytest.mark.parametrize(
    ("cosine", "score"),
    [(-1, 1), (-0.078, 1), (0.068, 2), (0.214, 3), (0.287, 3.5), (0.36, 4), (0.506, 5), (1, 5)],
)
def test_ge2e_rises_evenly_through_its_own_thresholds(cosine, score):
    assert rule.score(cosine, rule.GE2E) == score


@pytest.mark.parametrize(("seconds", "stranger", "own"), rule.GE2E_BY_LENGTH)
def test_short_speech_is_set_against_short_genuine_pairs(seconds, stranger, own):
    assert rule.score(stranger, rule.GE2E, seconds) == pytest.approx(1, abs=0.01)
    assert rule.score(own, rule.GE2E, seconds) == rule.score(1, rule.GE2E, seconds) == 5
