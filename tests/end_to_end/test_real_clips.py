import json

import pytest

from tests.commands import config, per_sample, records, run

METRICS = "audio_quality,voice_timbre_similarity,speech_content_accuracy"


def evaluate(rows, folder, runtime):
    places = ("--output", folder / runtime, "--result-cache", folder / f"{runtime}-cache")
    run("evaluate", *rows, *places, "--profile", "lite", "--runtime", runtime)
    return folder / runtime


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("audio_quality", "veo,wan26"), id="one image"),
        pytest.param((METRICS, "ovi,veo,wan26,real"), id="three images", marks=pytest.mark.sweep),
    ],
)
def rows(request, real_manifest):
    metrics, models = request.param
    return "--input", real_manifest, "--metrics", metrics, "--models", models


@pytest.fixture(scope="module")
def in_docker(rows, docker, tmp_path_factory):
    return evaluate(rows, tmp_path_factory.mktemp("runs"), "docker")


def test_docker_and_venv_give_equal_scores(rows, in_docker):
    in_venv = evaluate(rows, in_docker.parent, "venv")
    pairs = list(zip(records(in_docker), records(in_venv), strict=True))
    scored = {(r["metric"], r["model_name"]) for r, _ in pairs if r["status"] == "scored"}
    assert scored >= {("audio_quality", model) for model in rows[-1].split(",")}
    assert scored >= {(metric, "veo") for metric in rows[3].split(",")}
    for first, second in pairs:
        assert (first["status"], first["code"]) == (second["status"], second["code"])
        assert first["score"] == pytest.approx(second["score"], abs=1e-4)
        assert first["raw_score"] == pytest.approx(second["raw_score"], abs=1e-4)


@pytest.mark.tools
def test_prompt_with_no_dialogue_is_skipped(real_manifest, tmp_path):
    rows = ("--input", real_manifest, "--models", "veo,wan26")
    folder = evaluate((*rows, "--metrics", "speech_content_accuracy"), tmp_path, "venv")
    speech = per_sample(folder, "speech_content_accuracy")
    assert speech["t2av268", "wan26"]["code"] == "not_applicable"
    assert float(speech["t2av1", "veo"]["score"]) >= 4


def test_config_records_what_a_repeat_needs(in_docker):
    audio = config(in_docker)["provenance"]["audio_quality"]
    [image], weights = audio["environments"], audio["weights"].values()
    assert image.startswith("sha256:")
    assert audio["devices"] in (["cpu"], ["cuda"])
    assert weights and all(len(file["sha256"]) == 64 and file["revision"] for file in weights)


def test_second_run_starts_no_worker(rows, in_docker):
    before = records(in_docker)
    evaluate(rows, in_docker.parent, "docker")
    assert config(in_docker)["work"]["workers_started"] == 0
    assert records(in_docker) == before


@pytest.mark.parametrize("changed", ["method", "weights"])
def test_repeat_refuses_changed_methods_and_weights(in_docker, tmp_path, changed):
    earlier = tmp_path / "earlier"
    earlier.mkdir()
    (earlier / "samples.jsonl").write_bytes((in_docker / "samples.jsonl").read_bytes())
    stored = config(in_docker)
    audio = stored["provenance"]["audio_quality"]
    if changed == "method":
        audio["method_sha256"] = "0" * 64
    else:
        next(iter(audio["weights"].values()))["sha256"] = "0" * 64
    (earlier / "run_config.json").write_text(json.dumps(stored))
    refusal = run("evaluate", "--repeat", earlier, "--output", tmp_path / "again", status=2).output
    assert ("the method differs" if changed == "method" else "facebook/audiobox") in refusal
