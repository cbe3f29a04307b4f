import json
import subprocess
import sys

import pytest

import multiref_compass
from multiref_compass.catalogue.metrics import catalogue
from tests import commands
from tests.commands import config, per_sample, records, run, table, write_manifest
from tests.workers import ROOT


def test_counts_are_disjoint_and_ties_share_a_rank(toy):
    toy.clips(
        b=["score 5", "score 3", "fail"],
        a=["score 4", "score 4", "silent"],
        c=["fail"],
        d=["score 5", "score 5", "score 3"],
    )
    toy.run(status=1)
    summary = table(toy.output / "metrics/toy/model_summary.csv")
    assert [list(row.values())[:6] for row in summary] == [
        ["a", "toy", "4.000000", "2", "0", "1"],
        ["b", "toy", "4.000000", "2", "1", "0"],
        ["c", "toy", "", "0", "1", "0"],
        ["d", "toy", "4.333333", "3", "0", "0"],
    ]
    ranking = (toy.output / "metrics/toy/ranking.md").read_text()
    assert all(row in ranking for row in ("| 1 | d | 4.3333", "| 2 | a | 4.0", "| 2 | b | 4.0"))


def test_missing_video_never_takes_a_rivals_score(toy):
    toy.clips(a=["score 5"], b=[None])
    assert "no video, so skipped: row 3" in toy.run().output
    assert toy.outcomes() == [5, "output_missing"]


def test_row_with_no_path_is_named_by_its_id(toy):
    toy.clips(a=["score 5"], b=[None])
    first, second = table(toy.manifest)
    write_manifest(toy.manifest, [first, second | {"video_path": ""}])
    assert "no video, so skipped: row 3 (p0, b)" in toy.run().output


def test_a_metric_that_scored_nothing_is_not_called_done(toy):
    toy.clips(a=["silent"])
    output = toy.run().output
    assert "[done]" not in output and "Nothing was scored on toy;" in output


def test_run_folder_has_the_originals_files_and_keys_first(toy):
    toy.clips(a=["score 4"])
    output = toy.run().output
    assert f"[done] toy {toy.output / 'metrics/toy'}" in output
    assert list(config(toy.output))[:8] == [
        *("input", "output", "metrics", "voice_timbre_min_speech_sec", "voice_timbre_device"),
        *("model_cache", "paste_per_sample", "auto_paste"),
    ]
    row = per_sample(toy.output, "toy")["p0", "a"]
    assert list(row.items())[:8] == [
        *[("sample_id", "p0"), ("model_name", "a"), ("video_path", str(toy.clip("p0", "a")))],
        *[("metric_name", "toy"), ("score", "4.0"), ("status", "scored"), ("reason", "")],
        ("raw_score", "8.0"),
    ]
    assert json.loads((toy.output / "metrics/toy/details.json").read_text())["backend"] == "Toy"
    assert table(toy.output / "input_manifest.csv")[0]["prompt"] == "Prompt 0."


@pytest.mark.parametrize(
    ("profile", "metric", "columns", "code"),
    [
        ("reference", "voice_timbre_similarity", {}, "not_applicable"),
        ("reference", "entity_fidelity", {}, "not_applicable"),
        ("reference", "detail_preservation", {}, "not_applicable"),
        ("reference", "source_correctness", {"prompt": 'A sign reads "OPEN".'}, "not_applicable"),
        ("reference", "speech_content_accuracy", {}, "not_applicable"),
        ("reference", "speech_lip_synchronization", {"has_speech": "no"}, "not_applicable"),
        ("lite", "audio_quality", {"has_sound": "false"}, "not_applicable"),
        ("lite", "speech_content_accuracy", {}, "not_applicable"),
        ("lite", "speech_lip_synchronization", {"has_speech": "no"}, "not_applicable"),
        ("lite", "visual_task_following", {}, "not_covered"),
    ],
)
def test_skip_that_the_manifest_decides_starts_no_worker(toy, profile, metric, columns, code):
    toy.clips(columns, a=["score 4"])
    toy.run("--profile", profile, "--metrics", metric)
    assert toy.outcomes(metric) == [code]
    assert toy.work["workers_started"] == 0


@pytest.mark.parametrize(
    "wanted", [{"has_speech": "yes"}, {"has_music": "yes"}, {"prompt": 'She says, "Hello."'}]
)
def test_prompt_with_no_effects_may_still_want_sound(toy, wanted):
    toy.profile(skip_when=["no_sound_wanted"])
    toy.clips({"has_sound": "false"} | wanted, a=["silent"])
    toy.run()
    assert toy.outcomes() == ["output_missing"]


def test_catalogue_holds_the_fourteen_metrics():
    groups = [metric.group for metric in catalogue().metrics.values()]
    assert [groups.count(group) for group in dict.fromkeys(groups)] == [3, 3, 4, 4]


def test_missing_reference_is_an_error_on_its_row(toy):
    toy.clips({"reference_image_paths": "gone.png"}, a=["score 4"])
    toy.run("--metrics", "entity_fidelity,toy", status=1)
    assert toy.outcomes("entity_fidelity") == ["bad_media"]
    assert "gone.png is missing" in records(toy.output, "entity_fidelity")[0]["reason"]
    assert toy.outcomes("toy") == [4]


