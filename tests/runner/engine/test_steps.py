import json

import pytest
import yaml

from tests.commands import records, run, table, write_manifest
from tests.runner.toys import AS_COMMAND, TOOL


def inputs(toy, metric="toy"):
    return [record["details"].get("inputs") for record in records(toy.output, metric)]


@pytest.fixture
def listed(toy):
    toy.profile(steps=["checklist"])
    toy.clips(a=["score 1", "score 2"], b=["score 3", "score 4"])
    return toy


def test_checklist_is_made_once_a_prompt_for_all_models_and_metrics(listed):
    listed.run("--metrics", "toy,toy_two")
    assert listed.work["tasks_run"] == 2 + 8
    expected = [{"checklist": {"audio": [f"Prompt {n}."]}} for n in (0, 1, 0, 1)]
    assert inputs(listed) == inputs(listed, "toy_two") == expected


def test_edited_checklist_is_used_and_only_its_rows_run_again(listed):
    listed.run()
    path = listed.output / "checklists.json"
    listed.run("--checklists", path)
    saved = json.loads(path.read_text())
    saved[1]["checklist"]["audio"] = ["Is there thunder?"]
    path.write_text(json.dumps(saved))
    listed.run("--checklists", path)
    assert listed.work["tasks_run"] == 2
    assert inputs(listed)[3]["checklist"]["audio"] == ["Is there thunder?"]
    assert json.loads(path.read_text()) == saved


def test_checklist_of_another_prompt_is_refused(listed):
    path = listed.folder / "lists.json"
    path.write_text(json.dumps([{"sample_id": "p0", "prompt": "Old.", "checklist": {}}]))
    assert "p0 was made for another prompt" in listed.run("--checklists", path, status=2).output


def test_failed_step_is_an_error_not_a_score(listed):
    listed.clips({"prompt": "fail"}, a=["score 5"])
    listed.run(status=1)
    [record] = records(listed.output, "toy")
    assert (record["status"], record["reason"]) == ("error", "the step checklist: it is not a clip")


@pytest.fixture
def pasted(toy):
    (toy.folder / "face.png").write_text("face")
    toy.clips({"reference_image_paths": "face.png"}, a=["score 1", "score 2"])
    return toy


def test_paste_step_feeds_entity_fidelity_unless_turned_off(pasted):
    pasted.run("--metrics", "entity_fidelity")
    assert inputs(pasted, "entity_fidelity") == [{"paste_artifact": {"paste_penalty": 0.9}}] * 2
    written = table(pasted.output / "metrics/entity_fidelity/paste_artifact_per_sample.csv")
    assert [row["paste_penalty"] for row in written] == ["0.9", "0.9"]
    pasted.run("--metrics", "entity_fidelity", "--disable-auto-paste")
    assert inputs(pasted, "entity_fidelity") == [{}, {}]


def test_given_paste_penalties_win_and_a_row_without_one_is_an_error(pasted):
    row = {"sample_id": "p0", "model_name": "a", "paste_penalty": "0.65"}
    given = write_manifest(pasted.folder / "paste.csv", [row])
    flags = ("--metrics", "entity_fidelity", "--disable-auto-paste", "--paste-per-sample", given)
    pasted.run(*flags, status=1)
    expected = [{"paste_artifact": {"paste_penalty": 0.65}}, None]
    assert inputs(pasted, "entity_fidelity") == expected

    write_manifest(given, [row | {"paste_penalty": "0.0"}])
    assert "row 2: paste_penalty is '0.0'" in pasted.run(*flags, status=2).output

    earlier, pasted.output = pasted.output, pasted.folder / "again"
    places = ("--output", pasted.output, "--result-cache", pasted.cache)
    run("evaluate", "--repeat", earlier, *places, status=1)
    assert inputs(pasted, "entity_fidelity") == expected


def test_rerun_never_deletes_edited_checklists(listed):
    listed.run()
    listed.run()
    path = listed.output / "checklists.json"
    path.write_text(path.read_text().replace('"Prompt 0."\n', '"Is there thunder?"\n'))
    assert "has been edited" in listed.run(status=2).output
    listed.run("--checklists", path)
    assert "has been edited" in listed.run(status=2).output
    assert "thunder" in path.read_text()


def test_paste_file_that_the_run_would_replace_is_refused(pasted):
    pasted.run("--metrics", "entity_fidelity")
    path = pasted.output / "metrics/entity_fidelity/paste_artifact_per_sample.csv"
    assert "copy it out" in pasted.run("--paste-per-sample", path, status=2).output
    assert path.exists()


def test_malformed_checklist_is_an_error_and_is_not_cached(listed):
    listed.clips({"prompt": " "}, a=["score 5"])  # the toy lists its prompt, and a blank is no item
    listed.run(status=1)
    assert (listed.outcomes(), listed.cached_results()) == (["tool_failed"], [])


def test_no_step_is_paid_for_a_metric_whose_weights_are_missing(toy):
    profile = toy.folder / "toy.yaml"
    content = yaml.safe_load(profile.read_text())
    content["backends"]["entity_fidelity"] = {
        "tool": "dover",
        "options": {"models": {"network": "?"}},
    }
    profile.write_text(yaml.safe_dump(content))
    toy.clips({"reference_image_paths": "toy.yaml"}, a=["score 1"])
    toy.run("--metrics", "entity_fidelity", status=1)
    assert (toy.outcomes("entity_fidelity"), toy.work["tasks_run"]) == (["weights_missing"], 0)


def test_with_no_judge_its_metrics_and_steps_are_left_out_and_said_to_be(toy):
    toy.clips(a=["score 4"], columns={"reference_image_paths": TOOL})
    profile = {"backends": {"entity_fidelity": AS_COMMAND}}
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    said = toy.run("--metrics", "entity_fidelity,visual_task_following", "--judge", "none").output
    assert [r["score"] or r["code"] for r in records(toy.output)] == [4, "not_covered"]
    for text in (" ".join(said.split()), (toy.output / "leaderboard.csv").read_text()):
        assert "entity_fidelity: There is no judge, so the step paste_artifact was left out" in text
