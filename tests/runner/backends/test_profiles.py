import pytest

from multiref_compass import InputError
from multiref_compass.backends.choosing import choose_backends
from multiref_compass.backends.profiles import load_profile
from multiref_compass.settings import Settings


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "mine.yaml"
    path.write_text(text, encoding=encoding, newline="\r\n")
    return load_profile(str(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_profile_lays_its_entries_over_its_parents(tmp_path, encoding):
    text = "extends: lite\nbackends:\n  visual_quality: {tool: dover}\n  entity_fidelity: null\n"
    profile = load(tmp_path, text, encoding)
    assert (profile.judge, profile.backends["audio_quality"].tool) == ("local", "audiobox")
    assert profile.backends["entity_fidelity"] is None
    assert profile.metric("visual_quality").paper_scale == "raw_score"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("judge: local\njudge: gemini", "line 1: 'judge' stands twice"),
        ("backends: {audio_qualty: null}", "did you mean 'audio_quality'"),
        ("backend: {}", "backend: Extra inputs"),
        ("backends: {audio_quality: {tool: a, image: b}}", "only one of tool, image and command"),
        ("backends: {audio_quality: {steps: [nap]}}", "there is no step 'nap'"),
        ("metrics: {../up: {}}", "should match pattern"),
        ("metrics: {own: {fields: [video]}}", "the field 'video' .did you mean 'video_path'"),
        ("extends: heavy", "'extends' must be lite or reference"),
        ("judge:\n\tlocal", "line 2"),
    ],
)
def test_bad_profile_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_flag_wins_over_the_profile_only_when_it_is_given(tmp_path):
    name = "voice_timbre_similarity"
    profile = load(
        tmp_path, f"backends: {{{name}: {{tool: speaker, options: {{min_speech_sec: 1}}}}}}"
    )
    for flag, seconds in ((None, 1), (2.5, 2.5)):
        settings = Settings.without_run(voice_timbre_min_speech_sec=flag)
        assert choose_backends([name], profile, settings)[name].options["min_speech_sec"] == seconds
