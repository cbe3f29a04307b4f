"""A run of many checkpoints: its size, its paired tests and its order."""

import json
import re

import numpy as np
import pytest

from multiref_compass.leaderboard import closing_table, write_tables
from multiref_compass.leaderboard.report import write_report
from multiref_compass.leaderboard.standings import standings
from multiref_compass.manifest.sample import by_name
from multiref_compass.runs.reader import load_scores
from multiref_compass.stats.intervals import holm, paired_p_values
from tests.run_folders import write_run

METRIC = "source_correctness"
INFO = {METRIC: {"flags": {"odd": "look odd"}}}


def test_every_file_grows_in_line_with_the_models(tmp_path):
    cells, sizes = [{"score": 3, "details": {"flags": ["odd"]}}] * 2, []
    for count in (100, 200):
        models = {f"step-{1000 + n}": cells for n in range(count)}
        folder = write_run(tmp_path / str(count), {METRIC: models}, info=INFO, boards=("a", "b"))
        write_report(folder, write_tables(folder))
        sizes.append({path.name: path.stat().st_size for path in folder.rglob("*.*")})
    assert {"report.html", "details.json", "leaderboard.csv"} < sizes[0].keys()
    assert [name for name, size in sizes[1].items() if size > 2.1 * sizes[0][name]] == []


@pytest.mark.parametrize(("count", "kept"), [(30, 30 * 29 // 2), (31, 30 + 29)])
def test_kept_pairs_are_corrected_over_all_pairs(tmp_path, count, kept):
    noise = np.random.default_rng(0).uniform(0, 0.5, (count, 30))
    scores = {f"m{n}": noise[n] + 1 + n / 10 for n in range(count)}
    write_run(tmp_path, {METRIC: {model: list(row) for model, row in scores.items()}})
    ranked = write_tables(tmp_path).overall.metrics[METRIC].ranked
    pairs = [(a, b) for place, a in enumerate(ranked) for b in ranked[place + 1 :]]
    p_values = holm(paired_p_values(np.array([scores[a] - scores[b] for a, b in pairs])))
    expected = dict(zip(pairs, p_values, strict=True))
    details = json.loads((tmp_path / f"metrics/{METRIC}/details.json").read_text())
    assert (len(details["pairs"]), details["all_pairs"]) == (kept, count == 30)
    for test in details["pairs"]:
        assert test["p_value"] == pytest.approx(expected[test["first"], test["second"]], rel=1e-5)


def test_numbers_in_names_sort_by_value_in_every_table(tmp_path):
    names = ["step-1", "step-2", "step-10"]
    cell = {"score": 3, "details": {"flags": ["odd"]}}
    models = {name: [cell, 3, 3 if name == "step-2" else "error"] for name in reversed(names)}
    result = write_tables(write_run(tmp_path, {METRIC: models}, info=INFO))
    paths = [*tmp_path.glob("leaderboard.*"), *tmp_path.glob("metrics/*/[mr]*")]
    for text in [closing_table(result), *(path.read_text() for path in paths)]:
        assert list(dict.fromkeys(re.findall(r"step-\d+", text))) == names
    summary = (tmp_path / f"metrics/{METRIC}/model_summary.csv").read_text()
    assert re.findall(r"^step-\d+", summary, re.MULTILINE) == names
    shared = (tmp_path / f"metrics/{METRIC}/ranking.md").read_text().split("## Shared")[1]
    assert re.findall(r"step-\d+", shared) == names


def test_boards_sort_by_value_too(tmp_path):
    write_run(tmp_path, {METRIC: {"a": [3, 3]}}, boards=("board10", "board2"))
    assert list(standings(load_scores(tmp_path)).boards) == ["board2", "board10"]


def test_any_names_have_one_order():
    names = ["", "01", "1", "2", "9" * 5000, "a", "a²"]
    assert sorted(names[3:] + names[2::-1], key=by_name) == names
