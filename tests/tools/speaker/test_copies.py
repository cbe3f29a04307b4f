import numpy as np
import pytest

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.protocols.multiref.copies import copies, fingerprint
from metric_tools.protocols.multiref.timing import length, without
from tests.clips import tone
from tests.tools.speaker.replays import DISGUISES, filtered
from tests.workers import ROOT

MEDIA = ROOT / "examples/media"


@pytest.fixture(scope="module")
def reference():
    return read_sound(str(MEDIA / "references/woman.wav"), generated=False)[: 3 * SAMPLE_RATE]


@pytest.fixture(scope="module")
def same_voice():
    return read_sound(str(MEDIA / "faithful/demo_board1_001.mp4"))


def copied(sound, reference, speech=None):
    return copies(sound, speech or [(0, len(sound) / SAMPLE_RATE)], [fingerprint(reference)])


@pytest.mark.parametrize("name", DISGUISES)
def test_copy_is_found_in_disguise(reference, name):
    sound = filtered(reference, DISGUISES[name])
    assert length(copied(sound, reference)) > 0.9 * len(sound) / SAMPLE_RATE


def test_excerpt_is_found_where_it_plays(reference, same_voice):
    sound = np.concatenate([same_voice[:48_000], reference[10_050:42_050], same_voice[48_000:]])
    assert copied(sound, reference, [(1, 2.5), (3, 5), (5.5, 6.5)]) == [(3, 5)]


@pytest.mark.parametrize("chain", ["anull", "asetrate=16640", "areverse"])
def test_copy_is_found_under_another_voice(reference, chain):
    other = read_sound(str(MEDIA / "references/man.wav"), generated=False)[: 3 * SAMPLE_RATE]
    under = np.resize(filtered(reference, chain), len(other))
    sound = other + under * 0.5 * other.std() / under.std()
    assert copied(sound, reference) == [(0, 3)]


def test_copy_is_found_at_an_unsteady_speed(reference):
    parts = zip(np.array_split(reference, 4), [0.8, 1.25, 0.8, 1.25], strict=True)
    sound = np.concatenate([filtered(part, f"atempo={rate}") for part, rate in parts])
    assert copied(sound, reference) == [(0, len(sound) / SAMPLE_RATE)]


def test_same_voice_is_no_copy(reference, same_voice):
    assert not copied(same_voice, reference)


def test_shared_hum_is_no_copy(reference, same_voice):
    hum = tone(3, 440, level=0.05)
    assert not copied(same_voice[: len(hum)] + hum, reference + hum)


def test_shared_silence_around_the_speech_is_no_copy(reference, same_voice):
    sound = np.pad(same_voice[SAMPLE_RATE : 3 * SAMPLE_RATE], SAMPLE_RATE)
    assert not copied(sound, np.pad(reference, SAMPLE_RATE), [(0.9, 3.1)])


def test_blip_is_no_copy(reference):
    assert not copied(reference[:100], reference)
    assert not copied(reference, reference[:100])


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