def test_models_and_boards_select_rows(toy):
    toy.clips(a=["score 4"])
    ids, clip = ("x_board1_001", "x_board2_001"), toy.clip("p0", "a")
    rows = [{"sample_id": i, "model_name": m, "video_path": clip} for i in ids for m in "abc"]
    write_manifest(toy.manifest, rows)
    toy.run("--models", "a, c", "--boards", "board2")
    assert list(per_sample(toy.output, "toy")) == [("x_board2_001", "a"), ("x_board2_001", "c")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--metrics", "audio_qualty"], "did you mean 'audio_quality'"),
        (["--metrics", "all,companion"], "did you mean 'companions'"),
        (["--models", "z"], "no row has the model_name 'z'"),
        (["--profile", "light"], "no profile 'light'"),
        (["--shard", "0/2"], "I from 1 to N"),
        (["--workers", "0"], "--workers: Input should be greater"),
        (["--gpus", "99"], "there is no GPU 99"),
        (["--judge", "claude", "--metrics", "detail_binding"], "is not gemini"),
        (["--judge-base-url", "http://me:pw@127.0.0.1"], "give the key in a variable"),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(toy, flags, message):
    toy.clips(a=["score 4"])
    assert message in toy.run(*flags, status=2).output
    assert not toy.output.exists()


def test_dry_run_counts_what_is_left_and_writes_nothing(toy):
    toy.clips(a=["score 4", "score 3"])
    toy.run("--output", toy.folder / "first")
    toy.clips(a=["score 4", "score 3"], b=["score 2", None])
    assert toy.run("--dry-run").stdout.splitlines()[1].split() == ["toy", "Toy", "4", "1", "1"]
    assert not toy.output.exists()


def test_python_api_returns_frames(toy):
    toy.clips(a=["score 4", "fail"], b=["score 2", "score 3"])
    options = {"profile": str(toy.folder / "toy.yaml"), "result_cache": toy.cache}
    found = multiref_compass.evaluate(toy.manifest, toy.output, metrics=["toy"], **options)
    assert found.exit_status == 1
    assert list(found.per_sample.status) == ["scored", "error", "scored", "scored"]
    assert found.summary.set_index("model_name").mean_score.to_dict() == {"a": 4, "b": 2.5}
    with pytest.raises(multiref_compass.InputError, match="--metrcs"):
        multiref_compass.evaluate(toy.manifest, toy.output, metrcs="toy")
    with pytest.raises(multiref_compass.InputError, match="no option `variables`"):
        multiref_compass.evaluate(toy.manifest, toy.output, variables={})


def test_log_shows_progress_before_a_metric_ends(toy, monkeypatch):
    toy.clips(a=["score 1", "score 2", "score 3"])
    monkeypatch.setattr("multiref_compass.engine.progress.SECONDS_BETWEEN_LINES", -1)
    assert "toy: 1 of 3 (1 of 3 tasks in all)" in toy.run().output


def test_repeat_needs_no_manifest_and_keeps_the_options(toy):
    toy.clips(a=["score 4"], b=["score 2"])
    toy.run("--seed", "7", "--models", "b")
    toy.manifest.unlink()
    again = toy.folder / "again"
    run("evaluate", "--repeat", toy.output, "--output", again, "--result-cache", toy.folder / "new")
    assert commands.tables(again) == commands.tables(toy.output)
    assert (config(again)["seed"], config(again)["work"]["tasks_run"]) == (7, 1)
    refusal = run("evaluate", "--repeat", toy.output, "--output", again, "--seed", "1", status=2)
    assert "cannot take --seed" in refusal.output


def test_original_script_reads_the_originals_variables(toy):
    toy.clips(a=["score 4"])
    variables = {
        "PATH": "/usr/bin:/bin",
        "PYTHON_BIN": sys.executable,
        "MULTIREF_COMPASS_METRICS": "voice_timbre_similarity",
        "MULTIREF_COMPASS_CACHE_ROOT": str(toy.cache),
        "MULTIREF_COMPASS_MODEL_CACHE": str(toy.folder / "weights"),
        "VOICE_TIMBRE_MIN_SPEECH_SEC": "1.5",
    }
    script = ROOT / "scripts/run_all_from_csv.sh"
    subprocess.run([script, toy.manifest, toy.output], env=variables, check=True)
    stored = config(toy.output)
    assert stored["metrics"] == ["voice_timbre_similarity"]
    assert stored["voice_timbre_min_speech_sec"] == 1.5
    assert stored["model_cache"] == str(toy.folder / "weights")
    assert stored["settings"]["result_cache"] == str(toy.cache / "results")
    assert subprocess.run([script], capture_output=True).returncode == 2


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from multiref_compass.cli import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "assert not {'pydantic', 'numpy', 'docker'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_gate_knows_references_by_content_and_rows_by_id(toy):
    def evaluate(name, face, models):
        (toy.folder / f"{name}.png").write_text(face)
        toy.clips(
            {"reference_image_paths": f"{name}.png"}, **dict.fromkeys(models, ["score 4"] * 70)
        )
        toy.run("--output", toy.folder / name, "--overwrite")

    def gate(status):
        flags = ("--margin", "0.2", "--baseline-model", "a", "--candidate-model", "a")
        return run("compare", toy.folder / "old", toy.folder / "new", *flags, status=status).output

    evaluate("old", "one face", "a")
    evaluate("new", "one face", "ba")
    gate(status=0)
    evaluate("new", "another face", "a")
    assert "reference_image_paths differs" in gate(status=2)


def test_video_that_cannot_be_reached_is_an_error_not_the_generators_fault(toy):
    toy.clips(a=["score 4", None])
    toy.clip("p1", "a").symlink_to("p1.mp4")  # a loop: even root cannot open it
    toy.run(status=1)
    assert toy.outcomes() == [4, "bad_media"]


def test_repeat_sends_no_key_to_an_address_that_only_the_folder_names(toy):
    toy.clips(a=["score 4"])
    address = ("--judge-base-url", "http://127.0.0.1:9/v1")
    toy.run(*address)
    repeat = ("evaluate", "--repeat", toy.output, "--output", toy.folder / "again")
    assert " ".join(address) in run(*repeat, status=2).output
    run(*repeat, *address, "--result-cache", toy.cache)
