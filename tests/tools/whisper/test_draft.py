import pytest

from metric_tools.whisper.draft import continuation


@pytest.mark.parametrize(
    ("written", "guessed"),
    [
        ([], [1, 2, 3, 2, 4]),
        ([1, 2], [3, 2, 4]),
        ([3, 2], [4]),
        ([9, 3], [2, 4]),
        ([1, 9], []),
        ([2, 4], []),
    ],
)
def test_guess_follows_the_last_written_tokens(written, guessed):
    assert continuation(written, [1, 2, 3, 2, 4]) == guessed
