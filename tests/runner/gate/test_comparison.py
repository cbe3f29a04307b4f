import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import multiref_compass
from multiref_compass.cli import main
from multiref_compass.gate.comparison import Verdict, compare
from multiref_compass.leaderboard import write_tables
from multiref_compass.stats.intervals import mean_interval
from tests.run_folders import write_run
from tests.runner.gate.conftest import METRIC

SCORES = [5, 4, 4, 3] * 50


def gate(folders, *options, margin=0.1):
    words = ["compare", *folders, f"--margin={margin}", *options]
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_identical_scores_pass_only_with_enough_prompts(runs):
    result = gate(runs(SCORES, SCORES))
    assert result.exit_code == 0
    assert result.stdout.startswith("## Regression gate: pass\n")
    assert (
        f"| {METRIC} | pass | 4.000 | 4.000 | 0.000 | -0.062 | 0.062 | 200 | 0 |" in result.stdout
    )
    assert gate(runs(SCORES[:20], SCORES[:20])).exit_code == 4


@pytest.mark.parametrize(("change", "status"), [(0.0, 0), (-0.2, 4), (-0.5, 3)])
def test_the_exit_status_follows_the_size_of_the_drop(runs, change, status):
    assert gate(runs(SCORES, [s + change for s in SCORES]), margin=0.2).exit_code == status


def test_an_unchanged_model_with_fresh_noise_passes_on_all_14_metrics(runs):
    random = np.random.default_rng(0)
    ease = random.normal(4, 0.5, (14, 350))
    drawn = np.clip(random.normal(ease, 0.5, (2, 14, 350)).round(), 1, 5)
    old, new = ({f"m{n}": row.tolist() for n, row in enumerate(run)} for run in drawn)
    assert compare(*runs(old, new), margin=0.2).verdict == Verdict.PASS


@pytest.mark.parametrize("prompts", [10, 30, 100, 350])
def test_a_drop_of_the_margin_made_of_rare_collapses_seldom_passes(prompts):
    collapses = np.random.default_rng(0).random((1000, prompts)) < 0.1
    lows = [mean_interval(-4.0 * row, -4, 4).low for row in collapses]
    assert np.mean(np.array(lows) > -0.4) <= 0.05


def test_the_upper_bound_is_corrected_over_the_metrics(runs):
    worse = [s - 0.5 for s in SCORES]
    others = {f"m{n}": SCORES for n in range(9)}
    folders = runs({METRIC: SCORES} | others, {METRIC: worse} | others)
    alone = compare(*folders, margin=0.41, metrics=[METRIC]).metrics[METRIC]
    among = compare(*folders, margin=0.41).metrics[METRIC]
    assert (alone.verdict, among.verdict) == (Verdict.REGRESSION, Verdict.UNDECIDED)
    assert alone.delivered.bounds.low == among.delivered.bounds.low


@pytest.mark.parametrize("dodge", ["output_missing", "not_applicable", None])
def test_a_candidate_without_output_gets_the_lowest_score(runs, dodge):
    result = compare(*runs(SCORES, [dodge if s == 3 else s for s in SCORES]), margin=0.1)
    metric = result.metrics[METRIC]
    assert (metric.with_skips.pairs, metric.with_skips.difference) == (200, -0.5)
    assert (metric.delivered.pairs, metric.delivered.difference) == (150, 0)
    assert metric.counted_lowest == 50
    assert result.verdict == Verdict.REGRESSION


@pytest.mark.parametrize("flaw", ["error", "interrupted", "not_covered"])
def test_one_row_that_we_could_not_score_forbids_a_pass(runs, flaw):
    result = gate(runs(SCORES, [flaw] + [5] * 199))
    assert result.exit_code == 4
    assert f"{METRIC} cannot pass" in result.stdout


def test_errors_in_the_baseline_forbid_a_pass_but_hide_no_regression(runs):
    assert gate(runs(["error", *SCORES], [5, *SCORES])).exit_code == 4
    assert gate(runs(["error", *SCORES], [1] * 201)).exit_code == 3
    both = {METRIC: SCORES, "m": ["error"] * 200}
    assert gate(runs(both, both)).exit_code == 4


