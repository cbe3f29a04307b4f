"""Seeds, rank scores, early stops and `--test t`, as each table shows them."""

import json
import shutil

import pandas as pd
import pytest
from filelock import FileLock

from multiref_compass import InputError, rank
from multiref_compass.leaderboard import closing_table, write_tables
from multiref_compass.leaderboard.lines import NO_RANKS, PROVISIONAL, WHY
from multiref_compass.leaderboard.standings import T_INTERVALS, standings
from multiref_compass.runs.ownership import LOCK
from multiref_compass.runs.reader import load_scores
from multiref_compass.runs.remarks import STOPPED_EARLY
from tests.commands import run, table, tables
from tests.run_folders import write_run

METRIC = "audio_quality"
MUTE = {"full": [2, 2.5, 3, 3.5, 4, 4.5], "mute": ["output_missing"] * 5 + [4.75]}
TIGHT = {"a": [3.1, 3.2] * 10, "b": [3.0, 3.05] * 10}


def texts(folder, models):
    terminal = closing_table(write_tables(write_run(folder, {METRIC: models})))
    found = tables(folder) | {"terminal": " ".join(terminal.split())}
    return {name.rpartition("/")[2]: text for name, text in found.items()}


def summary(folder):
    return table(folder / "metrics" / METRIC / "model_summary.csv")


def details(folder):
    return json.loads((folder / "metrics" / METRIC / "details.json").read_text())


def test_every_table_has_the_rank_score_beside_the_mean_and_says_why(tmp_path):
    shown = texts(tmp_path, MUTE)
    del shown["per_sample.csv"]
    assert len(shown) == 6
    for name, text in shown.items():
        assert all(part in text for part in ("4.75", "1.62", WHY)), name
    assert "| **3.25** (" in shown["leaderboard.md"]
    assert "1.62, 5 withheld" in shown["leaderboard.md"]
    assert "**4.75**" not in shown["leaderboard.md"]
    assert "(1.62, 5)" in shown["leaderboard.tex"] and "(3.25, 0)" not in shown["leaderboard.tex"]
    assert r"\mathbf{4.75}" not in shown["leaderboard.tex"]
    columns = ("mean_score", "rank_score", "rank", "rank_prompts", "num_withheld")
    assert [summary(tmp_path)[1][c] for c in columns] == ["4.750000", "1.625000", "2", "6", "5"]


def test_complete_results_need_no_note_and_no_seed_column(tmp_path):
    for name, text in texts(tmp_path, TIGHT).items():
        assert not any(note in text for note in (WHY, PROVISIONAL, STOPPED_EARLY, "seed")), name


def test_ranks_are_provisional_while_errors_leave_prompts_out(tmp_path):
    shown = texts(tmp_path, {"a": [4, "error"], "b": [3, 3]})
    assert [name for name, text in shown.items() if PROVISIONAL not in text] == ["per_sample.csv"]
    assert NO_RANKS in texts(tmp_path, {"a": [4, "error"], "b": ["error", 3]})["ranking.md"]


def test_every_table_says_that_a_run_stopped_early(tmp_path):
    for name, text in texts(tmp_path, {"a": [4, 3, "not_reached"]}).items():
        assert STOPPED_EARLY in text, name
    [row] = summary(tmp_path)
    columns = ("rank_score", "num_withheld", "num_not_reached", "num_failed", "coverage")
    assert [row[c] for c in columns] == ["3.500000", "0", "1", "0", "0.666667"]


def test_seeds_are_averaged_within_a_prompt_and_rows_are_counted(tmp_path):
    models = {"a": [[2, 4], [5, "error"]], "b": [[1, 2], [3, 4]]}
    full = write_tables(write_run(tmp_path / "run", {METRIC: models}))
    columns = ("mean_score", "num_scored", "num_failed", "num_shared", "coverage")
    row = summary(tmp_path / "run")[0]
    assert [row[c] for c in columns] == ["4.000000", "3", "1", "2", "0.750000"]
    assert details(tmp_path / "run")["pairs"][0]["prompts"] == 2

    shutil.copytree(tmp_path / "run/metrics", tmp_path / "copy/metrics")
    read = standings(load_scores(tmp_path / "copy"))
    assert read.overall.metrics[METRIC].models == full.overall.metrics[METRIC].models


