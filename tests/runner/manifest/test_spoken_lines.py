"""From a manifest's prompts and columns to the warnings, the skips and the judge's questions."""

import json

import pytest

from tests.commands import records, run, write_manifest
from tests.golden.samples import LAUNCH
from tests.judge_server import JudgeServer

SPEECH = "speech_content_accuracy,source_correctness"
SAYS = '@Image1 says, "It is clear."'
BEACH = '{"shot": "wide", "subject": "an empty beach", "audio": "waves"}'


def manifest(folder, *rows):
    pictures = json.dumps(list(map(str, LAUNCH["reference_image_paths"][:2])))
    files = {"video_path": LAUNCH["video_path"], "reference_image_paths": pictures}
    rows = [{"sample_id": f"p{n}", "model_name": "a"} | files | row for n, row in enumerate(rows)]
    return write_manifest(folder / "clips.csv", rows)


def evaluate(path, *flags):
    places = ("--output", path.with_name("out"), "--result-cache", path.with_name("cache"))
    arguments = ("evaluate", "--input", path, *places, "--runtime", "venv", *flags)
    return run(*arguments, env={"OPENAI_API_KEY": "any"})


def judged(path, *flags):
    with JudgeServer() as server:
        judge = ("--judge", "openai:model", "--judge-hears", "--judge-base-url", server.url)
        evaluate(path, "--profile", "reference", "--metrics", SPEECH, *judge, *flags)
    return server.requests


def test_validate_shows_each_prompts_lines_once(tmp_path):
    path = manifest(
        tmp_path,
        {"prompt": "@Image1 says <S>Ready?<E> A voice answers <S>Yes.<E>"},
        {
            "prompt": "@Image1 says <S>Ready?<E> A voice answers <S>Yes.<E>",
            "sample_id": "p0",
            "model_name": "b",
        },
        {"prompt": SAYS, "spoken_lines": '[{"speaker": "@Image2", "text": "Go."}]'},
        {"prompt": SAYS, "has_speech": "false"},
    )
    assert run("validate", "--input", path, "--show-lines").output.splitlines()[:6] == [
        "p0 (row 2): 2 lines in the prompt",
        "  @Image1: Ready?",
        "  unknown: Yes.",
        "p2 (row 4): 1 line in spoken_lines",
        "  @Image2: Go.",
        "p3 (row 5): no line, since has_speech is false",
    ]
    assert "Ready?" not in run("validate", "--input", path).output


def test_rows_that_want_speech_and_have_no_line_are_named(tmp_path):
    prompts = ("A baker greets a customer.", "A baker says: The bread is ready.", BEACH)
    rows = [{"prompt": prompt, "has_speech": "true"} for prompt in prompts]
    path = manifest(tmp_path, *rows, rows[0] | {"spoken_lines": '["Hi."]'}, {"prompt": BEACH})
    for result in (
        run("validate", "--input", path),
        evaluate(path, "--metrics", SPEECH, "--dry-run"),
    ):
        [warning] = [line for line in result.output.splitlines() if "no spoken line is" in line]
        assert warning.endswith(": row 2, row 4")


def test_a_column_that_contradicts_its_row_is_warned_of(tmp_path):
    path = manifest(
        tmp_path,
        {"has_speech": "false", "spoken_lines": '["Hi."]'},
        {"spoken_lines": '[{"speaker": "@Image3", "text": "Hi."}]'},
    )
    said = run("validate", "--input", path).output
    assert "spoken_lines is ignored: row 2" in said
    assert "has no reference for: row 3 (@Image3)" in said


@pytest.mark.parametrize("cell", ["Hello.", '"Hello."', '[""]', "[1]", '[{"line": "Hello."}]'])
def test_a_malformed_column_is_refused(tmp_path, cell):
    said = run("validate", "--input", manifest(tmp_path, {"spoken_lines": cell}), status=2).output
    assert "row 2: spoken_lines is not a JSON list" in said


def test_rows_without_speech_cost_no_call_whatever_their_checklist_says(tmp_path):
    rows = [{"prompt": SAYS, "has_speech": "false"}, {"prompt": SAYS, "spoken_lines": "[]"}]
    path = manifest(tmp_path, *rows, rows[0] | {"spoken_lines": '["Hi."]'}, {"prompt": BEACH})
    saved = {"prompt": SAYS, "checklist": {"speech": [{"text": "It is clear."}]}}
    checklists = tmp_path / "checklists.json"
    checklists.write_text(json.dumps([saved | {"sample_id": f"p{n}"} for n in range(2)]))
    assert judged(path, "--checklists", checklists) == []
    assert [r["code"] for r in records(tmp_path / "out")] == ["not_applicable"] * 8


def test_the_judge_is_asked_of_tagged_and_stated_lines(tmp_path):
    path = manifest(
        tmp_path,
        {"prompt": "@Image1 holding @Image2 says <S>Try this one.<E>"},
        {"prompt": "Two people talk.", "spoken_lines": '["We are late."]'},
    )
    calls = judged(path)
    asked = {
        (r["metric"], r["sample_id"]): [item["question"] for item in r["details"]["items"]]
        for r in records(tmp_path / "out")
        if r["metric"] != "checklist"
    }
    assert asked == {
        ("speech_content_accuracy", "p0"): [
            'How exactly is the line "Try this one." spoken in English?'
        ],
        ("speech_content_accuracy", "p1"): [
            'How exactly is the line "We are late." spoken in English?'
        ],
        ("source_correctness", "p0"): ['Is the line "Try this one." spoken by @Image1?'],
        ("source_correctness", "p1"): [
            'Is the line "We are late." spoken by its speaker in the prompt?'
        ],
    }
    shown = [str(call.parts) for call in calls if call.asked == ["speech_1"]]
    references = {"We are late" in parts: parts.count("Reference @Image") for parts in shown}
    assert references == {False: 1, True: 2}