def test_skips_count_alike_on_both_sides(runs):
    old, new = ["output_missing", 4, 4, 4] * 70, [4, "not_applicable", 4, 4] * 70
    result = gate(runs(old, new))
    assert result.exit_code == 0
    assert "| pass | 3.250 | 3.250 | 0.000 |" in result.stdout
    assert "| 4.000 | 4.000 | 0.000 | -0.089 | 0.089 | 140 | 70 | 70 |" in result.stdout


def test_output_that_only_the_candidate_has_hides_no_drop(runs):
    assert gate(runs(["output_missing", 4] * 100, [5, 3.5] * 100)).exit_code == 3


def test_a_candidate_that_skips_more_is_held_to_the_bound_with_skips_and_told(runs):
    """Its mean with skips is -0.075, within the margin, but that is not shown."""
    result = gate(runs([4] * 400, ["not_applicable"] * 10 + [4] * 390))
    assert result.exit_code == 4
    assert "the candidate skips more than the baseline (p = 0.00098)" in result.stdout
    assert gate(runs([4] * 400, ["not_applicable"] * 5 + [4] * 395)).exit_code == 0


def test_seeds_are_averaged_and_the_prompt_is_the_unit(runs):
    metric = compare(*runs([[2, 4], [5]], [[4, 4], [3]]), margin=0.1).metrics[METRIC]
    assert (metric.delivered.pairs, metric.delivered.difference) == (2, -0.5)
    assert gate(runs([[4] * 8] * 30, [[4] * 8] * 30)).exit_code == 4


def test_a_side_with_more_seeds_does_not_thereby_skip_more(runs):
    result = compare(*runs([[4]] * 20, [[4, 4, "output_missing"]] * 20), margin=0.1)
    assert result.metrics[METRIC].skips.candidate == 0


def test_a_candidate_owes_the_baselines_seeds_but_not_the_other_way_round(runs):
    three, two = [[2, 4, 4]] * 200, [[None, 4, 4]] * 200
    pruned = compare(*runs(three, two), margin=0.1).metrics[METRIC]
    assert (pruned.verdict, round(pruned.with_skips.difference, 3)) == ("regression", -0.333)
    added = compare(*runs(two, [[4, 4, 4]] * 200), margin=0.1).metrics[METRIC]
    assert added.with_skips.difference == 0


def test_each_metric_may_have_its_own_margin(runs):
    worse = [s - 0.3 for s in SCORES]
    folders = runs({"a": SCORES, "b": SCORES}, {"a": SCORES, "b": worse})
    assert gate(folders).exit_code == 3
    assert gate(folders, "--margin", "b=0.5").exit_code == 0
    assert gate(folders, margin="a=0.1,b=0.5").exit_code == 0
    assert gate(folders, "--margin", "0.5").exit_code == 0  # the last of two, as ever
    for margin, cause in [
        ("a=0.1", "no margin for b"),
        ("c=0.1", "names 'c'"),
        ("0,2", "'0,2' is not a number"),
    ]:
        result = gate(folders, margin=margin)
        assert (result.exit_code, cause in result.stderr) == (2, True)


def test_the_t_test_passes_few_tight_prompts_and_is_named(runs):
    changes = [0.05, -0.05, 0, -0.1, 0.05, 0, -0.05, 0.02]
    folders = runs([3] * 8, [3 + change for change in changes])
    assert gate(folders).exit_code == 4
    result = gate(folders, "--test", "t")
    assert (result.exit_code, "t test" in result.stdout) == (0, True)
    assert "needs two prompts" in gate(runs([3], [3]), "--test", "t").stdout


def test_allowed_errors_count_as_the_worst_case_for_the_candidate(runs):
    folders = runs(["error", *SCORES * 2, 5], [4, *SCORES * 2, "bad_media"])
    statuses = [gate(folders, f"--allow-errors={n}").exit_code for n in (0, 1, 2)]
    assert statuses == [4, 4, 0]
    metric = compare(*folders, margin=0.1, allow_errors=2).metrics[METRIC]
    worst = mean_interval(np.array([4 - 5, *[0] * 400, 1 - 5.0]), -4, 4)
    assert metric.delivered.bounds.low == pytest.approx(worst.low)


def test_allowed_errors_make_no_regression_and_cover_no_uncovered_row(runs):
    assert gate(runs(SCORES, ["error"] * 100 + SCORES[100:]), "--allow-errors=100").exit_code == 4
    assert gate(runs(SCORES, ["not_covered", *SCORES[1:]]), "--allow-errors=9").exit_code == 4


