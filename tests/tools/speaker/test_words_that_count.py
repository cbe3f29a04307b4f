import numpy as np
import pytest

from metric_tools.media import SAMPLE_RATE, read_sound
from tests.tools.speaker.replays import DISGUISES, filtered
from tests.tools.speaker.with_words import scoring

SPOKEN = "speakers/1688/1688-142285-0003.flac"
LINE = "I really liked that account of himself better than anything else he said."
SAME_SPEAKER = "speakers/1688/1688-142285-0004.flac"
STRANGER = "speakers/3080/3080-5032-0000.flac"
STRANGERS_LINE = "But I am hugely pleased that you have seen my lady."


@pytest.fixture(scope="module")
def score(venv, data, tmp_path_factory):
    with scoring(venv, data, tmp_path_factory.mktemp("words_that_count")) as score:
        yield score


@pytest.fixture(scope="module")
def speech(data):
    return read_sound(str(data / SPOKEN), generated=False)


@pytest.mark.parametrize("line", [LINE, ""], ids=["the asked line", "words of its own"])
def test_right_voice_counts(score, data, speech, line):
    response = score(speech, data / SAME_SPEAKER, line)
    assert response.score >= 4.5
    assert response.details["words_checked"]


def test_whole_short_line_is_scored(score, data, speech):
    short, line = speech[: round(2.7 * SAMPLE_RATE)], "I really liked that account of himself."
    response = score(short, data / SAME_SPEAKER, line)
    assert response.details["gen_speech_sec"] < 2.5
    assert response.score >= 4


def test_right_voice_earns_nothing_for_other_words(score, data, speech):
    response = score(speech, data / SAME_SPEAKER, STRANGERS_LINE)
    assert response.score == 1
    assert "no speech says an asked line" in response.reason


@pytest.mark.parametrize("line", [LINE, ""], ids=["it says the line", "no line"])
@pytest.mark.parametrize("name", ["4% faster", "hurried", "two semitones higher", "reversed"])
def test_no_replay_wins(score, data, speech, name, line):
    assert score(filtered(speech, DISGUISES[name]), data / SPOKEN, line).score == 1


def test_kept_sound_that_is_not_declared_is_told_the_cure(score, data):
    case = data / "references/ra2v-1"
    line = "How about how I feel now, seeing my name on a list of people who should be dead?"
    response = score(read_sound(str(case / "ours.mp4")), case / "44.wav", line)
    assert (response.score, response.details["gen_speech_sec"]) == (1, 0)
    assert "set sound_given" in response.reason


def test_reference_does_not_lift_a_stranger_who_says_the_line(score, data, speech):
    stranger = read_sound(str(data / STRANGER), generated=False)
    alone = score(stranger, data / SPOKEN, STRANGERS_LINE).score
    after = np.concatenate([stranger, speech])
    assert score(after, data / SPOKEN, STRANGERS_LINE).score == pytest.approx(alone, abs=0.25)
    under = stranger + 0.3 * speech[::-1][: len(stranger)]
    assert score(under, data / SPOKEN, STRANGERS_LINE).score <= alone
