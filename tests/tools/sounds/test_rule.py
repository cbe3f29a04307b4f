import numpy as np
import pytest

from metric_tools.protocols.multiref.asked_sounds import Asked
from metric_tools.protocols.multiref.asked_sounds.vocabulary import KINDS
from metric_tools.sounds import rule
from metric_tools.sounds.pauses import pauses_of

CLASSES = sorted({"Speech"}.union(*(kind.classes for kind in KINDS.values())))
DOG, RAIN = Asked("a dog", ("Dog", "Bark"), "a dog barks"), Asked("rain", ("Rain",), "rain")
MUSIC, NO_MUSIC = (Asked("music", ("Music",), "music", forbidden) for forbidden in (False, True))
ALL = slice(None)


def hearing(*heard):
    """Of 20 windows. Each argument is a class, its output and its windows."""
    outputs = np.zeros((20, len(CLASSES)), np.float32)
    for name, output, windows in heard:
        outputs[windows, CLASSES.index(name)] = output
    return rule.Hearing(CLASSES, outputs)


@pytest.mark.parametrize(
    ("bark", "speech", "outcome", "strength"),
    [
        (0.9, 0, "heard", 1),
        (0.2, 0, "heard", 1),
        (0.05, 0, "faint", 0.269),
        (0.01, 0, "not heard", 0),
        (0.05, 1, "heard", 0.848),
        (0, 1, "masked", 0),
    ],
)
def test_faint_sound_counts_for_more_under_speech_but_speech_earns_nothing(
    bark, speech, outcome, strength
):
    verdict = rule.verdict(DOG, hearing(("Bark", bark, 8), ("Speech", speech, ALL)))
    assert (verdict.outcome, verdict.strength) == (outcome, strength)


def test_sound_between_the_words_counts_unless_it_is_music():
    talk, pauses = hearing(("Speech", 1, ALL)), hearing(("Rain", 0.3, 2), ("Music", 0.9, ALL))
    outcomes = [rule.verdict(sound, talk, pauses).outcome for sound in (RAIN, DOG, MUSIC)]
    assert outcomes == ["heard", "masked", "masked"]


@pytest.mark.parametrize(("below_db", "weight"), [(15, 1), (30, 0.5), (45, 0), (200, 0)])
def test_pauses_hold_the_background_and_count_less_as_it_fades(below_db, weight):
    noise = np.random.default_rng(0).normal(0, 0.2, 48_000).astype(np.float32)
    words = np.arange(len(noise)) % 16_000 < 6_000
    background = 10 ** (-below_db / 20)
    sound, counts = pauses_of(noise * np.where(words, 1, background).astype(np.float32))
    assert sound.std() == pytest.approx(0.2 * background, rel=0.2) or not weight
    assert counts == pytest.approx(weight, abs=0.15)


def test_verdict_has_the_time_of_the_best_stretch():
    verdict = rule.verdict(DOG, hearing(("Dog", 0.3, 1), ("Bark", 0.9, slice(8, 11))))
    assert (verdict.start, verdict.end) == pytest.approx((1.95, 3.4125))


def test_noise_is_not_rain():
    assert rule.verdict(RAIN, hearing(("Rain", 0.6, ALL), ("Pink noise", 0.7, ALL))).strength == 0


def test_music_must_last():
    assert rule.verdict(MUSIC, hearing(("Music", 0.9, slice(8, 10)))).strength == 0
    assert rule.verdict(MUSIC, hearing(("Music", 0.9, slice(8, 12)))).strength == 1


@pytest.mark.parametrize(
    ("sounds", "heard", "share"),
    [
        ([DOG, RAIN], ["Dog"], 0.5),
        ([DOG, NO_MUSIC], ["Dog"], 1),
        ([DOG, NO_MUSIC], ["Dog", "Music"], 0.5),
        ([DOG, NO_MUSIC], ["Rain"], 0),
        ([NO_MUSIC], ["Rain"], 1),
        ([NO_MUSIC], ["Music"], 0),
    ],
)
def test_what_is_forbidden_only_takes_away(sounds, heard, share):
    found = hearing(*((name, 0.9, ALL) for name in heard))
    assert 1 - sum(rule.losses([rule.verdict(sound, found) for sound in sounds])) == share


def test_medley_loses_and_a_scene_does_not():
    names = ["Dog", "Rain", "Sneeze", "Helicopter", "Clock"]
    medley = hearing(*((name, 0.9, slice(4 * n, 4 * n + 4)) for n, name in enumerate(names)))
    assert sorted(rule.stray_sounds([DOG], medley)) == sorted(names[1:])
    assert (rule.focus(4, 1, seconds=5), rule.focus(2, 1, seconds=5)) == (pytest.approx(1 / 3), 1)
    assert rule.focus(4, 1, seconds=20) == 1


def test_names_for_one_sound_are_one_stray():
    assert len(rule.stray_sounds([RAIN], hearing(("Dog", 0.9, ALL), ("Bark", 0.8, ALL)))) == 1
