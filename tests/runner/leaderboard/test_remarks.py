"""What a tool notices in its rows reaches every table that ranks them."""

import pytest

from multiref_compass.leaderboard import closing_table, write_tables
from multiref_compass.leaderboard.report import write_report
from tests.commands import per_sample, run
from tests.run_folders import write_run

METRIC = "visual_quality"
INFO = {METRIC: {"caveat": "It is no better than chance.", "flags": {"odd": "look odd"}}}


def row(resolution="64x48", **details):
    return {"score": 3, "details": {"resolution": resolution, **details}}


@pytest.fixture
def folder(tmp_path):
    skipped = {"status": "skipped", "code": "not_applicable", "details": {"flags": ["odd"]}}
    models = {"a": [row(), row(flags=7)], "b": [row("32x24", flags=["odd", "odd"]), skipped]}
    other = {"a": [3, 3], "b": [3, 3]}
    return write_run(tmp_path, {METRIC: models, "audio_quality": other}, info=INFO)


@pytest.mark.parametrize(
    "remark", ["no better than chance", "Rows that look odd: 2 of b.", "resolution (32x24, 64x48)"]
)
def test_remark_is_wherever_the_metric_is_ranked_and_nowhere_else(folder, remark):
    standings = write_tables(folder)
    write_report(folder, standings)
    own = [f"metrics/{METRIC}/{name}" for name in ("ranking.md", "model_summary.csv")]
    paper = "leaderboard.tex" if remark in INFO[METRIC]["caveat"] else "leaderboard_methods.tex"
    for name in [*own, "leaderboard.md", "leaderboard.csv", paper, "report.html"]:
        assert remark in (folder / name).read_text().replace("\\", ""), name
    assert remark in " ".join(closing_table(standings).split())
    assert remark not in (folder / "metrics/audio_quality/ranking.md").read_text()


def test_flagged_row_says_so_and_so_does_the_gate(folder):
    write_tables(folder)
    assert per_sample(folder, METRIC)["p1", "b"]["flags"] == "odd"
    models = ("--baseline-model", "a", "--candidate-model", "b", "--margin", "0.1")
    verdict = run("compare", folder, folder, *models, status=4).stdout.replace("\\", "")
    assert "look odd: 2 of the candidate" in verdict and "differ in resolution" in verdict


def test_sizes_that_differ_only_between_prompts_are_no_mix(tmp_path):
    rows = [row(), row("32x24")]
    assert write_tables(write_run(tmp_path, {METRIC: {"a": rows, "b": rows}})).notices == []


def test_caveat_of_a_metric_that_scored_nothing_is_not_repeated(tmp_path):
    folder = write_run(tmp_path, {METRIC: {"a": ["not_applicable"]}}, info=INFO)
    assert write_tables(folder).notices == []


def test_sizes_are_no_mix_where_the_tool_measures_all_at_one(tmp_path):
    models = {"a": [row(measured_lines=24)], "b": [row("32x24", measured_lines=24)]}
    assert write_tables(write_run(tmp_path, {METRIC: models})).notices == []
