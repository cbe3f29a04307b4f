import numpy as np
import pandas as pd
import pytest

import multiref_compass
from tests.commands import table
from tests.run_folders import write_run
from tests.runner.leaderboard.report.conftest import _window, reader  # noqa: F401

METRIC = "visual_quality"
MEANS = {"step-1": 3, "step-2": 4, "step-3": 3.99, "step-10": 3.2, "step-20": 2.5}
HOSTILE = "=<img src=x onerror=alert(1)>\x1b[2J"


def cells(mean, turn=0):
    return (mean + np.linspace(-0.5, 0.5, 8) + np.roll([0.05, -0.05] * 4, turn)).tolist()


def training(**changes):
    return {name: cells(mean, n) for n, (name, mean) in enumerate(MEANS.items())} | changes


def test_one_run_of_many_models_and_many_runs_give_one_history(tmp_path, history):
    together = history(write_run(tmp_path / "all", {METRIC: training()}))
    assert list(together["checkpoint"]) == list(MEANS)
    assert list(together["score"]) == pytest.approx(list(MEANS.values()))
    assert list(together["standing"]) == ["worse", "best", "tied", "worse", "worse"]
    assert list(together["drop"]) == ["", "", "", "began", "continues"]
    assert (together["ci_low"] < together["score"]).all()
    assert (together["score"] < together["ci_high"]).all()
    assert "A drop began at step-10: 0.80 below the best, and step-20 is 1.50" in history.printed

    runs = [write_run(tmp_path / n / "eval", {METRIC: {"m": c}}) for n, c in training().items()]
    own = ["run", "model_name"]
    assert history(*sorted(runs), runs[0]).drop(columns=own).equals(together.drop(columns=own))


@pytest.mark.parametrize("withheld", ["output_missing", "not_applicable", "bad_media", None])
def test_withheld_clips_count_as_one(tmp_path, history, withheld):
    models = {"1": cells(4), "2": [withheld] * 4 + cells(4.3)[4:], "3": [withheld] * 7 + [1]}
    rows = history(write_run(tmp_path / "run", {METRIC: models}))
    assert list(rows["withheld"]) == [0, 4, 7]
    assert rows["scored_mean"].idxmax() == 1
    assert (rows["standing"][0], rows["score"][2]) == ("best", 1)
    assert rows["drop"][2]
    assert "Withheld rows count as 1 at 2, 3." in history.printed


def test_errors_are_gaps_and_never_a_drop(tmp_path, history):
    models = {"1": cells(4), "2": [*cells(4)[:6], "error", "error"], "3": ["error"] * 7 + [1]}
    rows = history(write_run(tmp_path / "run", {METRIC: models}))
    assert list(rows["unknown"]) == [0, 2, 7]
    assert list(rows["standing"]) == ["best", "tied", ""]
    assert (rows["difference"][1], np.isnan(rows["score"][2])) == (0, True)
    assert "No lasting drop is shown." in history.printed


def test_seeds_are_one_prompt_and_few_prompts_show_nothing(tmp_path, history):
    models = {"1": [[5, 4, 5, 4]] * 3, "2": [[1, 2, 1, 2]] * 3}
    rows = history(write_run(tmp_path / "run", {METRIC: models}))
    assert (list(rows["score"]), list(rows["standing"])) == ([4.5, 1.5], ["best", "tied"])
    assert "Too few prompts to show a drop: that takes 6 or more." in history.printed


