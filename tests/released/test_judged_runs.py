"""What releases wrote in /data with their own tools: judged_1 is 0.1.0's, and judged_2 is 0.2.0's.

Never edit them. The judge was tests/judge_server.py, and DOVER++ had synthetic weights.
"""

import shlex
import shutil
from pathlib import Path

import pytest

from multiref_compass.catalogue.methods import same_method
from multiref_compass.leaderboard import write_tables
from multiref_compass.runs.folder import open_run
from tests.commands import config, records, run, table
from tests.judge_server import JudgeServer

FIRST_PORT, SECOND_PORT = 18471, 18472  # of the servers then; a reply's key holds the address
KEYS = {"GEMINI_API_KEY": "any", "OPENAI_API_KEY": "any"}
FIRST_DEFAULTS = "gemini:gemini-3.1-pro-preview,gemini-3.5-flash"
ONE_MODEL = ("--baseline-model", "a", "--candidate-model", "a", "--margin", "0.1")
TIMBRE = "voice_timbre_similarity"


def copied(name, folder):
    data = shutil.copytree(Path(__file__).with_name(name), folder.resolve() / name)
    for path in [*data.glob("*/*.json*"), *data.glob("**/*.csv")]:
        path.write_bytes(path.read_bytes().replace(b"/data/", f"{data}/".encode()))
    return data


@pytest.fixture
def stored(tmp_path):
    return copied("judged_1", tmp_path)


@pytest.fixture
def second(tmp_path, monkeypatch):
    data = copied("judged_2", tmp_path)
    monkeypatch.chdir(data)  # its profile was named by a relative path
    return data


def places(earlier):
    address = config(earlier)["settings"]["judge_base_url"]
    return [
        *("--output", earlier.with_name(f"new-{earlier.name}"), "--runtime", "venv"),
        *("--result-cache", earlier.with_name("cache") / "results"),
        *(("--judge-base-url", address) if address else ()),
    ]


def evaluate_again(earlier, *flags, env=None):
    settings = config(earlier)["settings"]
    was_default = settings["judge"] == "gemini" and earlier.parent.name == "judged_1"
    judge = FIRST_DEFAULTS if was_default else settings["judge"]
    return run(
        *("evaluate", "--input", earlier.with_name("clips.csv"), *places(earlier), *flags),
        *("--metrics", ",".join(settings["metrics"]), "--profile", settings["profile"]),
        *(("--judge", judge) if judge else ()),
        *(("--judge-hears",) if settings["judge_hears"] else ()),
        env=env,
    )


def outcomes(folder):
    return [(r["metric"], r["score"], r["details"], r["output"]) for r in records(folder)]


def test_run_of_an_unchanged_method_is_reused_compared_and_repeated(second):
    earlier, new = second / "toy", second / "new-toy"
    evaluate_again(earlier)
    assert config(new)["work"]["workers_started"] == 0
    assert outcomes(new) == outcomes(earlier)
    run("compare", earlier, new, *ONE_MODEL)
    shutil.rmtree(new)
    assert "warning" not in run("evaluate", "--repeat", earlier, *places(earlier)).output
    assert config(new)["work"]["workers_started"] == 0
    assert outcomes(new) == outcomes(earlier)


@pytest.mark.parametrize("name", ["gemini", "openai"])
def test_paid_replies_serve_the_methods_that_have_risen(second, name):
    earlier, new = second / name, second / f"new-{name}"
    with JudgeServer(port=SECOND_PORT) as server:
        evaluate_again(earlier, env=KEYS)
    assert not server.requests
    assert config(new)["work"]["tasks_run"] == config(earlier)["work"]["tasks_run"]
    assert outcomes(new) == outcomes(earlier)


