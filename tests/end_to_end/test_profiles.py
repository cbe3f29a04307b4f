"""All 14 metrics under both profiles, on the demo."""

import os
import shutil

import pytest
import yaml

from metric_tools.storage.store import file_digest
from multiref_compass import locations
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import tool
from tests import commands
from tests.commands import config, records, run, table, write_manifest
from tests.judge_server import JudgeServer
from tests.tools.entity.rows import place_published_yunet
from tests.workers import ROOT, SYNTHETIC, fetch_weights

pytestmark = pytest.mark.tools

DEMO = ROOT / "examples/demo.csv"
LITE = ("evaluate", "--input", DEMO, "--profile", "lite", "--runtime", "venv")
KEY = {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}
NOT_IN_LITE = {
    *("speech_lip_synchronization", "visual_event_sound_alignment"),
    *("source_correctness", "audio_task_following"),
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("board2", id="one prompt"),
        pytest.param("board1,board2", id="all prompts", marks=pytest.mark.sweep),
    ],
)
def boards(request):
    return request.param


@pytest.fixture(scope="module")
def lite(tmp_path_factory, cache, boards):
    """Without the judge, which takes most of the demo's time."""
    folder = tmp_path_factory.mktemp("lite")
    measured = [name for name in load_profile("lite").backends if name in catalogue().metrics]
    measured += ["character_error_rate", "content_enjoyment"]  # they cost no pass of a model
    chosen = ("--metrics", ",".join(measured), "--boards", boards)
    run(*LITE, *chosen, "--output", folder, "--result-cache", cache)
    return folder


def scores(folder, metric, model):
    return [r["score"] for r in records(folder, metric) if r["model_name"] == model]


@pytest.mark.sweep
@pytest.mark.usefixtures("lite")
def test_lite_scores_all_that_it_covers_with_no_key(cache, tmp_path, boards):
    lite = tmp_path / "run"
    rows = () if "," in boards else ("--models", "faithful", "--boards", boards)
    run(*LITE, "--judge", "local", *rows, "--output", lite, "--result-cache", cache)
    scored = {record["metric"] for record in records(lite) if record["status"] == "scored"}
    assert scored == catalogue().metrics.keys() - NOT_IN_LITE
    assert {r["code"] for r in records(lite) if r["metric"] in NOT_IN_LITE} == {"not_covered"}
    assert config(lite)["provenance"]["detail_binding"]["indicative"]
    assert "not comparable" in (lite / "leaderboard.md").read_text()
    assert (lite / "report.html").exists()


@pytest.mark.parametrize(
    ("metric", "faulty"),
    [
        ("visual_quality", "degraded"),
        ("audio_quality", "degraded"),
        ("speech_content_accuracy", "degraded"),
        ("speech_content_accuracy", "wrong_subject"),
        ("character_error_rate", "wrong_subject"),
        ("content_enjoyment", "degraded"),
        ("entity_fidelity", "wrong_subject"),
        ("voice_timbre_similarity", "wrong_subject"),
    ],
)
def test_each_fault_of_the_demo_lowers_the_metric_that_it_targets(lite, boards, metric, faulty):
    pairs = zip(scores(lite, metric, "faithful"), scores(lite, metric, faulty), strict=True)
    assert [good > bad for good, bad in pairs] == [True] * (3 if "," in boards else 1)


def test_companions_are_read_from_the_results_that_they_reuse(lite):
    def details(metric, key):
        return [record["details"][key] for record in records(lite, metric)]

    enjoyment = [record["raw_score"] for record in records(lite, "content_enjoyment")]
    assert enjoyment == details("audio_quality", "CE")
    heard = details("character_error_rate", "transcript")
    assert heard == details("speech_content_accuracy", "transcript")
    assert not (lite / "metrics/word_error_rate").exists()  # a step here, and not asked for


@pytest.fixture
def one_row(tmp_path):
    (tmp_path / "media").symlink_to(DEMO.parent / "media")
    return write_manifest(tmp_path / "one.csv", table(DEMO)[:1])


def test_entity_tool_is_sent_the_prompt(tmp_path):
    pavement = DEMO.parent / "media/references/pavement.jpg"
    row = {"sample_id": "1", "model_name": "a", "prompt": "The woman in @Image1 waves."}
    row |= {
        "video_path": DEMO.parent / table(DEMO)[0]["video_path"],
        "reference_image_paths": pavement,
    }
    profile = tmp_path / "short.yaml"
    backend = load_profile("lite").backends["entity_fidelity"].model_dump(exclude_unset=True)
    backend["options"]["frames"] = 2
    profile.write_text(
        yaml.safe_dump({"extends": "lite", "backends": {"entity_fidelity": backend}})
    )
    run(
        *("evaluate", "--input", write_manifest(tmp_path / "one.csv", [row]), "--profile", profile),
        *("--metrics", "entity_fidelity", "--runtime", "venv", "--output", tmp_path / "run"),
        *("--result-cache", tmp_path / "cache"),
    )
    (record,) = records(tmp_path / "run", "entity_fidelity")
    assert "the prompt calls it human" in record["details"]["doubtful_roles"]
    assert "Rows that rest on a guess" in (tmp_path / "run/leaderboard.md").read_text()


