import pytest
from pydantic import ValidationError

from metric_tools.syncnet.verdict import Synced, one_figure


def synced(*windows):
    scored = [
        {"outcome": "scored", "lse_c": c, "lse_d": d, "offset_frames": offset}
        for c, d, offset in windows
    ]
    dropped = {"outcome": "not_frontal", "lse_c": 99, "lse_d": 0, "offset_frames": 0}
    return Synced(speech_share_scored=0.5, windows=[*scored, dropped, {"outcome": "too_short"}])


@pytest.mark.parametrize(("figure", "raw", "score"), [("lse_c", 5.625, 4), ("lse_d", 11.5, 2)])
def test_figure_is_the_mean_of_the_scored_windows(figure, raw, score):
    response = one_figure(figure, synced((4.25, 13, 0), (7, 10, 1)))
    assert (response.raw_score, response.score) == pytest.approx((raw, score))


@pytest.mark.parametrize(("figure", "raw"), [("lse_c", 9), ("lse_d", 6)])
def test_a_delay_lowers_the_score_and_not_the_figure(figure, raw):
    response = one_figure(figure, synced((9, 6, -10)))
    assert (response.raw_score, response.score) == (raw, 1)


def test_details_with_no_scored_window_are_refused():
    with pytest.raises(ValidationError, match="no window was scored"):
        synced()
