"""A user's metric receives the columns that it names, and no other metric's key has them."""

import pandas as pd
import pytest
import yaml

import multiref_compass
from multiref_compass import InputError
from tests.commands import config, records, run, table, write_manifest

TOOL = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    sample = request.get("sample", {})
    if request["task"] == "describe":
        response = {"status": "done", "output": {"contract": 1, "tasks": ["depth", "plain", "checklist"]}}
    elif request["task"] == "checklist":
        response = {"status": "done", "output": {"audio": [sample["has_logo"]]}}
    else:
        score = float(open(sample["depth_path"]).read()) if sample.get("depth_path") else 1
        response = {"status": "scored", "score": score, "details": sample | request["inputs"]}
    print(json.dumps({"id": request["id"], **response}), flush=True)
"""  # noqa: E501
FIELDS = ["video_path", "depth_path", "reference_mask_paths", "has_logo"]


class Lab:
    def __init__(self, folder):
        self.folder, self.output = folder, folder / "run"
        files = {"tool.py": TOOL, "a.mp4": "a", "b.mp4": "b", "a.txt": "2", "b.txt": "3", "m": ""}
        for name, text in files.items():
            (folder / name).write_text(text)
        self.profile(FIELDS)
        self.rows = [
            {"sample_id": "p", "model_name": model, "prompt": "A cat.", "has_logo": logo}
            | {"video_path": f"{model}.mp4", "depth_path": f"{model}.txt"}
            | {"reference_mask_paths": masks}
            for model, logo, masks in (("a", "007", "m;a.txt"), ("b", "", ""))
        ]
        self.options = {"profile": str(folder / "mine.yaml"), "metrics": ["depth", "plain"]}
        self.options |= {"runtime": "venv", "result_cache": folder / "cache"}

    def profile(self, fields, steps=()):
        program = {"command": ["python3", "./tool.py"]}
        backends = {"depth": program, "plain": program}
        backends["checklist"] = program | {"fields": ["has_logo"]}
        metrics = {"depth": {"fields": fields, "steps": list(steps)}, "plain": {}}
        text = yaml.safe_dump({"metrics": metrics, "backends": backends})
        (self.folder / "mine.yaml").write_text(text)

    def evaluate(self, metrics="depth,plain", status=0):
        return run(
            *("evaluate", "--input", write_manifest(self.folder / "clips.csv", self.rows)),
            *("--profile", self.folder / "mine.yaml", "--metrics", metrics, "--runtime", "venv"),
            *("--output", self.output, "--result-cache", self.folder / "cache"),
            status=status,
        ).output

    def repeat(self, status=0):
        places = ("--output", self.folder / "again", "--result-cache", self.folder / "empty")
        return run("evaluate", "--repeat", self.output, *places, "--runtime", "venv", status=status)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path.resolve())


def test_only_the_metric_that_names_a_column_receives_it(lab):
    assert "warning" not in lab.evaluate()
    a, b = (record["details"] for record in records(lab.output, "depth"))
    assert (a["depth_path"], a["has_logo"]) == (str(lab.folder / "a.txt"), "007")
    assert a["reference_mask_paths"] == [str(lab.folder / name) for name in ("m", "a.txt")]
    assert (b["has_logo"], b["reference_mask_paths"]) == ("", [])
    assert [list(record["details"]) for record in records(lab.output, "plain")] == [
        ["video_path"]
    ] * 2
    assert table(lab.output / "input_manifest.csv")[0]["depth_path"] == a["depth_path"]


def test_key_covers_a_files_bytes_and_a_cells_text_for_that_metric_alone(lab):
    def tasks_run():
        lab.evaluate()
        return config(lab.output)["work"]["tasks_run"]

    assert tasks_run() == 4
    (lab.folder / "b.txt").rename(lab.folder / "moved.txt")
    lab.rows[1]["depth_path"] = "moved.txt"
    assert tasks_run() == 0
    (lab.folder / "moved.txt").write_text("5")
    assert tasks_run() == 1
    assert [record["score"] for record in records(lab.output, "depth")] == [2, 5]
    lab.rows[0]["has_logo"] = "7"
    assert tasks_run() == 1


def test_missing_file_is_an_error_of_that_metric_alone(lab):
    (lab.folder / "b.txt").unlink()
    lab.evaluate(status=1)
    assert [record["code"] for record in records(lab.output)] == [None, "bad_media", None, None]


def test_missing_column_is_refused_unless_its_metric_is_left_out(lab):
    for row in lab.rows:
        row["depht_path"] = row.pop("depth_path")
    said = lab.evaluate(status=2)
    assert "no column 'depth_path' (did you mean 'depht_path'?)" in said
    assert "the `fields` of depth" in said
    lab.evaluate("plain")


def test_repeat_has_the_columns_and_notices_a_changed_file_or_a_new_field(lab):
    lab.evaluate()
    lab.repeat()
    assert records(lab.folder / "again") == records(lab.output)
    (lab.folder / "b.txt").write_text("4")
    assert "have changed" in lab.repeat(status=2).output
    lab.profile([*FIELDS, "tolerance"])
    assert "no column 'tolerance'" in lab.repeat(status=2).output


def test_models_whose_files_differ_are_compared_and_gated_unless_they_are_references(lab):
    models = ("--baseline-model", "a", "--candidate-model", "b", "--margin", "0.1")
    places = ("--input", lab.folder / "clips.csv", "--output", lab.folder / "gated")
    places += ("--result-cache", lab.folder / "cache", "--runtime", "venv")
    lab.evaluate()
    said = run("gate", lab.output, *places, *models, status=2).output
    assert "reference_mask_paths differs" in said and not (lab.folder / "gated").exists()
    lab.rows[1]["reference_mask_paths"] = lab.rows[0]["reference_mask_paths"]
    lab.evaluate()
    run("compare", lab.output, lab.output, *models, status=4)
    run("gate", lab.output, *places, *models, status=4)
    assert [record["score"] for record in records(lab.folder / "gated", "depth")] == [3]


def test_step_that_reads_a_column_is_not_shared_by_a_prompts_rows(lab):
    lab.profile(FIELDS, steps=["checklist"])
    lab.rows[1]["has_logo"] = "none"
    lab.evaluate("depth")
    given = [record["details"]["checklist"]["audio"] for record in records(lab.output, "depth")]
    assert given == [["007"], ["none"]]


def test_data_frame_and_scorer_take_the_columns(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    result = multiref_compass.evaluate(pd.DataFrame(lab.rows), lab.output, **lab.options)
    assert list(result.per_sample.score) == [2, 3, 1, 1]
    with multiref_compass.Scorer(**lab.options) as scorer:
        (lab.folder / "b.txt").write_text("4")
        assert list(scorer.score(lab.rows).depth) == [2, 4]
        with pytest.raises(InputError, match="no column 'depth_path'"):
            scorer.score("a.mp4")