def test_an_open_verdict_says_how_many_prompts_would_settle_it(runs):
    assert "About 125 prompts in all would" in gate(runs(SCORES[:20], SCORES[:20])).stdout
    half = [4, "not_applicable"] * 10
    assert "About 250 prompts in all would" in gate(runs(half, half)).stdout
    assert "would settle" not in gate(runs(SCORES[:20], ["error", *SCORES[1:20]])).stdout


@pytest.mark.parametrize(("new", "status"), [(SCORES, 0), ([1] * 200, 3), (["error"] * 200, 4)])
def test_the_json_has_the_verdict_and_no_nan(runs, tmp_path, new, status):
    result = gate(runs(SCORES, new), "--json", tmp_path / "ci/verdict.json")
    assert result.stdout.startswith("## Regression gate")
    found = json.loads((tmp_path / "ci/verdict.json").read_text(), parse_constant=pytest.fail)
    assert (found["format_version"], found["exit_status"], result.exit_code) == (1, status, status)
    assert (found["test"], found["baseline_model"], found["left_out"]) == ("bounded", "old", {})
    metric = found["metrics"][METRIC]
    assert (metric["verdict"], metric["margin"]) == (found["verdict"], 0.1)
    assert metric["difference"] == {0: 0, 3: -3, 4: None}[status]


def test_an_earlier_verdict_does_not_outlive_a_refusal_but_another_file_does(runs, tmp_path):
    folders, file = runs(SCORES, SCORES), tmp_path / "verdict.json"
    assert gate(folders, "--json", file).exit_code == 0
    assert gate(folders, "--json", file, "--metrics", "nil").exit_code == 2
    assert not file.exists()
    file.write_text("{}")
    gate(folders, "--json", file, "--metrics", "nil")
    assert file.read_text() == "{}"


def test_the_frame_has_a_row_for_each_metric_and_the_verdict_of_the_whole(runs):
    folders = runs({"a": SCORES, "b": SCORES}, {"a": SCORES, "b": ["error"] * 200})
    frame = multiref_compass.compare(*map(str, folders), {"a": 0.1, "b": 0.3}, metrics="a,b")
    assert frame[["metric_name", "verdict", "margin", "pairs"]].to_numpy().tolist() == [
        ["a", "pass", 0.1, 200],
        ["b", "too little evidence", 0.3, 0],
    ]
    assert frame["difference"].isna().tolist() == [False, True]
    assert (frame.attrs["verdict"], frame.attrs["exit_status"]) == ("too little evidence", 4)


def test_a_run_that_stopped_early_is_no_baseline_and_cannot_pass(runs):
    stopped = [*SCORES, "not_reached"]
    refused = gate(runs(stopped, [*SCORES, 4]))
    assert (refused.exit_code, "evaluate --repeat" in refused.stderr) == (2, True)
    assert gate(runs([*SCORES, 4], stopped), "--allow-errors=1").exit_code == 4


def test_a_metric_that_the_candidate_left_out_forbids_a_pass_unless_set_aside(runs):
    folders = runs({METRIC: SCORES, "audio_quality": SCORES}, {METRIC: SCORES})
    assert gate(folders).exit_code == 4
    assert gate(folders, "--metrics", METRIC).exit_code == 0
    assert gate(folders, "--metrics", "audio").exit_code == 2


def test_indicative_and_uncovered_metrics_stay_out_of_the_gate(runs):
    run = {"info": {"tiny": {"indicative": True}}}
    old = {METRIC: SCORES, "tiny": SCORES, "deaf": ["not_covered"] * 200}
    folders = runs(old, old | {"tiny": [1] * 200}, run, run)
    assert list(compare(*folders, margin=0.1).left_out) == ["tiny", "deaf"]
    assert gate(folders).exit_code == 0
    assert gate(folders, "--metrics", f"{METRIC},tiny").exit_code == 4
    assert gate(runs({"tiny": SCORES}, {"tiny": SCORES}, run, run)).exit_code == 4


