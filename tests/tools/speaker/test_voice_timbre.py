import shutil

import numpy as np
import pytest

from metric_tools.contract import Code
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.speaker import rule
from tests.clips import tone, write_sound
from tests.tools.audiobox.tracks import clip_with
from tests.tools.speaker import synthetic
from tests.tools.speaker.pairs import auc, pair_cosines
from tests.workers import run_script, serving

SPOKEN = "speakers/1688/1688-142285-0003.flac"
SAME_SPEAKER = "speakers/1688/1688-142285-0004.flac"
OTHER_SPEAKER = "speakers/3080/3080-5032-0000.flac"
# By Resemblyzer 0.1.4's normalize_volume and embed_utterance, on the speech that Silero finds.
RESEMBLYZER_COSINES = {SAME_SPEAKER: 0.869784, OTHER_SPEAKER: 0.586920}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("speaker")


@pytest.fixture(scope="module")
def compare(venv, data, folder):
    with serving(venv, "speaker", [data, folder], model_cache=folder / "models") as ask:

        def compare(track, reference, encoder=rule.GE2E, **options):
            return ask(
                "voice_timbre_similarity",
                options | {"models": {"encoder": encoder}},
                video_path=clip_with(track, folder / "clip.mov"),
                reference_audio_path=reference,
            )

        yield compare


@pytest.fixture(scope="module")
def speech(data):
    return read_sound(str(data / SPOKEN), generated=False)


def test_same_speaker_pairs_beat_other_speaker_pairs(venv, data):
    assert auc(*pair_cosines(venv, data, rule.GE2E)) >= 0.98


@pytest.mark.parametrize(("reference", "score"), [(SAME_SPEAKER, 5), (OTHER_SPEAKER, 1)])
def test_ge2e_cosine_equals_resemblyzers(compare, data, speech, reference, score):
    response = compare(speech, data / reference)
    assert response.raw_score == pytest.approx(RESEMBLYZER_COSINES[reference], abs=1e-4)
    assert (response.score, response.details["cosine_similarity"]) == (score, response.raw_score)


def test_ecapa_cosine_equals_speechbrains_under_random_weights(compare, venv, data, folder, speech):
    weights = folder / "models" / rule.ECAPA
    weights.mkdir(parents=True)
    sounds = (data / SPOKEN, data / OTHER_SPEAKER)
    expected = run_script(venv, "speaker", synthetic.SCRIPT, weights, *sounds, folders=[data])
    assert expected < 0.99  # or any two embeddings would pass
    response = compare(speech, data / OTHER_SPEAKER, rule.ECAPA)
    assert response.raw_score == pytest.approx(expected, abs=1e-5)
    assert response.score == rule.level(expected, rule.ECAPA)


def test_only_the_speech_is_measured(compare, data, speech):
    details = compare(np.concatenate([tone(3, 200), speech]), data / SAME_SPEAKER).details
    assert details["gen_segments"][0][0] > 2.9
    total = sum(end - start for start, end in details["gen_segments"])
    assert details["gen_speech_sec"] == pytest.approx(total, abs=0.01)


def test_speech_longer_than_one_part_keeps_its_voice(compare, data, speech):
    response = compare(np.tile(speech, 8), data / SPOKEN)
    assert response.details["gen_speech_sec"] > 30
    assert response.raw_score > 0.95


@pytest.mark.parametrize("track", [tone(6, 200), np.zeros(80), None], ids=["tone", "blip", "mute"])
def test_clip_without_speech_is_skipped(compare, data, track):
    assert compare(track, data / SPOKEN, min_speech_sec=0).code == Code.OUTPUT_MISSING


def test_short_speech_is_skipped_unless_the_minimum_is_lowered(compare, data, speech):
    short = speech[: 2 * SAMPLE_RATE]
    assert compare(short, data / SPOKEN).code == Code.OUTPUT_MISSING
    assert compare(short, data / SPOKEN, min_speech_sec=1).status == "scored"


def test_short_reference_is_not_applicable_whatever_the_clip(compare, folder, speech):
    write_sound(folder / "short.wav", speech[: 2 * SAMPLE_RATE])
    assert compare(None, folder / "short.wav").code == Code.NOT_APPLICABLE
    assert compare(speech, "").code == Code.NOT_APPLICABLE


def test_absent_reference_is_an_error(compare, folder, speech):
    assert compare(speech, folder / "absent.wav").code == Code.BAD_MEDIA


def test_overwritten_reference_is_embedded_again(compare, data, folder, speech):
    reference = folder / "reference.flac"
    shutil.copyfile(data / SAME_SPEAKER, reference)
    assert compare(speech, reference).score == 5
    shutil.copyfile(data / OTHER_SPEAKER, reference)
    assert compare(speech, reference).score == 1


def test_encoder_without_thresholds_is_refused(compare, data, speech):
    assert compare(speech, data / SPOKEN, "owner/other").code == Code.CANNOT_START
