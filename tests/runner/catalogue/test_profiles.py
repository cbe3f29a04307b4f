import pytest

from multiref_compass import InputError
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.settings import Settings
from tests.clips import numbered, write_clip
from tests.commands import per_sample
from tests.judge_server import JudgeServer


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "mine.yaml"
    path.write_text(text, encoding=encoding, newline="\r\n")
    return load_profile(str(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_profile_lays_its_entries_over_its_parents(tmp_path, encoding):
    text = "extends: lite\nbackends:\n  visual_quality: {tool: dover}\n  entity_fidelity: null\n"
    profile = load(tmp_path, text, encoding)
    assert (profile.judge, profile.backends["audio_quality"].tool) == ("none", "audiobox")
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
        ("metrics: {own: {fields: [model_name]}}", "cannot have the field 'model_name'"),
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


def with_options(options):
    return f"backends:\n  audio_quality:\n    command: [x]\n    options: {options}"


@pytest.mark.parametrize(
    "value",
    [
        *("2026-01-01", "2026-13-45", "!!binary aGk=", "!!set {a, b}", "{1: a, b: c}", "{no: a}"),
        *("&a [*a]", "&a {<<: *a}", "!!int abc", "!!int ''", "!!bool maybe", "!!float x", ".nan"),
        *('"\\ud800"', '{"\\ud800": 1}', '"\\0"', "{[a]: b}", "!!omap [a: 1]", "!!str [a]"),
        *("9" * 5000, "0x" + "f" * 5000, "1.0e+999", "[" * 40 + "]" * 40),
    ],
    ids=lambda value: value[:20],
)
def test_option_that_is_no_json_value_is_refused_by_its_key(tmp_path, value):
    with pytest.raises(InputError, match=r"mine.yaml, line 4, backends.audio_quality.options.x"):
        load(tmp_path, with_options(f"{{x: {value}}}"))


@pytest.mark.parametrize(
    ("first", "level"),
    [("[x]", "[{}]"), ("{x: 1}", "{{<<: [{}]}}"), ("x" * 10**5, "[{}]")],
    ids=len,
)
def test_aliases_may_not_multiply_without_bound(tmp_path, first, level):
    levels = [f"a{n}: &a{n} " + level.format(", ".join([f"*a{n - 1}"] * 10)) for n in range(1, 12)]
    with pytest.raises(InputError, match="expands to more than the limit"):
        load(tmp_path, with_options(f"{{a0: &a0 {first}, {', '.join(levels)}}}"))


def test_aliases_merges_and_quoted_dates_work(tmp_path):
    profile = load(tmp_path, with_options("{a: &a {n: 1}, b: {<<: *a, c: '2026-01-01'}}"))
    assert profile.backends["audio_quality"].options["b"] == {"n": 1, "c": "2026-01-01"}


JUDGED, HERE, THERE = "anatomical_consistency", "http://localhost:1/v1", "http://localhost:2/v1"


def judged(tmp_path, entry, **flags):
    profile = load(tmp_path, f"backends: {{{JUDGED}: {entry}}}")
    return choose_backends([JUDGED], profile, Settings.without_run(**flags))[JUDGED]


@pytest.mark.parametrize("tool", ["", "tool: judge, "])
@pytest.mark.parametrize("provider", ["gemini", "openai"])
def test_entry_s_own_judge_is_asked_named_and_keyed(tmp_path, monkeypatch, capsys, tool, provider):
    monkeypatch.setenv("GEMINI_API_KEY", "gemini's")
    monkeypatch.setenv("OPENAI_API_KEY", "openai's")
    own = f"{provider}:model-b"
    entry = f"{{{tool}options: {{judge: '{own}'}}}}"
    backend = judged(tmp_path, entry, judge="gemini:model-a", judge_base_url=HERE)
    assert backend.judge == backend.options["judge"] == own
    assert backend.secrets == {"api_key": f"{provider}'s"}
    assert backend.options.get("base_url") == (HERE if provider == "gemini" else None)
    assert "so gemini:model-a is not asked" in capsys.readouterr().err
    assert judged(tmp_path, entry, judge="none").program is None


def test_entry_s_own_server_is_used_and_needs_no_key(tmp_path):
    entry = f"{{tool: judge, options: {{judge: 'openai:b', base_url: '{THERE}'}}}}"
    for flags in ({}, {"judge": "openai:a", "judge_base_url": HERE}):
        backend = judged(tmp_path, entry, **flags)
        assert (backend.judge, backend.options["base_url"]) == ("openai:b", THERE)
        assert backend.blocked is None


def test_tables_name_the_entry_s_own_judge(toy):
    toy.clips(a=[""])
    write_clip(toy.clip("p0", "a"), numbered(10))
    with JudgeServer() as server:
        entry = f"{{tool: judge, options: {{judge: 'gemini:b', base_url: '{server.url}'}}}}"
        (toy.folder / "toy.yaml").write_text(f"backends: {{{JUDGED}: {entry}}}")
        flags = ("--metrics", JUDGED, "--judge", "gemini:a", "--judge-base-url", server.url)
        toy.run(*flags, env={"GEMINI_API_KEY": "sesame"})
    assert [(c.model, c.headers["x-goog-api-key"]) for c in server.requests] == [("b", "sesame")]
    assert per_sample(toy.output, JUDGED)["p0", "a"]["judge"] == "gemini:b"
    assert "judge gemini:b" in (toy.output / f"metrics/{JUDGED}/ranking.md").read_text()


def test_local_judge_that_is_named_as_a_tool_is_still_a_judge(tmp_path):
    entry = "{tool: local_judge, options: {models: {judge: lab/small}}}"
    assert judged(tmp_path, entry, judge="openai:a", judge_base_url=HERE).judge == "local:lab/small"


@pytest.mark.parametrize(
    "entry",
    [
        *("{options: {repeats: '3'}}", "{options: {timeout: long}}", "{options: {fps: []}}"),
        *("{tool: local_judge, options: {models: 3}}", "{tool: brisque, options: {models: [a]}}"),
        "{options: {base_url: 'http://me:secret@localhost'}}",
    ],
)
def test_option_that_the_runner_reads_is_checked(tmp_path, entry):
    with pytest.raises(InputError, match=JUDGED):
        judged(tmp_path, entry)