def checklists(model, text="a dog", **info):
    cells = [{"output": {"visual": [text]}}]
    return {"steps": {"checklist": {model: cells}}, "info": {"checklist": info}}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"info": {METRIC: {"backend": "other"}}}, "the back end differs"),
        ({"info": {METRIC: {"judge": "openai:x"}}}, "the judge differs"),
        ({"info": {METRIC: {"options": {"fps": 2}}}}, "option fps"),
        ({"info": {METRIC: {"weights": {"o/r/f": {"sha256": "1"}}}}}, "weight file o/r/f"),
        ({"info": {METRIC: {"lock_sha256": "1"}}}, "method differs"),
        ({"info": {METRIC: {"code_sha256": "1"}}}, "method differs"),
        ({"info": {METRIC: {"steps": []}}}, "list of steps"),
        (checklists("new", "a cat"), "the checklist differs for 'p0'"),
        ({"sample": lambda *_: {"prompt": "easier"}}, "prompt differs for 'p0'"),
        ({"sample": lambda *_: {"has_speech": False}}, "has_speech differs"),
        ({"sample": lambda *_: {"extra": {"questions": []}}}, "questions differs"),
        ({"sample": lambda *_: {"reference_audio_path": "/a.wav"}}, "reference_audio_path differs"),
        ({"sample": lambda *_: {"sample_id": "other"}}, "share no sample_id"),
    ],
)
def test_runs_that_were_not_scored_alike_are_refused(runs, change, cause):
    result = gate(runs([4], [4], checklists("old"), checklists("new") | change))
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_step_with_another_judge_is_refused(runs):
    old, new = (
        {"steps": {"paste_artifact": {}}, "info": {"paste_artifact": {"judge": judge}}}
        for judge in ("gemini:x", "openai:x")
    )
    result = gate(runs({"entity_fidelity": [4]}, {"entity_fidelity": [4]}, old, new))
    assert "paste_artifact: the judge differs" in result.stderr


def test_other_devices_and_handed_over_checklists_are_no_obstacle(runs):
    elsewhere = checklists("new", backend="given", judge="")
    elsewhere["info"][METRIC] = {"devices": ["cuda"], "environments": ["sha256:1"]}
    assert gate(runs(SCORES, SCORES, checklists("old"), elsewhere)).exit_code == 0


def test_a_judge_that_changed_behind_its_name_is_refused(runs):
    old, new = ({"info": {METRIC: {"model_versions": [version]}}} for version in ("001", "002"))
    assert "version differs (001, then 002)" in gate(runs([4], [4], old, new)).stderr


def test_models_must_be_named_when_a_run_has_several(tmp_path):
    folders = [write_run(tmp_path, {METRIC: {"good": SCORES, "<b>": [1] * 200}})] * 2
    assert "--baseline-model" in gate(folders).stderr
    result = gate(folders, "--baseline-model=good", "--candidate-model=<b>")
    assert result.exit_code == 3
    assert "Candidate &lt;b&gt; against" in result.stdout


@pytest.mark.parametrize("margin", ["-0.1", "nan", "5"])
def test_a_margin_off_the_scale_is_refused(runs, margin):
    assert gate(runs([4], [4]), margin=margin).exit_code == 2


@pytest.mark.parametrize(("judge", "status"), [("gemini:test", 0), ("openai:x", 2)])
def test_csv_only_tables_are_held_to_the_provenance_that_they_show(runs, tmp_path, judge, status):
    old, new = runs(SCORES, SCORES, new={"info": {METRIC: {"judge": judge}}})
    write_tables(new)
    shutil.copytree(new / "metrics", tmp_path / "csv_only/metrics")
    result = gate([old, tmp_path / "csv_only"])
    assert result.exit_code == status
    assert "provenance" in result.stderr


def test_csv_only_tables_on_different_scales_are_refused(tmp_path):
    for name, score in [("old", 7), ("new", 4.5)]:
        path = tmp_path / name / "metrics/audio_quality/per_sample.csv"
        path.parent.mkdir(parents=True)
        path.write_text(f"sample_id,model_name,score,status\np0,a,{score},scored\n")
    assert "scale of the scores differs" in gate([tmp_path / "old", tmp_path / "new"]).stderr


def test_a_metric_with_a_margin_of_its_own_does_not_drop_out(runs):
    cells = {METRIC: SCORES, "audio_quality": ["not_covered"] * len(SCORES)}
    folders = runs(cells, cells)
    assert gate(folders).exit_code == 0
    assert gate(folders, "--margin=audio_quality=0.1").exit_code == 4
