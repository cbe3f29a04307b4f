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


@pytest.mark.parametrize(
    ("cosines", "matched"),
    [
        ([[0.5, 0.9], [0.9, 0.6]], {0: 1, 1: 0}),
        ([[0.9, 0.8], [0.7, 0.7]], {0: 0}),
        ([[0.9, 0.4], [0.5, 0.5]], {0: 0, 1: 1}),
        ([[0.5], [0.9]], {1: 0}),
        ([[], []], {}),
    ],
    ids=["in either order", "one doubled", "a stranger", "one missing", "no speech"],
)
def test_no_speech_serves_two_references(cosines, matched):
    assert turns.matches(np.array(cosines)) == matched
