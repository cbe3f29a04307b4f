"""Each format_N folder is what a release wrote in /data. Never edit one; add the next beside it."""

import shutil
from pathlib import Path

import pytest

from multiref_compass.leaderboard import write_tables
from multiref_compass.runs.record import FORMAT_VERSION
from tests.commands import config, records, run, table

FOLDERS = [Path(__file__).with_name(f"format_{n}") for n in range(1, FORMAT_VERSION + 1)]
ALWAYS_EMPTY = {"num_subjects", "has_audio", "severe_artifacts", "minor_artifacts"}


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "data")


def test_stored_run_gives_every_column_that_it_had(stored):
    earlier = {path: table(path) for path in stored.glob("run/**/*.csv")}
    assert earlier
    for path in earlier:
        path.unlink()
    write_tables(stored / "run")
    for path, rows in earlier.items():
        kept = [column for column in rows[0] if column not in ALWAYS_EMPTY]
        assert not any(row.get(column) for row in rows for column in ALWAYS_EMPTY)
        now, then = ([[row[c] for c in kept] for row in each] for each in (table(path), rows))
        assert now == then


def test_stored_run_can_be_reported_and_compared(stored):
    run("report", stored / "run")
    assert "你好" in (stored / "run/report.html").read_text()
    models = ("--baseline-model", "a", "--candidate-model", "b", "--margin", "0.1")
    verdict = run("compare", stored / "run", stored / "run", *models, status=4).stdout
    assert "| 3.750 | 1.500 | -2.250 |" in verdict


def test_stored_results_are_used_and_their_run_folder_can_be_written_again(stored):
    def outcomes():
        return [(r["score"], r["code"], r["details"], r["output"]) for r in records(stored / "run")]

    earlier, metrics = outcomes(), ",".join(config(stored / "run")["metrics"])
    run(
        *("evaluate", "--input", stored / "clips.csv", "--output", stored / "run"),
        *("--profile", stored / "profile.yaml", "--metrics", metrics),
        *("--result-cache", stored / "cache/results"),
    )
    assert config(stored / "run")["work"]["workers_started"] == 0
    assert outcomes() == earlier