def test_indicative_and_lacking_metrics_get_no_marks(tmp_path, history):
    info = {"detail_binding": {"indicative": True}}
    both = {METRIC: {"m": cells(4)}, "detail_binding": {"m": cells(4)}}
    runs = [
        write_run(tmp_path / "1", both, info=info),
        write_run(tmp_path / "2", {"detail_binding": {"m": cells(2)}}, info=info),
    ]
    rows = history(*runs)
    assert set(rows["standing"]) == {""}
    assert list(rows["score"].fillna(0)) == [4, 0, 4, 2]
    assert "Indicative only" in history.printed


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"info": {METRIC: {"backend": "other"}}},
            "from 1 to 2: the back end differs ('test-backend', then 'other')",
        ),
        (
            {"info": {METRIC: {"options": {"frames": 3}}}},
            "the option frames differs (None, then 3)",
        ),
        (
            {"info": {METRIC: {"model_versions": ["v2"]}}},
            "the judge's version differs (v1, then v2)",
        ),
        (
            {"sample": lambda n, _: {"prompt": "New."} if n == 2 else {}},
            "prompt differs for 'p2' at 2",
        ),
        ({"sample": lambda n, _: {"sample_id": f"q{n}"}}, "no sample_id is shared by"),
    ],
)
def test_runs_that_were_scored_unalike_are_refused(tmp_path, history, change, cause):
    scores, first = {METRIC: {"m": cells(4)}}, {METRIC: {"model_versions": ["v1"]}}
    runs = (
        write_run(tmp_path / "1", scores, info=first),
        write_run(tmp_path / "2", scores, **change),
    )
    history(*runs, status=2)
    assert cause in history.printed
    assert not (tmp_path / "out").exists()


def test_runs_of_several_models_need_one_chosen(tmp_path, history):
    runs = [write_run(tmp_path / n, {METRIC: {"ema": cells(4), "raw": cells(3)}}) for n in "12"]
    history(*runs, status=2)
    assert "--models" in history.printed
    rows = history(*runs, "--models", "raw")
    assert (list(rows["checkpoint"]), list(rows["score"])) == ([1, 2], [3, 3])
    for flags in (("--models", "nil"), ("--metrics", "nil"), ("--margin", "nan")):
        history(runs[0], *flags, status=2)


def test_a_fall_is_found_in_the_true_order(tmp_path, history):
    means = {"500k": 4.2, "900k": 4, "1M": 3, "1.5M": 2.5, "final": 2}
    runs = [write_run(tmp_path / name, {METRIC: {"m": cells(m)}}) for name, m in means.items()]
    assert list(history(*sorted(runs))["checkpoint"]) == list(means)
    assert "A drop began at 900k" in history.printed


def test_names_without_an_order_need_one_given(tmp_path, history):
    folder = write_run(tmp_path / "run", {METRIC: {"warm": cells(4), "cool": cells(3)}})
    for flags in ((), ("--order", "warm"), ("--order", "warm,cool,cool")):
        history(folder, *flags, status=2)
        assert "--order" in history.printed
    assert list(history(folder, "--order", "warm,cool")["drop"]) == ["", "began"]


def test_paths_and_model_names_must_agree_on_the_order(tmp_path, history):
    def runs(*folders):
        named = zip(folders, ("step-2", "step-1"), strict=True)
        return [write_run(tmp_path / f, {METRIC: {model: cells(4)}}) for f, model in named]

    assert list(history(*runs("owl", "fox"))["checkpoint"]) == ["step-1", "step-2"]
    history(*runs("job-1", "job-2"), status=2)
    assert "their model names another" in history.printed


def test_a_checkpoints_errors_do_not_choose_between_two_others(tmp_path, history):
    models = {"1": [2] * 5 + [5] * 3, "2": [2.5] * 5 + ["error"] * 3, "3": [3] * 5 + [1] * 3}
    assert history(write_run(tmp_path / "run", {METRIC: models}))["standing"][0] == "best"


def test_tables_that_share_a_model_name_are_one_checkpoint(toy, history):
    toy.clips(**{"step-1": ["score 2", "score 4"] * 4, "step-2": ["score 2"] * 8})
    with multiref_compass.Scorer(profile=str(toy.folder / "toy.yaml"), metrics="toy") as scorer:
        scored = scorer.score(pd.read_csv(toy.manifest))

    def saved(scored):
        paths = [toy.folder / f"part-{n}.csv" for n in range(4)]
        for path, start in zip(paths, (0, 1, 8, 9), strict=True):
            padded = [start, start + 2, start + 4, start + 6, *[start - 1] * (start % 2)]
            scored.iloc[padded].to_csv(path)
        return paths

    rows = history(*saved(scored))
    assert (list(rows["checkpoint"]), list(rows["score"])) == (["step-1", "step-2"], [3, 2])
    assert (list(rows["scored"]), list(rows["withheld"])) == ([8, 8], [0, 0])
    assert list(history(*saved(scored)[:2])["score"]) == [3]
    history(*saved(scored.assign(model_name="latest")), status=2)
    assert "a model_name of their own" in history.printed


