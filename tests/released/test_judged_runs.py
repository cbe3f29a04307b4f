"""judged_1 is what release 0.1.0 wrote in /data with its own tools. Never edit it."""

import shlex
import shutil
from pathlib import Path

import pytest

from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.programs import tool
from tests.commands import config, records, run
from tests.judge_server import JudgeServer

PORT = 18471  # of the server that answered then; a reply's key holds the address
KEYS = {"GEMINI_API_KEY": "any", "OPENAI_API_KEY": "any"}
JUDGED = ["gemini", "openai"]
FIRST_DEFAULTS = "gemini:gemini-3.1-pro-preview,gemini-3.5-flash"
EVENTS = "visual_event_sound_alignment"  # its version 2 reads the prompt too, in a second call


@pytest.fixture
def stored(tmp_path):
    data = shutil.copytree(Path(__file__).with_name("judged_1"), tmp_path / "data")
    for path in [*data.glob("*/*.json*"), *data.glob("*/*.csv")]:
        path.write_bytes(path.read_bytes().replace(b"/data/", f"{data}/".encode()))
    return data


@pytest.fixture
def first_versions(monkeypatch):
    """The bridge must hold for any task that is still at version 1, whichever those are."""
    for name in ("judge", "brisque"):
        for task in tool(name).spec.methods:
            monkeypatch.setitem(tool(name).spec.methods, task, 1)
    first = catalogue().metrics[EVENTS].model_copy(update={"fields": ["video_path"]})
    monkeypatch.setitem(catalogue().metrics, EVENTS, first)


def places(earlier):
    address = config(earlier)["settings"]["judge_base_url"]
    return [
        *("--output", earlier.with_name(f"new-{earlier.name}"), "--runtime", "venv"),
        *("--result-cache", earlier.with_name("cache") / "results"),
        *(("--judge-base-url", address) if address else ()),
    ]


def evaluate_again(earlier, *flags, env=None):
    settings = config(earlier)["settings"]
    judge = FIRST_DEFAULTS if settings["judge"] == "gemini" else settings["judge"]
    return run(
        *("evaluate", "--input", earlier.with_name("clips.csv"), *places(earlier), *flags),
        *("--metrics", ",".join(settings["metrics"]), "--profile", settings["profile"]),
        *(("--judge", judge, "--judge-hears") if judge else ()),
        env=env,
    )


def outcomes(folder):
    return [(r["metric"], r["score"], r["details"], r["output"]) for r in records(folder)]


@pytest.mark.parametrize("name", [*JUDGED, "brisque"])
def test_released_results_are_reused_and_compared(stored, first_versions, name):
    earlier, new = stored / name, stored / f"new-{name}"
    evaluate_again(earlier)
    assert config(new)["work"]["workers_started"] == 0
    assert outcomes(new) == outcomes(earlier)
    models = ("--baseline-model", "a", "--candidate-model", "a")
    run("compare", earlier, new, *models, "--margin", "0.1", status=4)


@pytest.mark.parametrize("name", [*JUDGED, "brisque"])
def test_released_run_is_repeated_with_no_warning(stored, first_versions, name):
    said = run("evaluate", "--repeat", stored / name, *places(stored / name), env=KEYS).output
    assert "warning" not in said
    assert outcomes(stored / f"new-{name}") == outcomes(stored / name)


def test_report_of_a_released_run_says_what_is_now_known_of_its_back_end(stored):
    run("report", stored / "brisque")
    assert "no better than chance" in (stored / "brisque/report.html").read_text()


def test_newer_method_of_checklists_stops_no_repeat_and_is_used_by_a_rescoring(
    stored, first_versions, monkeypatch
):
    monkeypatch.setitem(tool("judge").spec.methods, "checklist", 2)
    for flag, maker in (("--repeat", "given"), ("--rescore", "judge")):
        run("evaluate", flag, stored / "openai", *places(stored / "openai"))
        assert {r["backend"] for r in records(stored / "new-openai", "checklist")} == {maker}


def test_released_replies_are_not_paid_for_again_whatever_the_methods_are_now(stored):
    shutil.rmtree(stored / "cache/results/tasks")
    with JudgeServer(port=PORT) as server:
        for name, quote in (("gemini", "about 2 calls"), ("openai", "No call would be paid")):
            assert quote in evaluate_again(stored / name, "--dry-run").output
            evaluate_again(stored / name, env=KEYS)
            assert config(stored / f"new-{name}")["work"]["tasks_run"] > 0
    assert [call.asked for call in server.requests] == [["asked"]] * 2  # new in version 2 of EVENTS


def test_baseline_of_an_older_method_is_refused_until_it_is_rescored(stored):
    earlier, models = stored / "openai", ("--baseline-model", "a", "--candidate-model", "a")
    evaluate_again(earlier)  # no server answers, and none is needed
    gate = (stored / "new-openai", *models, "--margin", "0.1")
    refusal = run("compare", earlier, *gate, status=2).output
    assert "source_correctness: the method differs (version 1 in release 0.1.0" in refusal
    [cure] = [shlex.split(line)[1:] for line in refusal.splitlines() if "--rescore" in line]
    run(*cure, "--runtime", "venv")
    run("compare", f"{earlier}-rescored", *gate, status=4)


def test_released_command_run_again_keeps_its_judges(stored):
    command = ("evaluate", "--input", stored / "clips.csv", *places(stored / "gemini"))
    command += ("--output", stored / "gemini", "--judge-hears", "--dry-run")
    command += ("--metrics", "anatomical_consistency,detail_preservation")
    assert "No call would be paid for" in run(*command).output
    assert "about 2 calls" in run(*command, "--judge", "gemini").output
