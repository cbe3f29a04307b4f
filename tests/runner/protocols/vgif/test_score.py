import json
import shutil

import pytest

from multiref_compass.protocols.vgif.diagnostics import position
from tests.commands import config, per_sample, records, run, table
from tests.runner.protocols.vgif.entries import entry, recorded, write_lines
from tests.workers import ROOT

# Matched, passed and asked; objective, subjective and VGIF in percent; the first failure.
GOLDEN = [
    (14, 14, 14, 100, 90, 95.00, None),
    (6, 5, 14, 35.71, 35, 35.36, "q2"),
    (11, 11, 13, 84.62, 80, 82.31, "q12"),
    (4, 4, 13, 30.77, 25, 27.88, "q5"),
    (12, 12, 12, 100, 65, 82.50, None),
    (8, 8, 12, 66.67, 50, 58.33, "q9"),
    (11, 11, 11, 100, 50, 75.00, None),
    (5, 1, 11, 9.09, 60, 34.55, "q1"),
    (12, 12, 17, 70.59, 70, 70.29, "q9"),
    (9, 2, 17, 11.76, 75, 43.38, "q1"),
    (17, 11, 19, 57.89, 80, 68.95, "q10"),
    (9, 9, 19, 47.37, 45, 46.18, "q5"),
]


def score(entries, answers, output, status=0):
    flags = ("--entries", entries, "--answers", answers, "--output", output)
    return run("vgif", "score", *flags, status=status).output


def score_own(folder, *clips, entries=None, status=0):
    files = write_lines(folder / "e", *entries or [entry()]), write_lines(folder / "a", *clips)
    return score(*files, folder / "run", status)


def lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