def test_scorers_tables_stand_beside_runs(toy, history):
    toy.profile(steps=["checklist"])
    options = {"profile": str(toy.folder / "toy.yaml"), "metrics": "toy", "result_cache": toy.cache}
    paths = [toy.folder / name for name in ("1", "2.csv", "3.parquet", "4.jsonl")]
    with multiref_compass.Scorer(**options) as scorer:

        def scored(texts, **columns):
            toy.clips(columns, latest=texts)
            return scorer.score(pd.read_csv(toy.manifest))

        scored(["score 4"] * 6).to_csv(paths[1])
        multiref_compass.evaluate(toy.manifest, paths[0], **options)
        scored(["score 3"] * 5 + ["silent"]).to_parquet(paths[2])
        scored([None] * 6).assign(model_name="m").to_json(paths[3], orient="records", lines=True)
        other = scored(["score 4"] * 6, prompt="Another.")
    rows = history(*paths[:3])
    assert list(rows["score"]) == pytest.approx([4, 4, 16 / 6])
    assert list(rows["drop"]) == ["", "", "began"]
    assert len(history(*paths)) == 4

    for saved, cause in [
        (other, "the prompt or references differ for 'p0' at 5"),
        (other[["sample_id", "model_name", "toy"]], "saved with all its columns"),
        (other.assign(toy=9), "row 2 has the score '9' on toy, not a number from 1 to 5"),
        (pd.concat([other, other]), "row 8 repeats row 2 (p0, latest)"),
    ]:
        saved.to_csv(toy.folder / "5.csv")
        history(paths[0], toy.folder / "5.csv", status=2)
        assert cause in history.printed


def test_only_its_own_files_are_replaced_and_names_stay_text(tmp_path, history):
    folder = write_run(tmp_path / "run", {METRIC: {HOSTILE: cells(4), "final": cells(3)}})
    history(folder)
    history(folder)
    assert "\x1b" not in history.printed
    assert table(tmp_path / "out/history.csv")[0]["checkpoint"] == f"'{HOSTILE}"
    assert "<img" not in (tmp_path / "out/history.html").read_text()
    (tmp_path / "out/history.csv").write_text("step,loss\n")
    history(folder, status=2)
    assert (tmp_path / "out/history.csv").read_text() == "step,loss\n"


def test_page_draws_the_marks_and_fits_a_phone(reader, tmp_path, history):  # noqa: F811
    history(
        write_run(tmp_path / "run", {METRIC: training(**{"z" * 90 + "-final" + HOSTILE: cells(2)})})
    )
    page = reader.page
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "out/history.html").as_uri())
    page.get_by_text("Figures", exact=True).click()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert reader.rows("details")["step-10"][2:4] == ["-0.80", "in the drop"]
    dots = [dot.bounding_box() for dot in page.locator(".plot .dot").all()]
    assert page.locator(".plot .best").bounding_box() == min(dots, key=lambda dot: dot["y"])
    assert dots[2]["x"] < page.locator(".plot .fallen").bounding_box()["x"] < dots[3]["x"]


def test_error_rate_is_pooled(tmp_path, history):
    clips = [(1, 2), (0, 8)]
    rows = [
        {"score": 3, "raw_score": e / n, "details": {"errors": e, "words": n}} for e, n in clips
    ]
    info = {"rate": {"columns": ["errors", "words"], "raw_pooled": ("errors", "words")}}
    found = history(write_run(tmp_path / "run", {"rate": {"a": rows}}, info=info))
    assert list(found["raw_mean"]) == [0.1]
