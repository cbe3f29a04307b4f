"""How companions are chosen and planned. Their tools have tests of their own."""

import pytest
import yaml

from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import tool
from multiref_compass.engine.preparation import prepare
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.cache import TaskKeys
from multiref_compass.planning.planner import plan_tasks
from multiref_compass.protocols.multiref.job import job_for
from multiref_compass.settings import Settings

LIPS, FACE = "speech_lip_synchronization", "stable_speaking_frontal_face"


@pytest.fixture
def prepared(tmp_path):
    def prepared(metrics, profile="lite", row=None, **options):
        (tmp_path / "clip.mp4").write_text("never opened")
        fields = {"prompt": 'She says, "Good morning."', "video_path": str(tmp_path / "clip.mp4")}
        sample = Sample(sample_id="p", model_name="m", row=2, **fields | (row or {}))
        places = {name: tmp_path / name for name in ("result_cache", "model_cache")}
        settings = Settings.without_run(
            metrics=metrics, profile=profile, runtime="venv", variables={}, **places, **options
        )
        return prepare(job_for([sample], settings), dry=True)

    return prepared


@pytest.fixture
def own_profile(tmp_path):
    def own_profile(**content):
        (tmp_path / "own.yaml").write_text(yaml.safe_dump({"extends": "lite"} | content))
        return str(tmp_path / "own.yaml")

    return own_profile


def steps_of(job, name):
    return [step.backend.task for step in job.plan.rows[name][0].steps]


@pytest.mark.parametrize("name", ["lite", "reference"])
def test_all_is_the_protocols_metrics_and_companions_are_asked_for(name):
    chosen, companions = load_profile(name).metric_names, list(catalogue().companions)
    assert chosen([]) == chosen(["all"]) == sorted(catalogue().metrics)
    assert chosen(["companions"]) == companions
    assert chosen(["lse_d", "companions"])[0] == "lse_d"
    assert len(chosen(["all", "companions", "lse_d"])) == 14 + len(companions)


def test_every_companion_is_in_no_group_and_has_a_method_version():
    profile = load_profile("reference")
    for name, companion in catalogue().companions.items():
        assert not companion.group
        assert name in tool(profile.backends[name].tool).spec.methods
        assert set(companion.raw_pooled or ()) <= set(companion.columns)


def test_own_metric_with_a_companions_name_stays_the_profiles(own_profile):
    profile = load_profile(own_profile(metrics={"clip_health": {"summary": "Ours"}}))
    assert "clip_health" in profile.metric_names(["all"])
    assert "clip_health" not in [*profile.metric_names(["companions"]), *profile.backends]


@pytest.mark.parametrize(
    "metrics",
    ["content_enjoyment,audio_quality", "audio_quality,content_enjoyment", "content_enjoyment"],
)
def test_reused_metric_is_one_task_under_its_usual_key(prepared, metrics):
    job, alone = prepared(metrics), prepared("audio_quality")
    source, companion = job.plan.tasks
    assert companion.steps == (source,)
    keys = TaskKeys(job.digests)
    assert keys.of(source, []) == keys.of(alone.plan.tasks[0], [])


def test_error_rates_share_one_transcript_in_either_profile(prepared):
    lite = prepared("character_error_rate,word_error_rate")
    assert steps_of(lite, "word_error_rate") == ["timed_lines", "speech_content_accuracy"]
    reference = prepared("character_error_rate", "reference")
    assert list(reference.plan.backends) == ["character_error_rate", "word_error_rate"]
    assert steps_of(reference, "character_error_rate") == ["word_error_rate"]


def test_lse_follows_lip_sync_with_its_filter(prepared):
    job = prepared(f"lse_c,lse_d,{LIPS}", "reference")
    assert [task.backend.task for task in job.plan.tasks] == [FACE, LIPS, "lse_c", "lse_d"]
    assert steps_of(job, LIPS) == [FACE]
    assert steps_of(prepared("lse_c", "reference", judge="none"), "lse_c") == [LIPS]
    assert prepared("lse_c").plan.tasks[0].decided.code == "not_covered"


def test_companion_takes_the_options_of_what_it_reuses(prepared, own_profile):
    models = {"recogniser": "openai/whisper-small"}
    entry = {"tool": "whisper", "options": {"models": models}, "steps": []}
    job = prepared("character_error_rate", own_profile(backends={"speech_content_accuracy": entry}))
    assert [backend.options["models"] for backend in job.plan.backends.values()] == [models] * 3


def test_another_programs_result_is_not_reused(prepared, own_profile):
    job = prepared("content_enjoyment", own_profile(backends={"audio_quality": {"image": "ours"}}))
    [task] = job.plan.tasks
    assert task.backend.program.name == "audiobox"


def test_skipped_companion_costs_no_step(prepared):
    [task] = prepared("word_error_rate", row={"prompt": "A cat."}).plan.tasks
    assert task.decided.code == "not_applicable"


def test_metric_that_is_not_asked_of_a_row_still_feeds_a_companion_that_is(prepared):
    job = prepared("audio_quality,content_enjoyment")
    plan = plan_tasks(
        *(job.plan.samples, job.job.metrics, job.plan.backends, job.digests, {}),
        is_asked=lambda metric, _: metric == "content_enjoyment",
    )
    assert [task.decided for task in plan.tasks] == [None, None]
