"""release_3 is what release 0.3.0 wrote in /data. Never edit it.

It has findings, lengths, declared columns and two questions on a pair. The judge was
tests/judge_server.py, and a script pressed the keys of the rating page.
"""

import shutil

import pytest

from multiref_compass.leaderboard import write_tables
from tests.commands import config, run, table
from tests.judge_server import JudgeServer
from tests.released.test_judged_runs import KEYS, copied, evaluate_again, outcomes
from tests.released.test_release_2 import assert_kept

PORT = 18473  # of the server then


@pytest.fixture
def stored(tmp_path):
    return copied("release_3", tmp_path)


@pytest.mark.parametrize("name", ["lite", "gemini"])
def test_stored_run_gives_its_leaderboard_and_findings(stored, name):
    earlier = table(stored / name / "leaderboard.csv")
    (stored / name / "leaderboard.csv").unlink()
    write_tables(stored / name)
    assert_kept(earlier, table(stored / name / "leaderboard.csv"))
    run("report", stored / name)
    assert "the clip has ended, though it must last" in (stored / name / "report.html").read_text()


def test_cached_results_start_no_worker(stored):
    evaluate_again(stored / "lite")
    assert config(stored / "new-lite")["work"]["workers_started"] == 0
    assert outcomes(stored / "new-lite") == outcomes(stored / "lite")


def test_paid_replies_are_used_again(stored):
    shutil.rmtree(stored / "cache/results/tasks")
    with JudgeServer(port=PORT) as server:
        evaluate_again(stored / "gemini", env=KEYS)
    assert not server.requests
    assert outcomes(stored / "new-gemini") == outcomes(stored / "gemini")


def test_answers_to_two_questions_stay_apart(stored):
    said = run("agreement", stored / "lite", "--labels", *stored.glob("answers/*")).stdout
    assert "| visual_quality | a | 1.000 |" in said and "| overall | b | 1.000 |" in said


def test_saved_score_table_is_read(stored):
    run("history", stored / "step-1.csv", "--output", stored / "history")
    [saved], [point] = table(stored / "step-1.csv"), table(stored / "history/history.csv")
    assert float(point["score"]) == pytest.approx(float(saved["visual_quality"]), abs=1e-5)
