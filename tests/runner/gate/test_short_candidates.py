"""A candidate whose clips have shrunk. The tool gives every clip a 5, so only lengths can tell."""

import json

import pandas as pd
import pytest
import yaml

from multiref_compass import Scorer, compare
from tests import clips, commands
from tests.runner.engine.test_lengths import ALWAYS_5
from tests.runner.toys import AS_COMMAND, Toy

PROMPTS = 24


class Training(Toy):
    def profile(self):
        backend = {"command": [*AS_COMMAND["command"][:2], "-c", ALWAYS_5]}
        profile = {"metrics": {"toy": {"owes_length": True}}, "backends": {"toy": backend}}
        (self.folder / "toy.yaml").write_text(yaml.safe_dump(profile))

    def rows(self, model, *seconds, **columns):
        """A seed of each length, on every prompt."""
        rows = []
        for seed, length in enumerate(seconds):
            clip = self.folder / f"{length}.mp4"
            if not clip.exists():
                clips.write_clip(clip, clips.numbered(round(10 * length)), fps=10)
            own = {"model_name": model, "seed": seed, "video_path": str(clip), **columns}
            rows += [{"sample_id": f"p{n}", "prompt": f"No. {n}.", **own} for n in range(PROMPTS)]
        return rows

    def table(self, name, *seconds, **columns):
        path = self.folder / f"{name}.csv"
        self.scorer.score(self.rows(name, *seconds, **columns)).to_csv(path)
        return path

    def evaluated(self, name, rows):
        commands.write_manifest(self.manifest, rows)
        self.run("--output", self.folder / name)
        return self.folder / name


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    toy = Training(tmp_path_factory.mktemp("training"))
    options = {"profile": str(toy.folder / "toy.yaml"), "result_cache": toy.cache}
    with Scorer(metrics=["toy"], **options) as toy.scorer:
        yield toy


@pytest.mark.parametrize(
    ("old", "new", "columns", "difference"),
    [
        ([4], [0.5], {}, -3),
        ([4], [2], {}, 0),
        ([0.5], [4], {}, 0),  # longer clips buy nothing
        ([4], [0.5], {"duration": 0.5}, -3),
        ([4, 0.5], [4, 0.5], {}, 0),
    ],
)
def test_a_candidate_is_held_to_the_baselines_length(training, old, new, columns, difference):
    tables = training.table("old", *old), training.table("new", *new, **columns)
    assert compare(*tables, margin=1).difference.tolist() == [difference]


def test_a_baseline_that_outlasts_its_duration_asks_no_more_of_a_candidate(training):
    tables = training.table("old", 4, duration=0.5), training.table("new", 0.5, duration=0.5)
    assert compare(*tables, margin=1).difference.tolist() == [0]


def test_time_that_a_rival_has_charged_is_owed_once_and_by_both_sides(training):
    rows = [*training.rows("short", 0.5), *training.rows("rival", 2)]
    run, long = training.evaluated("both", rows), training.table("long", 4)
    assert compare(long, run, margin=1, candidate_model="short").candidate_mean.tolist() == [2]
    again = training.table("again", 0.5)
    assert compare(run, again, margin=1, baseline_model="short").difference.tolist() == [0]


def test_a_floor_names_the_clip_that_is_too_short(training):
    tables = training.table("old", 4), training.table("new", 0.5)
    said = commands.run("compare", *tables, "--floor", "toy=3", status=3).stdout
    assert "p0, seed 0 scores 2.000 (From 0.5 to 2.0 s, the clip has ended" in said
    assert "Rows that are far shorter" in said


@pytest.mark.parametrize("columns", [{}, {"duration": 4}])
def test_the_gate_stops_on_charged_scores(training, columns):
    baseline = training.evaluated("baseline", training.rows("old", 4, **columns))
    commands.write_manifest(training.manifest, training.rows("new", 0.5, **columns))
    verdict, places = training.folder / "verdict.json", ("--result-cache", training.cache)
    words = ("--input", training.manifest, "--output", training.output, "--json", verdict)
    result = commands.run("gate", baseline, *words, *places, "--margin", 1, status=3)
    assert "toy: regression, after" in result.stderr
    assert json.loads(verdict.read_text())["metrics"]["toy"]["difference"] <= -3


def test_history_shows_the_drop_though_most_checkpoints_are_short(training):
    tables = [training.table(f"step-{n}", s) for n, s in enumerate([1, 4, 0.5, 0.5, 0.5])]
    said = commands.run("history", *tables, "--output", training.folder / "history").output
    assert pd.read_csv(training.folder / "history/history.csv").score.tolist() == [5, 5, 2, 2, 2]
    assert "A drop began at step-2" in said


def test_a_baseline_of_an_older_release_opens_and_is_said_to_lack_lengths(training):
    old, new = training.table("old", 4), training.table("new", 0.5)
    assert not compare(old, new, margin=1).attrs["caveats"][1:]
    table = pd.read_csv(old)
    table["toy.provenance"] = table["toy.provenance"].str.replace(
        r',"length":{.*?}', "", regex=True
    )
    table.to_csv(old)
    assert f"lengths are not recorded in {old}" in compare(old, new, margin=1).attrs["caveats"][0]