def test_reference_scores_all_fourteen(one_row, reference_models, data, tmp_path, monkeypatch):
    fetch_weights("audiobox")
    audiobox = "facebook/audiobox-aesthetics"
    shutil.copytree(locations.model_cache() / audiobox, reference_models / audiobox)
    models = shutil.copytree(reference_models, tmp_path / "models", copy_function=os.symlink)
    place_published_yunet(data, models)
    # The runner holds each file to its pin, so the synthetic ones are pinned in their place.
    for spec in (tool(name).spec for name in SYNTHETIC):
        for name in spec.models.values():
            weights = spec.weights_of(name)
            for file in weights.sha256 if name != "opencv/face_detection_yunet" else ():
                monkeypatch.setitem(weights.sha256, file, file_digest(models / weights.repo / file))
    backends = {
        "entity_fidelity": {"tool": "entity", "options": {"frames": 4}},
        "speech_lip_synchronization": {"tool": "syncnet", "options": {"detect_every": 5}},
    }
    profile = tmp_path / "synthetic.yaml"
    profile.write_text(yaml.safe_dump({"extends": "reference", "backends": backends}))
    places = ("--output", tmp_path / "run", "--result-cache", tmp_path / "cache")
    places += ("--profile", profile)
    with JudgeServer() as server:
        flags = ("--model-cache", models, "--judge-base-url", server.url)
        run("evaluate", "--input", one_row, *places, *flags, "--runtime", "venv", env=KEY)
    outcomes = {r["metric"]: r["code"] or r["status"] for r in records(tmp_path / "run")}
    steps = dict.fromkeys(catalogue().steps.keys() - {"face_identity"}, "done")  # that is lite's
    assert outcomes == dict.fromkeys(catalogue().metrics, "scored") | steps
    assert config(tmp_path / "run")["metrics"] == sorted(catalogue().metrics)


def test_missing_weights_and_key_are_said_first_and_the_other_metrics_run(one_row, tmp_path):
    profile = tmp_path / "mixed.yaml"
    profile.write_text("extends: reference\nbackends: {visual_quality: {tool: brisque}}")
    metrics = "visual_quality,audio_quality,detail_binding"
    process = commands.start(
        *("evaluate", "--input", one_row, "--output", tmp_path / "run", "--profile", profile),
        *("--metrics", metrics, "--runtime", "venv", "--result-cache", tmp_path / "cache"),
        *("--model-cache", tmp_path / "empty"),
        variables={"HF_HUB_OFFLINE": "1"},
    )
    output = process.communicate()[0]
    assert process.returncode == 1, output
    codes = [record["code"] for record in records(tmp_path / "run")]
    assert codes == [None, "weights_missing", "credentials"]
    before_the_run = output.partition("visual_quality: 1 of 1")[0]
    assert f"put them in {tmp_path}/empty/facebook/audiobox-aesthetics" in before_the_run
    assert "set GEMINI_API_KEY" in before_the_run


def test_first_fetch_fills_an_empty_cache_and_keeps_bars_out_of_the_log(tmp_path):
    for placed in ("opencv", "davisking"):  # a test machine may not reach their makers
        shutil.copytree(locations.model_cache() / placed, tmp_path / placed)
    chosen = ("--profile", "lite", "--metrics", "entity_fidelity,audio_quality")
    process = commands.start("tools", "fetch", *chosen, "--model-cache", tmp_path)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert len(list(tmp_path.glob("facebook/*/model.safetensors"))) == 3
    assert "%|" not in output


def test_model_that_several_metrics_share_is_asked_for_once(one_row, tmp_path):
    process = commands.start(
        *("evaluate", "--input", one_row, "--output", tmp_path / "run", "--profile", "lite"),
        *("--metrics", "detail_binding,detail_preservation", "--model-cache", tmp_path / "empty"),
        *("--judge", "local"),
        variables={"HF_HUB_OFFLINE": "1"},
    )
    assert process.communicate()[0].count("cannot download") == 1
    assert [record["code"] for record in records(tmp_path / "run")] == ["weights_missing"] * 2


def test_half_downloaded_weights_are_refused(one_row, tmp_path):
    fetch_weights("audiobox")
    audiobox = "facebook/audiobox-aesthetics"
    copy = tmp_path / "models" / audiobox
    shutil.copytree(
        locations.model_cache() / audiobox, copy, ignore=lambda *_: ["model.safetensors"]
    )
    with (locations.model_cache() / audiobox / "model.safetensors").open("rb") as whole:
        (copy / "model.safetensors").write_bytes(whole.read(2**20))
    flags = ("--metrics", "audio_quality", "--model-cache", tmp_path / "models")
    result = run("evaluate", "--input", one_row, "--output", tmp_path / "run", *flags, status=1)
    assert (
        f"model.safetensors is damaged or is not the published file; delete {copy}" in result.output
    )
