"""What must be equal, where one side is a table or where there are many."""

import json

import pandas as pd
import pytest

from multiref_compass import InputError, compare
from multiref_compass.history.curves import history
from multiref_compass.locations import MANIFESTS
from tests.commands import run
from tests.run_folders import write_run

DOVER, JUDGED = "visual_quality", "visual_task_following"
VERSION_2 = {
    "tool": "dover",
    "method_version": 2,
    "method_sha256": "f2dd66dfb6175d3e3c27f11aeb7594cf1b5c1a29019f28f554ec7182d9b83d6e",
    "options": {"clips": 3},
    "weights": {"o/r/f": {"sha256": "1"}},
}
# What release 0.2.0 wrote for the run of `like_the_table`. Never edit these.
SAVED = {
    DOVER: {"method": "4466956bb1f9"},
    JUDGED: {"judge": "gemini:test", "method": "1f75d3f8c33d", "checklist": "48c3f6aea8c4"},
}


@pytest.fixture
def table(tmp_path):
    row = {"sample_id": "p0", "model_name": "a"}
    for name, own in SAVED.items():
        provenance = json.dumps({"backend": "test-backend", "inputs": "b132636bbf29"} | own)
        row |= {name: 4, f"{name}.status": "scored", f"{name}.code": ""}
        row[f"{name}.provenance"] = provenance
    pd.DataFrame([row]).to_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def like_the_table(folder, dover=VERSION_2, item="a dog", cell=4, **more):
    steps = {"checklist": {"a": [{"output": {"visual": [item], "audio": []}}]}}
    scores = {DOVER: {"a": [cell]}, JUDGED: {"a": [4]}}
    return write_run(folder, scores, steps=steps, info={DOVER: dover}, **more)


@pytest.mark.parametrize(("raw", "status"), [("0,75", 4), ("high", 2)])
def test_a_tables_raw_score_may_have_a_decimal_comma_but_must_be_a_number(table, raw, status):
    pd.read_csv(table).assign(**{f"{DOVER}.raw_score": raw}).to_csv(table, index=False)
    run("compare", table, table, "--margin", 0.1, status=status)


def test_a_released_table_matches_a_run_that_was_scored_alike(table, tmp_path):
    assert list(compare(table, like_the_table(tmp_path / "run"), 0.1)["pairs"]) == [1, 1]


def test_a_released_table_matches_an_earlier_version_whose_scores_are_equal(table, tmp_path):
    released = json.loads((MANIFESTS / "released-hashes.json").read_text())["tools"]["dover"]
    first = VERSION_2 | {"method_version": None, "method_sha256": ""}
    first |= {name: released[name] for name in ("code_sha256", "lock_sha256")}
    folder = like_the_table(tmp_path / "run", first)
    run("compare", table, folder, "--margin", 0.1, status=4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dover": VERSION_2 | {"backend": "other"}}, "the back end differs"),
        ({"dover": VERSION_2 | {"options": {}}}, "the method, options or weights differ"),
        ({"dover": VERSION_2 | {"weights": {}}}, f"compare the rest: add --metrics {JUDGED}"),
        ({"item": "a cat"}, "the checklist differs for 'p0'"),
        ({"sample": lambda *_: {"prompt": "Easier."}}, "the prompt or references differ for 'p0'"),
    ],
)
def test_a_run_that_is_unlike_a_table_is_refused_on_either_side(table, tmp_path, change, cause):
    folder = like_the_table(tmp_path / "run", **change)
    for sides in ((table, folder), (folder, table)):
        with pytest.raises(InputError, match=cause):
            compare(*sides, 0.1)


def test_a_back_end_that_had_no_clip_is_not_held_to_weights_that_it_never_read(table, tmp_path):
    unread = VERSION_2 | {"weights": {}}
    withheld = like_the_table(tmp_path / "withheld", unread, cell="output_missing")
    failed = like_the_table(tmp_path / "failed", unread, cell="weights_missing")
    for baseline in (table, like_the_table(tmp_path / "run")):
        assert compare(baseline, withheld, 0.1)["difference_with_skips"][0] == -3
        with pytest.raises(InputError, match="weight"):
            compare(baseline, failed, 0.1)


def test_later_checkpoints_are_held_to_each_other_where_the_first_is_silent(tmp_path):
    runs = [write_run(tmp_path / "1", {JUDGED: {"1": [4]}})]
    for name, dover in {"2": VERSION_2, "3": {}, "4": {}}.items():
        runs.append(write_run(tmp_path / name, {DOVER: {name: [4]}}, info={DOVER: dover}))
    with pytest.raises(InputError, match=f"{DOVER}, from 2 to 3, 4: the tool differs"):
        history(runs, 0.1)
