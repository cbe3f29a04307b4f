"""A finished run stays whole until its successor is whole."""

import os
import shutil
import signal
import time
from contextlib import contextmanager

import pytest

from multiref_compass.engine import signals
from multiref_compass.evaluation import finishing
from multiref_compass.leaderboard.report import writing
from multiref_compass.protocols.autobench.results import read_results, replace_verdicts
from multiref_compass.runs.folder import open_run
from tests.commands import config, run, tables, wait_until
from tests.runner.protocols.vgif.entries import entry, recorded, write_lines


def contents(folder):
    """Less the logs and what is hidden."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = (
        name for name in names if not str(name).startswith((".", "logs")) and name.name[0] != "."
    )
    return {str(name): (folder / name).read_bytes() for name in shown}


@contextmanager
def moments(folder, place):
    """Copies of the folder as a kill would leave it, before each file is moved or removed."""
    copies = []

    def copying_first(change):
        def changed(path, *more, **named):
            if str(path).startswith(str(folder)):
                copies.append(shutil.copytree(folder, place / str(len(copies))))
            return change(path, *more, **named)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        yield copies


@pytest.fixture
def finished(toy):
    toy.clips(a=["draw 4"])
    toy.run()
    return toy


def evaluated(toy, score, output):
    toy.clips(a=[f"draw {score}"])
    toy.run("--output", output, "--metrics", "toy" if score == 4 else "toy_two", "--overwrite")


def merged(toy, score, output):
    toy.clips(a=[f"draw {score}"])
    toy.run("--shard", "1/1", "--output", toy.folder / "shard")
    run("merge", toy.folder / "shard", "--output", output)


def vgif_scored(toy, score, output):
    clip = recorded(ratings=recorded()["ratings"] | {"Cin": score})
    entries, answers = write_lines(toy.folder / "e", entry()), write_lines(toy.folder / "a", clip)
    run("vgif", "score", "--entries", entries, "--answers", answers, "--output", output)


@pytest.mark.parametrize("make", [evaluated, merged, vgif_scored])
def test_a_kill_at_any_moment_leaves_one_whole_run(toy, monkeypatch, make):
    monkeypatch.setattr(writing, "INLINE_BYTES", 0)  # so that the report has side files
    make(toy, 4, toy.output)
    old = contents(toy.output)
    with moments(toy.output, toy.folder / "moments") as copies:
        make(toy, 2, toy.output)
    new, states = contents(toy.output), set()

    def is_whole(copy):
        """The new run's page is written last, and may still be missing."""
        found = contents(copy)
        unwritten = {
            n: new[n] for n in new if n.startswith("report") and "report.html" not in found
        }
        return found == old or unwritten | found == new

    for copy in copies:
        states.add(state := config(copy)["state"])
        assert state == "running" or is_whole(copy)
        assert open_run(copy).config.state == "complete"
        assert is_whole(copy)
    assert states == {"running", "complete"}
    assert contents(copies[0]) == old
    assert "report.html" in new


def test_the_next_run_takes_up_whatever_a_kill_left(finished):
    with moments(finished.output, finished.folder / "moments") as copies:
        finished.run("--metrics", "toy_two", "--overwrite")
    finished.run("--overwrite")
    for copy in copies[::7]:
        finished.run("--output", copy, "--overwrite")
        assert contents(copy).keys() == contents(finished.output).keys()
        assert [path.name for path in copy.glob(".multiref*")] == []


