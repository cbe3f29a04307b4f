"""The bare command does the most that it can, and fetches nothing for what cannot run."""

import json

import pytest

from multiref_compass.catalogue.programs import tool
from tests.commands import config, records, run, start, table, write_manifest
from tests.judge_server import JudgeServer
from tests.servers import served
from tests.workers import ROOT

DEMO = ROOT / "examples/demo.csv"


@pytest.fixture
def command(tmp_path):
    (tmp_path / "media").symlink_to(DEMO.parent / "media")
    manifest = write_manifest(tmp_path / "one.csv", table(DEMO)[:1])
    places = ("--output", tmp_path / "run", "--result-cache", tmp_path / "cache")
    return ("evaluate", "--input", manifest, *places, "--model-cache", tmp_path / "models")


@pytest.mark.parametrize("flags", [(), ("--metrics", "all,companions"), ("--max-cost", "5")])
def test_all_metrics_with_no_judge_and_no_key_are_scored_by_lite(command, flags):
    said = run(*command, *flags, "--dry-run").output
    assert said.count("profile: lite, with no judge") == 1 and "GEMINI_API_KEY" in said
    assert "Damage checks" in said and "DOVER" not in said and "local:" not in said


@pytest.mark.parametrize(
    ("flags", "variables"),
    [
        (("--metrics", "visual_quality"), {}),
        (("--profile", "reference"), {}),
        (("--judge", "none"), {}),
        (("--judge-base-url", "http://127.0.0.1:9"), {}),
        ((), {"GEMINI_API_KEY": "any"}),
        ((), {"OPENAI_API_KEY": "any"}),
        ((), {"FINALEVAL_GEMINI_CREDENTIALS": "account.json"}),
    ],
)
def test_any_other_command_keeps_reference(command, flags, variables):
    said = run(*command, *flags, "--dry-run", "--runtime", "venv", env=variables).output
    assert "DOVER++" in said and "profile: lite" not in said


def test_folder_that_a_judge_scored_keeps_reference_without_the_key(command, tmp_path):
    with JudgeServer() as server:
        judged = ("--metrics", "anatomical_consistency", "--judge-base-url", server.url)
        run(*command, *judged, "--runtime", "venv", env={"GEMINI_API_KEY": "any"})
    stored = tmp_path / "run/run_config.json"
    stored.write_text(stored.read_text().replace(server.url, ""))  # as if Google had answered
    assert "DOVER++" in run(*command, "--dry-run", "--runtime", "venv").output


def test_folder_whose_judge_never_had_a_key_is_scored_by_lite(command):
    run(*command, "--metrics", "anatomical_consistency", status=1)
    assert "profile: lite" in run(*command, "--dry-run").output


def test_folder_keeps_its_judge_and_still_obeys_overwrite(command):
    with JudgeServer() as server:
        judged = (*command, "--judge-base-url", server.url, "--runtime", "venv", "--metrics")
        run(*judged, "anatomical_consistency,detail_binding", "--judge", "openai:any")
        assert "add --overwrite" in run(*judged, "detail_binding", status=2).output
        assert "keeps its judge" in run(*judged, "detail_binding", "--overwrite").output


def test_lite_has_no_judge_unless_one_is_named(command):
    lite = (*command, "--profile", "lite", "--dry-run")
    assert "SmolVLM" not in run(*lite).output
    assert "SmolVLM" in run(*lite, "--judge", "local").output


@pytest.fixture
def with_hub(command, tmp_path):
    """Runs the command against a hub that has only these models of the entity tool."""

    def evaluate(*flags, offered=(), status):
        for model in map(tool("entity").spec.weights_of, offered):
            for name in model.sha256:
                file = tmp_path / "hub" / model.repo / "resolve" / (model.revision or "main") / name
                file.parent.mkdir(parents=True)
                file.write_text("weights")
        with served(tmp_path / "hub") as hub:
            variables = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home")}
            variables["MULTIREF_COMPASS_CACHE_ROOT"] = str(tmp_path / "root")
            process = start(*command, *flags, variables=variables)
            said = process.communicate()[0]
        assert process.returncode == status, said
        assert not [path for path in hub.downloads if "/resolve/" in path]
        assert not (tmp_path / "root/environments").exists()
        assert not config(tmp_path / "run")["runtime"]
        return said, {record["metric"]: record["code"] for record in records(tmp_path / "run")}

    return evaluate


def test_weights_that_cannot_be_had_are_left_out_of_all_and_an_error_by_name(with_hub, tmp_path):
    said, codes = with_hub("--judge", "none", status=0)
    assert "visual_quality: left out, since its weights cannot be had" in said
    assert set(codes.values()) == {"not_covered"}
    assert "DOVER" not in json.dumps(config(tmp_path / "run")["provenance"])
    _, codes = with_hub("--judge", "none", "--metrics", "all,visual_quality", status=1)
    assert (codes["visual_quality"], codes["audio_quality"]) == ("weights_missing", "not_covered")


def test_no_model_is_downloaded_for_a_metric_that_lacks_another(with_hub):
    *offered, last = tool("entity").spec.models.values()
    flags = ("--judge", "none", "--metrics", "entity_fidelity")
    said, codes = with_hub(*flags, offered=offered, status=1)
    assert f"cannot download {last}" in said and codes == {"entity_fidelity": "weights_missing"}


def test_no_model_is_downloaded_for_a_metric_whose_step_lacks_its_key(with_hub):
    offered = tool("entity").spec.models.values()
    _, codes = with_hub("--metrics", "entity_fidelity", offered=offered, status=1)
    assert codes == {"entity_fidelity": "credentials"}


def test_metric_that_the_baseline_left_out_forbids_a_pass_and_stays_out_of_a_repeat(
    with_hub, tmp_path
):
    with_hub("--judge", "none", status=0)
    folder = tmp_path / "run"
    again = ("--result-cache", tmp_path / "cache", "--model-cache", tmp_path / "models", "--output")
    said = run("compare", folder, folder, "--margin", 0.5, status=4).output
    assert "the baseline lacked its weights" in said
    with served(tmp_path / "hub") as hub:
        variables = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home")}
        repeat = start("evaluate", "--repeat", folder, *again, tmp_path / "2", variables=variables)
        said = repeat.communicate()[0]
    assert repeat.returncode == 0, said