def test_copies_of_a_seed_narrow_no_interval(tmp_path):
    once = write_tables(write_run(tmp_path / "1", {METRIC: TIGHT})).overall
    copies = {model: [[score] * 8 for score in scores] for model, scores in TIGHT.items()}
    write_tables(write_run(tmp_path / "8", {METRIC: copies}))
    assert details(tmp_path / "8")["pairs"] == details(tmp_path / "1")["pairs"]
    low = once.metrics[METRIC].models["a"].interval.low
    assert summary(tmp_path / "8")[0]["ci_low"] == f"{low:.6f}"


def test_report_with_t_rewrites_every_table_names_the_test_and_can_be_undone(tmp_path):
    texts(tmp_path, TIGHT | {"one prompt": [3]})
    before = tables(tmp_path)
    assert details(tmp_path)["pairs"][0]["verdict"].startswith("differs, but")

    run("report", tmp_path, "--test", "t")
    assert (details(tmp_path)["test"], details(tmp_path)["pairs"][0]["verdict"]) == ("t", "better")
    assert [row["ci_low"] for row in summary(tmp_path)] == ["3.125991", "3.012996", ""]
    pages = tables(tmp_path) | {"report": (tmp_path / "report.html").read_text()}
    unnamed = [name for name, text in pages.items() if "--test t" not in text]
    assert unnamed == [f"metrics/{METRIC}/per_sample.csv"]

    run("report", tmp_path, "--test", "bounded")
    assert tables(tmp_path) == before


def test_report_with_t_leaves_the_tables_of_a_bundled_or_busy_run_alone(tmp_path):
    folder = tmp_path / "run"
    texts(folder, TIGHT)
    before = tables(folder)
    run("report", folder, "--test", "t", "--bundle", tmp_path / "sent")
    assert "--test t" in (tmp_path / "sent/report.html").read_text()
    with FileLock(folder / LOCK):
        assert "another run is writing" in run("report", folder, "--test", "t", status=2).output
    assert tables(folder) == before


def test_the_frame_has_the_figures_of_the_tables(tmp_path):
    write_tables(write_run(tmp_path, {METRIC: MUTE | {"none": ["error"] * 6}}, boards=("x", "y")))
    frame = rank(tmp_path)
    assert frame.metric_name.tolist() == [METRIC] * 3 + ["group_basic_quality"] * 3
    written = pd.read_csv(tmp_path / "metrics" / METRIC / "model_summary.csv")
    for column in ("rank", "rank_score", "mean_score", "ci_low", "coverage", "num_withheld"):
        found = frame[column][:3].astype(float).tolist()
        assert found == pytest.approx(written[column].tolist(), abs=1e-6, nan_ok=True), column
    assert rank(tmp_path, board="y").rank_score[:2].tolist() == [3.5, 2.25]


def test_the_frame_takes_the_t_test_and_refuses_what_the_run_lacks(tmp_path):
    write_run(tmp_path, {METRIC: TIGHT})
    assert rank(tmp_path).better_than[0] == []
    frame = rank(tmp_path, test="t")
    assert (frame.better_than[0], set(frame.caveat)) == (["b"], {T_INTERVALS})
    with pytest.raises(InputError, match="no board 'x'"):
        rank(tmp_path, board="x")
    with pytest.raises(InputError, match="'bounded' or 't'"):
        rank(tmp_path, test="z")


def test_an_error_rate_is_pooled_and_its_direction_is_named(tmp_path):
    cells = [{"score": 3, "details": {"errors": e, "words": w}} for e, w in ((1, 2), (1, 8))]
    rate = {
        "raw_better": "lower",
        "raw_pooled": ("errors", "words"),
        "columns": ["errors", "words"],
    }
    result = write_tables(write_run(tmp_path, {"wer": {"a": cells}}, info={"wer": rate}))
    assert "wer 20.0% as a score 3.00" in " ".join(closing_table(result).split())
    assert "| wer (lower is better) | 20.0% |" in (tmp_path / "leaderboard.md").read_text()
    latex = (tmp_path / "leaderboard.tex").read_text()
    assert "$20.0$" in latex and r"\downarrow" in latex and "$3.00$" not in latex