@pytest.fixture(scope="module")
def golden(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    assert "0.599780" in score(data / "vgif/entries.jsonl", data / "vgif/recorded.jsonl", folder)
    return folder


def pooled(folder, view):
    rows = table(folder / "metrics/vgif/diagnostics.csv")
    return [row for row in rows if (row["model_name"], row["by"]) == ("(all)", view)]


def fractions(rows):
    return " ".join(f"{row['passed']}/{row['questions']}" for row in rows)


def test_all_twelve_published_rows_are_reproduced(golden):
    found = []
    for record in records(golden):
        details, asked = record["details"], len(record["details"]["items"])
        shares = details["objective"], details["subjective"], record["raw_score"]
        counts = [round(details[key] * asked) for key in ("unpropagated_accuracy", "objective")]
        found.append(
            (*counts, asked, *(round(100 * s, 2) for s in shares), details["first_failure"])
        )
    assert found == GOLDEN


def test_every_published_flag_is_reproduced(golden, data):
    for record, clip in zip(records(golden), lines(data / "vgif/recorded.jsonl"), strict=True):
        for item in record["details"]["items"]:
            flags = clip["answers"][item["id"]]
            assert (item["status"] == "passed") == flags["correct"]
            assert (item["status"] != "blocked") == flags["dependency_passed"]


def test_the_pooled_diagnostics_are_reproduced(golden):
    (overall,) = pooled(golden, "all")
    means = [overall[f"mean_{name}"] for name in ("objective", "subjective", "vgif")]
    assert means == ["0.595394", "0.604167", "0.599780"]
    assert fractions([overall]) == "100/172"
    assert (overall["matched"], overall["matched_but_blocked"]) == ("118", "18")
    assert fractions(pooled(golden, "type")) == "42/54 16/22 11/14 19/42 7/20 5/20"
    assert fractions(pooled(golden, "depth")) == "20/22 38/52 26/42 8/22 4/12 2/10 2/6 0/4 0/2"
    *tenths, unplaced = pooled(golden, "position")
    fifths = [
        {key: int(a[key]) + int(b[key]) for key in ("passed", "questions")}
        for a, b in zip(tenths[::2], tenths[1::2], strict=True)
    ]
    assert (fractions(fifths), unplaced["questions"]) == ("30/38 26/36 20/34 9/22 6/24", "18")
    for view in ("macro_domain", "micro_domain"):
        assert len(pooled(golden, view)) == 6
    product = pooled(golden, "macro_domain")[0]
    assert (fractions([product]), product["mean_vgif"]) == ("19/28", "0.651786")
    assert "| causal |" in (golden / "metrics/vgif/diagnostics.md").read_text()


def test_each_question_has_its_published_position(data):
    for record in lines(data / "vgif/entries.jsonl"):
        for asked in record["original_qa_pairs"]:
            expected = record["derived"]["position"][asked["id"]]
            assert position(asked["question"], record["prompt"]) == pytest.approx(
                expected, abs=1e-6
            )


def test_the_example_has_the_usual_files_and_a_failure_trace(tmp_path):
    score(ROOT / "examples/vgif/entries.json", ROOT / "examples/vgif/answers.jsonl", tmp_path)
    usual = {"per_sample.csv", "model_summary.csv", "ranking.md", "details.json"}
    assert usual < {path.name for path in (tmp_path / "metrics/vgif").iterdir()}
    row = per_sample(tmp_path, "vgif")["demo_board1_001", "wrong_subject"]
    assert (row["first_failure"], row["blocked_by_first_failure"]) == ("q2", "q3; q4; q5")
    assert "The only subject is a cat." in row["reason"]
    assert "model-written" in row["caveat"]
    traces = [row["trace"] for row in table(tmp_path / "metrics/vgif/questions.csv")[6:]]
    assert traces == ["", "first miss", *["blocked by first miss"] * 3, ""]


def test_a_model_s_mean_weighs_clips_and_not_questions(tmp_path):
    entries = entry("a", ["None"]), entry("b", ["None"] * 3)
    first = recorded("a", answers={"q1": "y"})
    second = recorded("b", answers={"q1": True, "q2": {"answer": False}, "q3": " no."})
    score_own(tmp_path, first, second, entries=entries)
    (summary,) = table(tmp_path / "run/metrics/vgif/model_summary.csv")
    assert summary["objective"] == "0.666667"


@pytest.mark.parametrize(
    ("part", "change", "reason"),
    [
        ("answers", {"q1": None}, "q1: no answer"),
        ("answers", {"q1": "Yes, it is"}, "q1: 'Yes, it is' is neither Yes nor No"),
        ("answers", {"q2": ["yes"]}, "q2: ['yes'] is neither Yes nor No"),
        ("answers", {"q9": "Yes"}, "the entry has no question 'q9'"),
        ("ratings", {"Cin": None, "Rub": 5}, "Cin: no rating"),
        ("ratings", {"Pur": "10"}, "Pur: '10' is not a whole number from 1 to 5"),
        ("ratings", {"Mot": 4.5}, "Mot: 4.5 is not a whole number from 1 to 5"),
        ("ratings", {"Phy": True}, "Phy: True is not a whole number from 1 to 5"),
    ],
)
def test_a_judge_s_failure_is_an_error_and_no_score(tmp_path, part, change, reason):
    faulty = recorded(model="faulty", **{part: recorded()[part] | change})
    score_own(tmp_path, faulty, recorded(), status=1)
    bad, good = records(tmp_path / "run")
    assert (bad["status"], bad["score"], bad["reason"]) == ("error", None, reason)
    assert good["raw_score"] == 1
    assert pooled(tmp_path / "run", "all")[0]["clips"] == "1"


@pytest.mark.parametrize(
    ("lacking", "kept", "other", "share"),
    [("ratings", "objective", "subjective", 0.5), ("answers", "subjective", "objective", 0.8)],
)
def test_one_recorded_half_is_scored_under_its_own_name(tmp_path, lacking, kept, other, share):
    answers, ratings = recorded()["answers"] | {"q2": "No"}, recorded()["ratings"] | {"Cin": 1}
    half = recorded(answers=answers, ratings=ratings) | {lacking: None}
    assert "no combined score" in score_own(tmp_path, half)
    (record,) = records(tmp_path / "run")
    assert (record["metric"], record["raw_score"]) == (f"vgif_{kept}", share)
    assert other not in record["details"]
    pooled = table(tmp_path / f"run/metrics/vgif_{kept}/diagnostics.csv")[0]
    assert [pooled[f"mean_{n}"] for n in (kept, other, "vgif")] == [f"{share:.6f}", "", ""]

    shutil.rmtree(tmp_path / "run")
    score_own(tmp_path, half, recorded(model="whole"), status=1)
    assert [record["code"] for record in records(tmp_path / "run")] == ["judge_failed", None]


def test_repeated_and_unknown_clips_are_refused(tmp_path):
    said = score_own(tmp_path, recorded(), recorded(), recorded("s9"), status=2)
    assert "line 2: s0, m is already in line 1" in said
    assert "line 3: no entry has the id 's9'" in said
    assert not (tmp_path / "run").exists()


def test_recorded_answers_may_name_their_video_by_a_url(tmp_path):
    score_own(tmp_path, recorded() | {"video": "s3://clips/a.mp4"})
    assert records(tmp_path / "run")[0]["status"] == "scored"


def test_no_id_leads_out_of_the_output_folder_or_becomes_a_formula(tmp_path):
    (folder := tmp_path / "deep/er").mkdir(parents=True)
    hostile = entry("../../x", domain_info={"macro_domain": "../y", "micro_domain": "=1+1"})
    score_own(folder, recorded("../../x", "@../../z"), entries=[hostile])
    outside = {p.name for p in tmp_path.rglob("*") if not p.is_relative_to(folder / "run")}
    assert outside == {"deep", "er", "e", "a"}
    assert pooled(folder / "run", "micro_domain")[0]["bucket"] == "'=1+1"
    assert table(folder / "run/metrics/vgif/questions.csv")[0]["model_name"] == "'@../../z"


def test_recorded_runs_can_be_gated(tmp_path):
    entries = [entry(f"s{n}") for n in range(30)]
    worse = recorded()["answers"] | {"q1": "No"}
    for name, answers in (("old", recorded()["answers"]), ("new", worse)):
        (tmp_path / name).mkdir()
        clips = [recorded(f"s{n}", name, answers=answers) for n in range(30)]
        score_own(tmp_path / name, *clips, entries=entries)
    assert config(tmp_path / "new/run")["protocol"] == "vgif"
    run("compare", tmp_path / "old/run", tmp_path / "new/run", "--margin", 0.2, status=3)


def test_seeds_are_averaged_within_an_entry_in_every_table(tmp_path):
    failed = {"answers": dict.fromkeys(("q1", "q2", "q3", "q4"), "No")}
    clips = recorded(seed=0), recorded(seed=1, **failed), recorded("s1", seed=None)
    assert "0.875000" in score_own(tmp_path, *clips, entries=[entry(), entry("s1")])
    folder = tmp_path / "run"
    [everything] = pooled(folder, "all")
    assert (everything["mean_vgif"], everything["clips"]) == ("0.875000", "3")
    assert table(folder / "metrics/vgif/model_summary.csv")[0]["mean_raw_score"] == "0.875000"
    assert [row["seed"] for row in table(folder / "metrics/vgif/questions.csv")][::4] == [
        "0",
        "1",
        "",
    ]
    assert "seed 0 is already" in score_own(tmp_path, clips[0], recorded(seed="0"), status=2)