@pytest.mark.tools
@pytest.mark.parametrize(("name", "metric"), [("voices", TIMBRE), ("sound", "audio_quality")])
def test_run_of_a_corrected_method_is_rescored_and_never_mixed(second, name, metric):
    earlier, new = second / name, second / f"new-{name}"
    run("evaluate", "--rescore", earlier, *places(earlier))
    assert [r["status"] for r in records(new, metric)] == ["scored"] * 2
    refusal = run("compare", earlier, new, *ONE_MODEL, status=2).output
    assert f"{metric}: the method differs" in refusal


def test_saved_score_table_is_read_whole(second):
    run("history", "step-1.csv", "--output", "history")
    [saved], [point] = table("step-1.csv"), table("history/history.csv")
    assert float(point["score"]) == float(saved[TIMBRE])
    run("report", "step-1.csv")
    assert "0.806554" in Path("step-1-report/report.html").read_text()


def test_dovers_first_two_versions_are_one_method(second):
    folders = second / "dover_1", second / "dover_2"  # the first is 0.1.0's
    first, later = (open_run(folder).config.provenance["visual_quality"] for folder in folders)
    assert first.method != later.method
    assert same_method("visual_quality", first, later) and same_method(
        "visual_quality", later, first
    )
    run("compare", *folders, "--margin", "0.1")
    for version in (3, None):
        other = later.model_copy(update={"method_version": version, "method_sha256": "another"})
        assert not any(same_method("visual_quality", old, other) for old in (first, later))


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("dover_2", "visual_technical_quality_doverpp"),
        ("sound", "audio_technical_quality"),
        ("voices", "cosine_similarity"),
    ],
)
def test_stored_run_keeps_a_column_that_new_runs_lack(second, name, column):
    write_tables(second / name)
    [path] = second.glob(f"{name}/metrics/*/per_sample.csv")
    assert all(row[column] == row["raw_score"] != "" for row in table(path))


def test_report_of_a_released_run_says_what_is_now_known_of_its_back_end(stored):
    run("report", stored / "brisque")
    assert "no better than chance" in (stored / "brisque/report.html").read_text()


def test_newer_method_of_checklists_stops_no_repeat_and_is_used_by_a_rescoring(stored):
    earlier = stored / "openai"
    refusal = run("evaluate", "--repeat", earlier, *places(earlier), status=2).output
    assert "source_correctness: the method" in refusal and "checklist: the method" not in refusal
    run("evaluate", "--rescore", earlier, *places(earlier))
    assert {r["backend"] for r in records(stored / "new-openai", "checklist")} == {"judge"}


def test_released_replies_are_not_paid_for_again_whatever_the_methods_are_now(stored):
    shutil.rmtree(stored / "cache/results/tasks")
    with JudgeServer(port=FIRST_PORT) as server:
        for name, quote in (("gemini", "about 2 calls"), ("openai", "No call would be paid")):
            assert quote in evaluate_again(stored / name, "--dry-run").output
            evaluate_again(stored / name, env=KEYS)
            assert config(stored / f"new-{name}")["work"]["tasks_run"] > 0
    assert [call.asked for call in server.requests] == [["asked"]] * 2  # event sound's second call


def test_baseline_of_an_older_method_is_refused_until_it_is_rescored(stored):
    earlier = stored / "openai"
    evaluate_again(earlier)  # no server answers, and none is needed
    gate = (stored / "new-openai", *ONE_MODEL)
    refusal = run("compare", earlier, *gate, status=2).output
    assert "source_correctness: the method differs (version 1 in release 0.1.0" in refusal
    [cure] = [shlex.split(line)[1:] for line in refusal.splitlines() if "--rescore" in line]
    run(*cure, "--runtime", "venv")
    run("compare", f"{earlier}-rescored", *gate)


def test_released_command_run_again_keeps_its_judges(stored):
    command = ("evaluate", "--input", stored / "clips.csv", *places(stored / "gemini"))
    command += ("--output", stored / "gemini", "--judge-hears", "--dry-run")
    command += ("--metrics", "anatomical_consistency,detail_preservation")
    assert "No call would be paid for" in run(*command).output
    assert "about 2 calls" in run(*command, "--judge", "gemini").output
