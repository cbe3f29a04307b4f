"""What a user's tool may answer, and what never becomes a number or enters the cache."""

import json
import os
import shutil
import signal
import sys

import pytest
import yaml

from metric_tools.serving.spec import Weights
from multiref_compass.catalogue.backend import Backend
from multiref_compass.planning.cache import result_store
from tests.commands import config, per_sample, records, table
from tests.runner.toys import TOOL, Toy

SCORED = '"status": "scored", "score": 4'


def nested(depth):
    return '{"a": ' * depth + "1" + "}" * depth


MALFORMED = {
    '"status": "scored", "score": true': "score is a truth value",
    '"status": "scored", "score": 1, "score": 5': "'score' stands twice",
    SCORED + ', "details": {"a": 1, "a": 2}': "'a' stands twice",
    SCORED + ', "raw_score": true': "raw_score is a truth value",
    '"status": "done", "output": {}': "gave no score",
    SCORED + ', "usage": {"calls": -4}': "usage must be from 0",
    SCORED + ', "usage": {"calls": 1, "cost_usd": -100}': "usage must be from 0",
    SCORED + ', "usage": {"calls": 1, "cost_usd": NaN}': "usage must be from 0",
    SCORED + ', "usage": {"calls": 1, "cost_usd": 1e999}': "usage must be from 0",
    SCORED + ', "usage": {"calls": 1, "input_tokens": ' + "9" * 400 + "}": "usage must be from 0",
    SCORED + ', "usage": {"calls": true}': "usage.calls is a truth value",
    SCORED + ', "details": ' + nested(199): "nested more than 100 deep",
    '"status": "error"': "gave no reason",
}


def test_malformed_response_is_an_error_row_and_is_not_cached(toy):
    toy.clips(a=list(MALFORMED))
    toy.run("--workers", "1", status=1)
    assert toy.outcomes() == ["tool_failed"] * len(MALFORMED)
    for record, cause in zip(records(toy.output), MALFORMED.values(), strict=True):
        assert cause in record["reason"]
    assert (toy.cached_results(), toy.work["workers_started"]) == ([], 1)
    assert (toy.work["usage"]["calls"], toy.work["usage"]["cost_usd"]) == (0, 0)


def test_loose_response_with_one_meaning_is_taken(toy):
    toy.clips(
        a=[
            '"status": "scored", "score": "4", "raw_score": "0.5", "usage": {"calls": "2"}',
            SCORED + ', "details": {"seen": true, "gap": NaN}, "mine": true',
            SCORED + ', "details": ' + nested(90),
            '"status": "skipped"',
        ]
    )
    for tasks_run in (4, 0):
        toy.run()
        assert (toy.outcomes(), toy.work["tasks_run"]) == ([4, 4, 4, "not_applicable"], tasks_run)
        assert "gave no reason" in records(toy.output)[3]["reason"]


def test_truth_value_in_a_column_is_no_number(toy):
    profile = yaml.safe_load((toy.folder / "toy.yaml").read_text())
    profile["metrics"]["toy"]["columns"] = ["sharpness"]
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    toy.clips(a=[SCORED + f', "details": {{"sharpness": {v}}}' for v in ("true", "false", 3)])
    assert toy.run().output.count("details.sharpness is a truth value") == 1
    assert [row["sharpness"] for row in per_sample(toy.output, "toy").values()][:2] == ["", ""]
    [summary] = table(toy.output / "metrics/toy/model_summary.csv")
    assert float(summary["sharpness"]) == 3


@pytest.mark.parametrize(
    "response",
    [
        '{"status": "scored", "score": 1, "details": ' + nested(199) + "}",
        '{"status": "done", "output": {}}',
        json.dumps({"status": "scored", "score": 1, "usage": {"calls": -4}}),
    ],
    ids=["too deep", "no score", "impossible usage"],
)
def test_cached_entry_that_cannot_be_used_is_computed_again(toy, response):
    toy.clips(a=["score 4"])
    toy.run()
    [entry] = toy.cached_results()
    result_store(toy.cache).put(entry.name, f'{{"response": {response}}}'.encode())
    toy.run()
    assert (toy.outcomes(), toy.work["tasks_run"], toy.work["tasks_cached"]) == ([4], 1, 0)


@pytest.mark.parametrize("name", ["tool.py", "models/owner/toy/weights"])
def test_script_or_weights_that_change_during_a_run_store_nothing_more(tmp_path, monkeypatch, name):
    weights = Weights(name="toy", repo="owner/toy", files=["weights"])
    monkeypatch.setattr(Backend, "downloads", [weights])
    (tmp_path / "models/owner/toy").mkdir(parents=True)
    (tmp_path / "models/owner/toy/weights").write_text("1 2 3")
    shutil.copy(TOOL, tmp_path / "tool.py")
    toy = Toy(tmp_path, {"command": [sys.executable, "-S", "./tool.py"]})
    toy.clips(a=[f"edit 1 {tmp_path / name}", *(f"score 2.{n}" for n in range(5))])
    output = toy.run("--model-cache", tmp_path / "models", status=1).output
    assert f"{name} changed during the run" in output
    assert (toy.outcomes(), toy.cached_results()) == (["cannot_start"] * 6, [])


def test_terminals_ctrl_c_leaves_a_worker_to_finish_its_paid_call(any_toy):
    any_toy.profile(options={"drains": True})
    any_toy.clips(a=["paid 4"])
    process = any_toy.start(own_group=True)
    assert any("warning: calling" in line for line in process.stdout)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(), process.returncode)[1] == 130
    assert (any_toy.outcomes(), len(any_toy.cached_results())) == ([4], 1)


@pytest.mark.parametrize("seconds", ["1e10", "1e300"])
def test_timeout_that_means_never_works(toy, seconds):
    toy.clips(a=["score 4"])
    toy.run("--timeout", seconds)
    assert (toy.outcomes(), config(toy.output)["state"]) == ([4], "complete")
