"""How the command ends on signals, on bad input and on faults of its own."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from multiref_compass.leaderboard import report
from tests.commands import COMMAND, config, run, tables, wait_until
from tests.run_folders import write_run


def waiting(toy, hang_up, **streams):
    """A run that has one row answered, and waits on the other."""
    toy.clips(a=["score 1", "wait 2"])
    process = subprocess.Popen(
        [*COMMAND, *map(str, toy.arguments())],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, hang_up),
        **streams,
    )
    wait_until(toy.cached_results)
    return process


@pytest.mark.parametrize("make", [pty.openpty, os.pipe], ids=["terminal", "pipe"])
def test_closed_terminal_ends_a_run_as_sigterm_does(toy, make):
    ours, its = make()
    process = waiting(toy, signal.SIG_DFL, stdout=its, stderr=its)
    process.send_signal(signal.SIGSTOP)  # so that it writes nothing in between
    os.close(ours)
    os.close(its)
    process.send_signal(signal.SIGHUP)
    process.send_signal(signal.SIGCONT)
    assert (process.wait(), config(toy.output)["state"]) == (130, "interrupted")
    assert "interrupted" in tables(toy.output)["leaderboard.md"]


def test_under_nohup_the_run_goes_on(toy):
    process = waiting(toy, signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    toy.clip("p1", "a").with_name("gate").touch()
    assert (process.wait(), toy.outcomes()) == (0, [1, 2])


@pytest.mark.parametrize("error", [KeyError, EOFError, BaseException])
def test_unforeseen_exception_has_its_own_status_and_its_traceback(monkeypatch, error):
    def fail(*_, **__):
        raise error("the cause")

    monkeypatch.setattr(report, "write_report", fail)
    said = run("report", "anywhere", status=70).stderr
    assert "Traceback" in said and "the cause" in said


def test_reader_that_has_gone_does_not_give_the_status_of_a_finished_run():
    reading, writing = os.pipe()
    os.close(reading)
    ended = subprocess.run([*COMMAND, "report", "--help"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_cli_module_can_be_run():
    shown = subprocess.check_output([sys.executable, "-m", "multiref_compass.cli", "--help"])
    assert b"evaluate" in shown


@pytest.mark.parametrize("flag", ["--result-cache", "--model-cache", "--output", "--profile"])
@pytest.mark.parametrize(
    ("path", "cause"),
    [("~nosuchuser/c", "no such home"), ("./r\udce9", "not UTF-8"), ("./loop", "symbolic links")],
    ids=["home", "bytes", "loop"],
)
def test_impossible_path_is_bad_input(toy, monkeypatch, flag, path, cause):
    monkeypatch.chdir(toy.folder)
    (toy.folder / "loop").symlink_to("loop")
    toy.clips(a=["score 1"])
    assert cause in toy.run(flag, path, status=2).output


def test_impossible_path_is_bad_input_elsewhere_too(toy):
    toy.clips(a=["score 1"])
    variable = {"MULTIREF_COMPASS_CACHE_ROOT": "~nosuchuser", "MULTIREF_COMPASS_MODEL_CACHE": None}
    assert "no such home" in toy.run(status=2, env=variable).output
    assert "no such home" in run("vgif", "validate", "--entries", "~nosuchuser/e", status=2).output
    toy.run("--shard", "1/1")
    assert "UTF-8" in run("merge", toy.output, "--output", toy.folder / "\udce9", status=2).output


def test_checklist_with_a_repeated_key_is_refused(toy):
    toy.profile(steps=["checklist"])
    toy.clips(a=["score 1"])
    path = toy.folder / "mine.json"
    saved = [{"sample_id": "p0", "prompt": "Prompt 0.", "checklist": {"audio": [], "again": []}}]
    path.write_text(json.dumps(saved).replace("again", "audio"))
    assert "'audio' stands twice" in toy.run("--checklists", path, status=2).output


@pytest.mark.parametrize("name", ["run_config.json", "samples.jsonl", "results.jsonl"])
def test_huge_file_in_a_run_folder_is_refused(tmp_path, name):
    write_run(tmp_path, {"source_correctness": {"a": [4]}})
    os.truncate(tmp_path / name, 3 * 2**30)
    said = run("report", tmp_path, status=2).output
    assert name in said and "the limit" in said


def test_huge_config_in_the_output_or_a_huge_profile_is_refused(toy):
    toy.clips(a=["score 1"])
    toy.output.mkdir()
    for path in (toy.folder / "toy.yaml", toy.output / "run_config.json"):
        path.touch()
        os.truncate(path, 3 * 2**30)
        assert f"{path} is larger than the limit" in toy.run(status=2).output