def test_a_kill_at_any_moment_leaves_one_run_s_verdicts(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    old, new = ({qid: {"qid": qid, "judge": qids} for qid in qids} for qids in ("ab", "bc"))
    replace_verdicts(folder, old)
    with moments(folder, tmp_path / "moments") as copies:
        replace_verdicts(folder, new)
    found = {tuple(r.qid + r.judge for _, r in read_results(copy)) for copy in copies}
    assert found == {("aab", "bab"), ("bbc", "cbc")}
    for copy in copies:
        replace_verdicts(copy, old)
        assert sorted(path.name for path in copy.iterdir()) == ["a.jsonl", "b.jsonl"]


def test_a_run_that_fails_leaves_the_finished_one(finished):
    before = contents(finished.output)
    finished.clips(a=["score 2"])
    finished.run("--result-cache", finished.manifest / "x", status=2)
    assert contents(finished.output) == before
    run("report", finished.output)


@pytest.mark.parametrize(
    ("clip", "cause"),
    [("fail", "it is not a clip"), ("crash", "see logs/"), ("silent", "no sound")],
)
def test_a_run_that_scores_nothing_leaves_the_finished_one(finished, clip, cause):
    before = contents(finished.output)
    finished.clips(a=[clip])
    said = finished.run(status=2).output
    assert "no row could be scored" in said and cause in said
    assert contents(finished.output) == before


def test_a_run_without_its_key_leaves_the_finished_one(finished):
    before = contents(finished.output)
    judged = ("--metrics", "anatomical_consistency", "--overwrite")
    assert "no key" in finished.run(*judged, status=2).output
    assert contents(finished.output) == before


def test_an_interrupted_run_leaves_the_finished_one_and_resumes_from_the_cache(finished):
    before = contents(finished.output)
    finished.clips(a=["score 1", "hang"])
    process = finished.start()
    wait_until(lambda: len(finished.cached_results()) == 2)
    run("report", finished.output)  # it can be read all the while
    process.terminate()
    assert "still holds the earlier run" in process.communicate()[0]
    assert (process.returncode, contents(finished.output)) == (130, before)
    finished.clips(a=["score 1", "score 2"])
    finished.run()
    assert (finished.work["tasks_run"], finished.outcomes()) == (1, [1, 2])


def while_tables_are_written(monkeypatch, action):
    write_tables = finishing.write_tables
    monkeypatch.setattr(finishing, "write_tables", lambda path: [action(), write_tables(path)][1])


def test_a_signal_waits_for_the_tables(toy, monkeypatch):
    toy.clips(a=["score 4"])
    while_tables_are_written(monkeypatch, lambda: signal.raise_signal(signal.SIGTERM))
    toy.run(status=130)
    assert config(toy.output)["state"] == "complete"
    assert "4.00" in tables(toy.output)["leaderboard.md"]
    assert (toy.output / "report.html").exists()


def test_a_second_signal_does_not_and_leaves_nothing_that_looks_complete(toy, monkeypatch):
    def signal_twice():
        signal.raise_signal(signal.SIGTERM)
        time.sleep(2 * signals.ECHO_SECONDS)
        signal.raise_signal(signal.SIGTERM)

    toy.clips(a=["score 4"])
    while_tables_are_written(monkeypatch, signal_twice)
    toy.run(status=130)
    assert (list(contents(toy.output)), config(toy.output)["state"]) == (
        ["run_config.json"],
        "running",
    )


def test_checklists_that_are_edited_during_a_run_are_kept(toy, monkeypatch):
    toy.profile(steps=["checklist"])
    toy.clips(a=["score 4"])
    toy.run()
    while_tables_are_written(monkeypatch, lambda: (toy.output / "checklists.json").write_text("[]"))
    assert "has been edited" in toy.run(status=2).output
    assert (toy.output / "checklists.json").read_text() == "[]"


def test_the_report_links_from_where_it_ends_up(finished):
    page = (finished.output / "report.html").read_text()
    assert '"./../clips/a/p0.mp4"' in page and ".multiref" not in page


@pytest.mark.parametrize(("fault", "status"), [(MemoryError, 0), (KeyboardInterrupt, 130)])
def test_the_tables_stand_whatever_befalls_the_report(finished, monkeypatch, fault, status):
    def fail(*_):
        assert "2.00" in tables(finished.output)["leaderboard.md"]
        raise fault

    finished.clips(a=["score 2"])
    with monkeypatch.context() as patch:
        patch.setattr(writing, "parts", fail)
        said = finished.run(status=status).output
    assert f"multiref-compass report {finished.output}" in said and "AssertionError" not in said
    assert (config(finished.output)["state"], finished.outcomes()) == ("complete", [2])
    assert not (finished.output / "report.html").exists()
    run("report", finished.output)
    assert (finished.output / "report.html").exists()
