import json
import shutil

import pytest

from multiref_compass.errors import InputError
from multiref_compass.leaderboard import write_tables
from multiref_compass.leaderboard.standings import standings
from multiref_compass.runs.reader import load_scores
from multiref_compass.runs.remarks import UNKNOWN_PROVENANCE
from tests.run_folders import write_run

METRIC = "source_correctness"
PUBLIC = "sample_id,model_name,video_path,metric_name,score,status,reason,raw_score"


def ranked(folder, metrics, **run):
    return standings(load_scores(write_run(folder, metrics, **run)))


def csv_only(folder, metric, *rows, header=PUBLIC):
    path = folder / "metrics" / metric / "per_sample.csv"
    path.parent.mkdir(parents=True)
    path.write_text("\n".join([header, *rows]))
    return folder


def test_failing_hard_prompts_lifts_the_mean_but_neither_rank(tmp_path):
    models = {"dodger": [4.5] * 20 + ["output_missing"] * 20, "honest": [5] * 20 + [2] * 20}
    metric = ranked(tmp_path, {METRIC: models}).overall.metrics[METRIC]
    dodger, honest = metric.models["dodger"], metric.models["honest"]
    assert (dodger.rank, dodger.shared_rank, dodger.coverage) == (2, 2, 0.5)
    assert (honest.rank, honest.shared_rank, honest.coverage) == (1, 1, 1)
    assert (dodger.mean, honest.mean) == (4.5, 3.5)
    assert (metric.coverage_differs, metric.shared_prompts) == (True, 20)
    test = metric.pairs["honest", "dodger"]
    assert (test.prompts, test.difference, test.distinct) == (20, 0.5, True)


def test_coverage_counts_absent_rows_but_not_prompts_that_apply_to_nobody(tmp_path):
    models = {"a": [4, 4, "not_applicable", 4], "b": [4, None, "not_applicable", "not_applicable"]}
    metric = ranked(tmp_path, {METRIC: models}).overall.metrics[METRIC]
    assert [model.coverage for model in metric.models.values()] == [1, 1 / 3]


def test_equal_counts_on_different_prompts_are_different_coverage(tmp_path):
    metric = ranked(tmp_path, {METRIC: {"a": [4, None], "b": [None, 3]}}).overall.metrics[METRIC]
    assert metric.coverage_differs
    assert [model.shared_rank for model in metric.models.values()] == [None, None]
    assert not metric.pairs["a", "b"].distinct


def test_a_group_score_is_over_the_same_metrics_for_every_model(tmp_path):
    metrics = {
        "visual_quality": {"a": [2, 4], "b": [5, 5]},
        "audio_quality": {"a": [5, "error"], "b": ["output_missing"] * 2},
        "anatomical_consistency": {"a": ["not_covered"] * 2, "b": ["not_covered"] * 2},
    }
    group = ranked(tmp_path, metrics).overall.groups["basic_quality"]
    assert group.metrics == ("visual_quality", "audio_quality")
    assert (group.models["a"].mean, group.models["a"].coverage) == (4, 0.75)
    assert (group.models["b"].mean, group.models["b"].rank) == (None, None)


def test_indicative_and_ungrouped_metrics_stay_out_of_group_scores(tmp_path):
    scores = {"visual_quality": 2, "anatomical_consistency": 5, "detail_binding": 5, "vgif": 5}
    indicative = {"indicative": True}
    info = {"anatomical_consistency": indicative, "detail_binding": indicative}
    result = ranked(tmp_path, {name: {"a": [s]} for name, s in scores.items()}, info=info)
    assert {n: g.models["a"].mean for n, g in result.overall.groups.items()} == {"basic_quality": 2}
    assert result.overall.metrics["vgif"].models["a"].mean == 5


def test_each_board_is_ranked_on_its_own_prompts(tmp_path):
    result = ranked(tmp_path, {METRIC: {"a": [5, 1, 5], "b": [3, 3, 3]}}, boards=("x", "y"))
    orders = {name: board.metrics[METRIC].ranked for name, board in result.boards.items()}
    assert orders == {"x": ["a", "b"], "y": ["b", "a"]}
    assert result.overall.metrics[METRIC].models["a"].mean == pytest.approx(11 / 3)


def test_breakdowns_average_only_the_numbers_of_scored_rows(tmp_path):
    values = [2, 4, None, "high", [1], 10**400]
    cells = [{"score": 3, "details": {"human_detail": value}} for value in values]
    cells.append({"status": "error", "details": {"human_detail": 100}})
    result = ranked(tmp_path, {"detail_preservation": {"a": cells}})
    breakdown = result.overall.metrics["detail_preservation"].models["a"].breakdown
    assert breakdown == {"human_detail": 3, "object_detail": None, "background_detail": None}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[1:], "no result"),
        (lambda lines: lines[:1] + lines, "repeated or unknown"),
        (lambda lines: [lines[0].replace('"score":4.0', '"score":7.0'), lines[1]], "score 7"),
    ],
)
def test_damaged_results_are_refused(tmp_path, damage, cause):
    path = write_run(tmp_path, {METRIC: {"a": [4, 5]}}) / "results.jsonl"
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    with pytest.raises(InputError, match=cause):
        load_scores(tmp_path)


def test_our_csv_only_tables_give_the_same_figures_with_a_warning(tmp_path, capsys):
    models = {"=a": [1, 1, "output_missing"], "b": [3.25, "error", "not_applicable"]}
    metrics = {"visual_quality": models, "audio_quality": models}
    info = {"audio_quality": {"indicative": True}}
    full = write_tables(write_run(tmp_path / "run", metrics, info=info, boards=("x", "y")))
    shutil.copytree(tmp_path / "run/metrics", tmp_path / "csv_only/metrics")
    read = standings(load_scores(tmp_path / "csv_only"))
    assert "provenance" in capsys.readouterr().err
    assert read.caveats == (UNKNOWN_PROVENANCE,)
    assert read.overall.groups == full.overall.groups
    assert read.boards["x"].groups == full.boards["x"].groups
    for name in metrics:
        assert read.overall.metrics[name].models == full.overall.metrics[name].models


def test_the_originals_folder_is_mapped_to_our_scale(tmp_path, capsys):
    csv_only(tmp_path, "visual_quality", "board2_113,a,,visual_quality,0.5,scored,,0.5")
    legacy = f"{PUBLIC},legacy_source_csv"
    csv_only(
        tmp_path, "audio_quality", "board2_113,a,,audio_quality,3.25,scored,,3.25,x", header=legacy
    )
    (tmp_path / "run_config.json").write_text(json.dumps({"input": "a.csv"}))
    metrics = standings(load_scores(tmp_path)).boards["board2"].metrics
    means = {name: (m.models["a"].mean, m.models["a"].raw_mean) for name, m in metrics.items()}
    assert means == {"visual_quality": (3, 0.5), "audio_quality": (2, 3.25)}
    assert "mapped to 1-5" in capsys.readouterr().err


def test_a_csv_only_table_lists_all_its_faulty_rows(tmp_path):
    rows = [
        "p,a,,m,4,scored",
        "p,a,,m,4,scored",
        "q,a,,m,nan,scored",
        "r,a,,m,9,scored",
        "s,a,,m,,x",
    ]
    with pytest.raises(InputError, match=r"(?s)row 3 repeats.*row 4.*row 5.*row 6 has the status"):
        load_scores(csv_only(tmp_path, METRIC, *rows))
