import numpy as np
import pytest

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.speaker.replay import copies, without
from tests.clips import tone
from tests.tools.speaker.replays import replays
from tests.workers import ROOT

MEDIA = ROOT / "examples/media"


@pytest.fixture(scope="module")
def reference():
    return read_sound(str(MEDIA / "references/woman.wav"), generated=False)


@pytest.fixture(scope="module")
def same_voice():
    return read_sound(str(MEDIA / "faithful/demo_board1_001.mp4"))


def test_copy_is_found_however_it_was_played(reference, tmp_path):
    for name, sound in replays(reference, tmp_path).items():
        found = sum(end - start for start, end in copies(sound, reference))
        assert found > 0.9 * len(sound) / SAMPLE_RATE, name


def test_excerpt_is_found_where_it_plays(reference, same_voice):
    sound = np.concatenate([same_voice[:48_000], reference[20_050:52_050], same_voice[48_000:]])
    assert copies(sound, reference) == [pytest.approx((3, 5), abs=0.6)]


def test_same_voice_is_no_copy_even_in_the_same_words(reference, same_voice):
    assert not copies(same_voice, reference)
    assert not copies(read_sound(str(MEDIA / "degraded/demo_board1_001.mp4")), same_voice)


def test_shared_hum_or_silence_is_no_copy(reference, same_voice):
    hum = tone(4, 440, level=0.05)
    assert not copies(same_voice[: len(hum)] + hum, reference[: len(hum)] + hum)
    assert not copies(np.pad(same_voice, 32_000), np.pad(reference, 32_000))


def test_sound_shorter_than_a_window_is_no_copy(reference):
    assert not copies(reference[:100], reference)
    assert not copies(reference, reference[:100])


@pytest.mark.parametrize(
    ("removed", "left"),
    [
        ([], [(1, 3), (4, 6)]),
        ([(0, 7)], []),
        ([(2, 5)], [(1, 2), (5, 6)]),
        ([(1.5, 2), (3, 4)], [(1, 1.5), (2, 3), (4, 6)]),
    ],
)
def test_copies_are_cut_out_of_the_speech(removed, left):
    assert without([(1, 3), (4, 6)], removed) == left
