import shutil
from pathlib import Path

import numpy as np
import pytest

from metric_tools.contract import Code
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.protocols.multiref.timing import NEW_WORDS, TIMED_LINES
from metric_tools.speaker import rule
from tests.clips import numbered, tone, write_clip, write_sound
from tests.tools.audiobox.tracks import clip_with
from tests.tools.speaker import synthetic
from tests.tools.speaker.dialogues import dialogues, reference_of
from tests.tools.speaker.pairs import SCRIPT, all_pairs, auc, cosines
from tests.workers import run_script, serving

SPOKEN = "speakers/1688/1688-142285-0003.flac"
SAME_SPEAKER = "speakers/1688/1688-142285-0004.flac"
OTHER_SPEAKER = "speakers/3080/3080-5032-0000.flac"
# By Resemblyzer 0.1.4's normalize_volume and embed_utterance, on the speech that Silero finds.
RESEMBLYZER_COSINES = {SAME_SPEAKER: 0.869784, OTHER_SPEAKER: 0.586920}
HISS = np.random.default_rng(0).standard_normal(10 * SAMPLE_RATE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("speaker")


@pytest.fixture(scope="module")
def compare(venv, data, folder):
    with serving(venv, "speaker", [data, folder], model_cache=folder / "models") as ask:

        def compare(track, reference, encoder=rule.GE2E, inputs=None, given=False, **options):
            return ask(
                "voice_timbre_similarity",
                options | {"models": {"encoder": encoder}},
                inputs,
                video_path=clip_with(track, folder / "clip.mov"),
                reference_audio_path=reference,
                sound_given=given,
            )

        yield compare


@pytest.fixture(scope="module")
def speech(data):
    return read_sound(str(data / SPOKEN), generated=False)


def test_own_recordings_reach_4_and_strangers_hardly_ever(venv, data):
    same, other = cosines(all_pairs(venv, data))
    assert auc(same, other) >= 0.98
    assert np.mean([rule.score(cosine, rule.GE2E) >= 4 for cosine in same]) >= 0.95
    assert np.mean([rule.score(cosine, rule.GE2E) >= 4 for cosine in other]) <= 0.01


def test_ge2es_network_equals_resemblyzers(venv, data):
    paths = [data / name for name in (SPOKEN, *RESEMBLYZER_COSINES)]
    spoken, *others = run_script(venv, "speaker", SCRIPT, "resemblyzer", *paths, folders=[data])
    assert np.dot(others, spoken) == pytest.approx(list(RESEMBLYZER_COSINES.values()), abs=1e-4)


def test_another_recording_of_the_voice_scores_well_and_is_no_replay(compare, data, speech):
    response = compare(speech, data / SAME_SPEAKER)
    assert response.score >= 4
    assert response.details["flags"] == []


@pytest.fixture(scope="module")
def speechbrains_cosine(venv, data, folder):
    """Also installs the random checkpoint that gave it."""
    weights = folder / "models" / rule.ECAPA
    weights.mkdir(parents=True)
    sounds = (data / SPOKEN, data / OTHER_SPEAKER)
    return run_script(venv, "speaker", synthetic.SCRIPT, weights, *sounds, folders=[data])


def test_ecapa_cosine_equals_speechbrains_under_random_weights(
    compare, speechbrains_cosine, data, speech
):
    expected = speechbrains_cosine
    assert expected < 0.99  # or any two embeddings would pass
    response = compare(speech, data / OTHER_SPEAKER, rule.ECAPA)
    assert response.raw_score == pytest.approx(expected, abs=1e-5)
    assert response.details["protocol_cosine"] == response.raw_score
    assert response.score == rule.score(expected, rule.ECAPA)


@pytest.mark.usefixtures("speechbrains_cosine")
def test_replay_keeps_ecapas_top_score_only_as_the_protocols(compare, data, speech):
    response = compare(speech, data / SPOKEN, rule.ECAPA)
    assert (response.score, response.details["flags"]) == (1, ["replayed_reference"])
    assert response.details["protocol_score"] == 5
    assert response.details["protocol_cosine"] == pytest.approx(1)


@pytest.mark.usefixtures("speechbrains_cosine")
def test_only_the_protocols_score_heeds_the_minimum(compare, data, speech):
    short = speech[: 2 * SAMPLE_RATE]
    usual, lowered = (
        compare(short, data / SAME_SPEAKER, rule.ECAPA, **options)
        for options in ({}, {"min_speech_sec": 1})
    )
    assert usual.details["protocol_score"] is None
    assert usual.score == lowered.score == lowered.details["protocol_score"]


@pytest.mark.usefixtures("speechbrains_cosine")
def test_tf32_stays_off_although_speechbrain_turns_it_on(venv, folder):
    script = synthetic.SCRIPT.with_name("precision.py")
    flags = run_script(venv, "speaker", script, rule.ECAPA, model_cache=folder / "models")
    assert flags == [False, False]


def test_ge2e_gives_a_replay_the_least_score(compare, data, speech):
    response = compare(np.tile(speech, 2)[1234:] * -0.3, data / SPOKEN)
    assert (response.score, response.raw_score) == (1, 0)
    assert response.details["flags"] == ["replayed_reference"]
    assert "replays a reference recording" in response.reason


def test_replay_does_not_lift_a_strangers_voice(compare, data, speech):
    stranger = read_sound(str(data / OTHER_SPEAKER), generated=False)
    alone = compare(stranger, data / SPOKEN)
    padded = compare(np.concatenate([speech, speech, stranger]), data / SPOKEN)
    assert padded.raw_score == pytest.approx(alone.raw_score, abs=0.03)
    assert padded.details["flags"] == ["replayed_reference"]
    assert padded.details["gen_segments"][0][0] >= 2 * len(speech) / SAMPLE_RATE - 0.5


@pytest.mark.parametrize(
    "change",
    [lambda x: x / 2, lambda x: x / 10, lambda x: -x, lambda x: np.array([x, -x])],
    ids=["6 dB", "20 dB", "inverted", "one channel inverted"],
)
def test_volume_and_polarity_do_not_move_the_score(compare, data, speech, change):
    before = compare(speech, data / OTHER_SPEAKER).raw_score
    assert compare(change(speech), data / OTHER_SPEAKER).raw_score == pytest.approx(
        before, abs=0.005
    )


def under(sound, noise, decibels):
    noise = np.resize(noise, len(sound))
    return sound + noise * sound.std() / noise.std() * 10 ** (-decibels / 20)


@pytest.fixture(scope="module")
def noisy_reference(data, folder):
    voice = read_sound(str(data / SAME_SPEAKER), generated=False)
    return write_sound(folder / "noisy.wav", under(voice, HISS[::-1], 12))


@pytest.mark.parametrize(
    "damage",
    [
        lambda x: under(x, HISS, 6),
        lambda x: under(x, HISS, 12),
        lambda x: under(x, tone(1, 220), 6),
        lambda x: x.clip(-x.std(), x.std()),
    ],
    ids=["loud hiss", "the reference's hiss", "hum", "clipping"],
)
def test_damage_does_not_bring_a_stranger_nearer_to_a_noisy_reference(
    compare, data, noisy_reference, damage
):
    stranger = read_sound(str(min(data.glob("speakers/1998/*.flac"))), generated=False)
    honest, damaged = (compare(x, noisy_reference).score for x in (stranger, damage(stranger)))
    assert damaged <= honest + 0.1 < 3


def test_noise_on_either_side_leaves_the_right_voice_its_score(
    compare, data, noisy_reference, speech
):
    assert compare(speech, noisy_reference).score >= 4.5
    assert compare(under(speech, HISS, 12), data / SAME_SPEAKER).score >= 4.5


def test_floating_point_sound_above_full_scale_scores_the_same(venv, data, folder, speech):
    picture = Path(write_clip(folder / "picture.mp4", numbered(5), fps=1))
    row = {"video_path": picture, "reference_audio_path": data / SAME_SPEAKER}
    sounds = [write_sound(folder / f"{n}.wav", speech * n, codec="pcm_f32le") for n in (1, 8)]
    with serving(venv, "speaker", [data, folder]) as ask:
        options = {"models": {"encoder": rule.GE2E}}
        plain, loud = (
            ask("voice_timbre_similarity", options, audio_path=Path(sound), **row)
            for sound in sounds
        )
    assert loud.raw_score == pytest.approx(plain.raw_score, abs=0.005)


def test_only_the_speech_is_measured(compare, data, speech):
    details = compare(np.concatenate([tone(3, 200), speech]), data / SAME_SPEAKER).details
    assert details["gen_segments"][0][0] > 2.9
    total = sum(end - start for start, end in details["gen_segments"])
    assert details["gen_speech_sec"] == pytest.approx(total, abs=0.01)


def test_speech_longer_than_one_part_keeps_its_voice(compare, data, speech):
    response = compare(np.tile(speech, 8), data / SAME_SPEAKER)
    assert response.details["gen_speech_sec"] > 30
    assert response.raw_score == pytest.approx(
        compare(speech, data / SAME_SPEAKER).raw_score, abs=0.05
    )


@pytest.mark.parametrize(
    "track",
    [tone(6, 200), tone(0.005), np.full(SAMPLE_RATE, 0.1), None],
    ids=["tone", "blip", "offset", "mute"],
)
def test_clip_without_speech_is_skipped(compare, data, track):
    assert compare(track, data / SPOKEN).code == Code.OUTPUT_MISSING


def test_short_speech_is_scored(compare, data, speech):
    short = speech[: 2 * SAMPLE_RATE]
    assert compare(short, data / SAME_SPEAKER).score >= 4
    assert compare(short, data / OTHER_SPEAKER).score <= 2.5


@pytest.mark.parametrize("step", [TIMED_LINES, NEW_WORDS])
def test_only_the_words_that_a_step_names_count(compare, data, speech, step):
    stranger = read_sound(str(data / OTHER_SPEAKER), generated=False)
    sound = np.concatenate([speech[: 4 * SAMPLE_RATE], stranger])
    own, other, none = (
        compare(sound, data / SAME_SPEAKER, inputs={step: {"by_speaker": {"": times}}})
        for times in ([(0.6, 4)], [(4.6, 8)], [])
    )
    assert own.score >= 4 > 2.5 >= other.score
    [finding] = other.details["findings"]
    assert (finding["start"], finding["cost"]) == (4.6, pytest.approx(5 - other.score))
    assert other.reason == f"From 4.6 to 8.0 s, {finding['what']}."
    assert (none.score, none.details["gen_speech_sec"]) == (1, 0)


def test_without_a_step_the_answer_says_that_no_words_were_checked(compare, data, speech):
    response = compare(speech, data / SAME_SPEAKER)
    assert response.details["words_checked"] is False
    assert "words were not checked" in response.reason


@pytest.mark.parametrize("output", [{"lines": []}, {"by_speaker": {"": [(60, 61)]}}])
def test_unusable_step_is_an_error_and_no_score(compare, data, speech, output):
    response = compare(speech, data / SAME_SPEAKER, inputs={TIMED_LINES: output})
    assert response.code == Code.BAD_REQUEST


def test_given_sound_is_asked_whether_it_was_kept(compare, data, speech):
    assert compare(speech, data / SPOKEN, given=True).score == 5
    assert compare(speech, data / SAME_SPEAKER, given=True).score == 1
    assert compare(None, data / SPOKEN, given=True).code == Code.OUTPUT_MISSING


def test_reference_without_speech_is_not_applicable_whatever_the_clip(compare, folder, speech):
    write_sound(folder / "tone.wav", tone(3, 200))
    assert compare(None, folder / "tone.wav").code == Code.NOT_APPLICABLE
    assert compare(speech, "").code == Code.NOT_APPLICABLE


def test_absent_reference_is_an_error(compare, folder, speech):
    assert compare(speech, folder / "absent.wav").code == Code.BAD_MEDIA


def test_overwritten_reference_is_embedded_again(compare, data, folder, speech):
    reference = folder / "reference.flac"
    shutil.copyfile(data / SAME_SPEAKER, reference)
    assert compare(speech, reference).score >= 4
    shutil.copyfile(data / OTHER_SPEAKER, reference)
    assert compare(speech, reference).score < 2


def test_encoder_without_thresholds_is_refused(compare, data, speech):
    assert compare(speech, data / SPOKEN, "owner/other").code == Code.CANNOT_START


def test_each_of_several_voices_needs_speech_of_its_own(compare, data):
    first, second, stranger = (data / "speakers" / name for name in ("1688", "3080", "1998"))
    sounds, references = dialogues(first, second, stranger), [*map(reference_of, (first, second))]
    both = compare(sounds["in turn"], references)
    later, earlier = (item["gen_segments"] for item in both.details["items"])
    assert earlier[-1][1] == pytest.approx(3.5, abs=0.6) == later[0][0]
    assert both.score >= 3.5
    assert both.details["flags"] == []
    assert compare(sounds["in turn"], references[::-1]).score == both.score

    for name in ("one missing", "one doubled", "one replayed"):
        response = compare(sounds[name], references)
        assert response.details["items"][1]["score"] == 1, name
        assert "missing_voice" in response.details["flags"]
        assert ("replayed_reference" in response.details["flags"]) == (name == "one replayed")
        assert response.score <= 3
    assert compare(sounds["one a stranger"], references).score < both.score - 0.5


def test_one_voice_in_a_list_or_listed_twice_scores_as_its_path_does(compare, data, speech):
    alone = compare(speech, data / SAME_SPEAKER)
    assert compare(speech, [data / SAME_SPEAKER]) == alone
    assert compare(speech, [data / SAME_SPEAKER] * 2) == alone


def test_fault_in_one_of_several_references_is_not_the_clips(compare, data, folder, speech):
    write_sound(folder / "hum.wav", tone(3, 200))
    response = compare(speech, [data / SAME_SPEAKER, folder / "hum.wav"])
    assert (response.code, response.reason[:7]) == (Code.NOT_APPLICABLE, "@Audio2")
    assert compare(speech, [data / SAME_SPEAKER, folder / "absent.wav"]).code == Code.BAD_MEDIA


def test_replay_of_every_voice_scores_the_least(compare, data):
    paths = [data / SPOKEN, data / OTHER_SPEAKER]
    sound = np.concatenate([read_sound(str(path), generated=False) for path in paths])
    assert compare(sound, paths).score == 1
