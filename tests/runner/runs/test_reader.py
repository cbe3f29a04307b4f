"""Every command gives the same figures for a run folder, a scorer's table and per_sample.csv."""

import shutil

import pandas as pd
import pytest

from multiref_compass import InputError, Scorer, compare, rank
from tests.commands import run
from tests.runner.leaderboard.report.conftest import _window, reader  # noqa: F401
from tests.runner.toys import Toy

MODELS = {
    "step-1": [f"score {3 + n / 4}" for n in range(7)] + ["silent"],
    "step-2": [f"score {1 + n / 2}" for n in range(7)] + [None],
}
SIDES = {"baseline_model": "step-1", "candidate_model": "step-2"}
FORMS = ("table.csv", "table.parquet", "table.jsonl", "per_sample")


def scored(toy, **options):
    options |= {"profile": str(toy.folder / "toy.yaml"), "result_cache": toy.cache}
    with Scorer(metrics="toy", runtime="venv", **options) as scorer:
        return scorer.score(pd.read_csv(toy.manifest))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    toy = Toy(tmp_path_factory.mktemp("forms"))
    toy.clips(**MODELS)
    toy.run()
    table = scored(toy)
    table.to_csv(toy.folder / "table.csv")
    table.to_parquet(toy.folder / "table.parquet")
    table.to_json(toy.folder / "table.jsonl", orient="records", lines=True)
    scored(toy, seed=1).to_csv(toy.folder / "other.csv")
    shutil.copytree(toy.output / "metrics", toy.folder / "per_sample/metrics")
    return toy.folder


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_runs_figures(stored, form):
    path, folder = stored / form, stored / "run"
    ignored = ["caveat"] * (form == "per_sample")
    assert rank(path).drop(columns=ignored).equals(rank(folder).drop(columns=ignored))
    expected = compare(folder, folder, 0.2, **SIDES)
    for sides in ((path, path), (path, folder), (folder, path)):
        assert compare(*sides, 0.2, **SIDES).equals(expected)
    assert run("power", path).stdout.startswith(run("power", folder).stdout)
    for first, second in ((path, folder), (folder, path)):
        assert "| toy | 14 | 1.000 |" in run("agreement", first, "--labels", second).stdout


def test_a_table_with_ratings_added_is_labels(stored, tmp_path):
    table = pd.read_csv(stored / "table.csv")
    table.assign(rating=-table["toy"]).to_csv(tmp_path / "rated.csv")
    said = run("agreement", stored / "table.csv", "--labels", tmp_path / "rated.csv").stdout
    assert "| toy | 14 | -1.000 |" in said


def test_a_rating_pages_answers_need_their_run_folder(stored, tmp_path):
    labels = tmp_path / "answers.csv"
    labels.write_text(f"sample_id,model_name,rating,rating_key\np0,x1,4,x{'0' * 16}\n")
    said = run("agreement", stored / "table.csv", "--labels", labels, status=2).output
    assert "give the run folder that its page was made from" in said


def test_a_table_that_joins_unlike_scores_has_no_ranking(stored, tmp_path):
    one, other = (pd.read_csv(stored / name) for name in ("table.csv", "other.csv"))
    joined = tmp_path / "joined.csv"
    pd.concat([one[:8], other[8:]]).to_csv(joined)
    cause = "toy, from step-1 to step-2: the method, options or weights differ"
    assert cause in run("report", joined, status=2).output
    assert not (tmp_path / "joined-report").exists()
    with pytest.raises(InputError, match="the method, options or weights differ"):
        compare(joined, joined, 0.2, **SIDES)
    compare(joined, stored / "run", 0.2, **SIDES)

    pd.concat([one[:4], other[4:8]]).to_csv(joined)
    with pytest.raises(InputError, match="toy, within step-1: the method"):
        rank(joined)


def test_a_tables_report_has_a_folder_of_its_own(reader, stored, tmp_path):  # noqa: F811
    table, folder = shutil.copy(stored / "table.csv", tmp_path), tmp_path / "table-report"
    for flags in ((), ("--test", "t")):
        assert run("report", table, *flags).output == f"{folder / 'report.html'}\n"
    reader.open(folder)
    assert reader.texts(".metric .best b") == ["3.75"]
    reader.open(folder, "sample", id="p7", metric="toy")
    assert set(reader.texts(".reason")) == set(pd.read_csv(table)["toy.reason"][7::8])

    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "report.html").write_text("mine")
    assert "was not written by report" in run("report", table, status=2).output
    run("report", table, "--bundle", tmp_path / "bundle")
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]
    assert len(list((tmp_path / "bundle/media").iterdir())) == 15
