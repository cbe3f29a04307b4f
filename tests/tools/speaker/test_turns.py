import numpy as np
import pytest

from metric_tools.protocols.multiref.timing import pieces
from metric_tools.speaker import turns


def test_pieces_cover_the_speech_and_no_pause():
    assert pieces([(0, 1.5), (4, 4.3)], 0.8) == [(0, 0.75), (0.75, 1.5), (4, 4.3)]


def test_pieces_that_sound_alike_form_one_voice_in_whole_turns():
    pieces = [(0, 1), (1, 2), (2, 3), (3, 4), (5, 6)]
    embeddings = np.array([[1, 0], [0.9, 0.1], [0, 1], [1, 0.1], [0.1, 1]])
    assert turns.by_voice(pieces, embeddings, 2) == [[(0, 2), (3, 4)], [(2, 3), (5, 6)]]
    assert turns.by_voice(pieces[:1], embeddings[:1], 2) == [[(0, 1)]]
    assert turns.by_voice([], np.empty(0), 2) == []


def scores_of(cosines):
    return np.interp(turns.own_parts(cosines), [0, 0.5], [1, 5])


@pytest.mark.parametrize(
    ("cosines", "matched"),
    [
        ([[0.1, 0.7], [0.7, 0.2]], {0: 1, 1: 0}),
        ([[0.7, 0.6], [0.2, 0.2]], {0: 0}),
        ([[0.7, -0.1], [0.1, 0.0]], {0: 0, 1: 1}),
        ([[0.1], [0.7]], {1: 0}),
        ([[], []], {}),
    ],
    ids=["in either order", "one doubled", "a stranger", "one missing", "no speech"],
)
def test_no_speech_serves_two_references(cosines, matched):
    cosines = np.array(cosines)
    assert turns.matches(scores_of(cosines), cosines) == matched


def test_voice_between_two_references_loses_its_score_by_degrees():
    earned = []
    for rival in np.arange(0.2, 0.8, 0.01):
        cosines = np.array([[0.7, rival], [0.0, 0.3]])
        scores = scores_of(cosines)
        earned.append(scores[1, 1] if 1 in turns.matches(scores, cosines) else 1)
    assert (earned[0], earned[-1]) == (pytest.approx(3.4), 1)
    assert np.abs(np.diff(earned)).max() < 0.1
