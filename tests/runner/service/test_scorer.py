import gc
import itertools
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml

import multiref_compass
from multiref_compass import InputError, Scorer
from multiref_compass.manifest.loose_rows import read_rows
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.service.scorer import ClipScorer
from multiref_compass.workers import capacity, warm_pool
from tests.commands import wait_until
from tests.judge_server import JudgeServer
from tests.runner.toys import TOOL, Toy
from tests.workers import ROOT

CLIP = ROOT / "examples/media/faithful/demo_board1_001.mp4"


def options(toy, **more):
    chosen = {"profile": str(toy.folder / "toy.yaml"), "metrics": ["toy"], "runtime": toy.runtime}
    return chosen | {"result_cache": toy.cache} | more


def clip(toy, name, text):
    path = toy.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return {"video_path": path}


def workers():
    children = psutil.Process().children()
    return [p for p in children if p.status() != "zombie" and str(TOOL) in p.cmdline()]


def logs(scorer):
    return "".join(log.read_text() for log in scorer._scorer.runner.scratch.folder.glob("logs/*"))


@pytest.fixture
def scorer(toy):
    with Scorer(**options(toy)) as scorer:
        yield scorer


def test_scores_are_those_of_evaluate_and_share_its_cache(toy, scorer):
    toy.clips(a=["score 4", "silent", "fail", None], b=["score 2.5"])
    table = scorer.score(pd.read_csv(toy.manifest))
    run = multiref_compass.evaluate(toy.manifest, toy.output, **options(toy))
    assert toy.work["tasks_run"] == 1  # the error, which is never cached
    expected = table[["sample_id", "model_name"]].merge(run.per_sample)
    assert table["toy"].equals(expected["score"].astype(float))
    assert table["toy"].isna().tolist() == [False, True, True, True, False]
    assert table["toy.raw_score"][0] == 8
    assert list(table["toy.status"]) == ["scored", "skipped", "error", "skipped", "scored"]
    assert list(table["toy.code"][1:4]) == ["output_missing", "bad_media", "output_missing"]
    assert list(table["toy.reason"][1:4]) == ["no sound", "it is not a clip", "there is no video"]


def test_one_worker_serves_every_call_and_nothing_is_left(toy, monkeypatch):
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(toy.folder / "root"))
    monkeypatch.chdir(toy.folder)
    with Scorer(**options(toy)) as scorer:
        scorer.score(clip(toy, "a/x.mp4", "score 4"))
        [worker] = workers()
        assert scorer.score(clip(toy, "b/x.mp4", "draw 2"))["toy"][0] == 2
        assert workers() == [worker]
    assert workers() == []
    assert {p.name for p in toy.folder.iterdir()} == {"a", "b", "cache", "root", "toy.yaml"}
    assert list((toy.folder / "root/scorers").iterdir()) == []
    with pytest.raises(InputError, match="closed"):
        scorer.score(clip(toy, "a/x.mp4", "score 4"))


def test_overwritten_clip_is_scored_again(any_toy):
    with Scorer(**options(any_toy)) as scorer:
        for value in (2, 3, 4):
            row = clip(any_toy, "latest/x.mp4", f"score {value}")
            os.utime(row["video_path"], (1, 1))
            assert scorer.score([row])["toy"][0] == value
        (any_toy.folder / "latest").rename(any_toy.folder / "earlier")
        assert scorer.score(clip(any_toy, "latest/x.mp4", "score 5"))["toy"][0] == 5
        assert scorer.score(clip(any_toy, "new/x.mp4", "score 1"))["toy"][0] == 1


def test_models_stay_loaded_side_by_side_on_one_core(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "usable_cores", lambda: 1)
    toy = Toy(tmp_path)
    profile = yaml.safe_load((tmp_path / "toy.yaml").read_text())
    profile["backends"]["toy_two"]["command"] = [sys.executable, "-S", str(TOOL), "second"]
    (tmp_path / "toy.yaml").write_text(yaml.safe_dump(profile))
    with Scorer(**options(toy, metrics=["toy", "toy_two"])) as scorer:
        scorer.score(clip(toy, "a.mp4", "score 4"))
        started = set(workers())
        assert list(scorer.score(clip(toy, "a.mp4", "score 2"))[scorer.metrics].iloc[0]) == [2, 2]
        assert (set(workers()), len(started)) == (started, 2)


def test_runtime_with_mounts_reads_copies_that_last_one_call(toy, monkeypatch):
    (toy.folder / "host").symlink_to("/")
    monkeypatch.setattr(VenvRuntime, "visible", lambda _, path: f"{toy.folder}/host{path}")
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(toy.folder / "root"))
    with Scorer(**options(toy)) as scorer:
        row = clip(toy, "a.mp4", "rewrite 4")  # the tool writes to the file that it is given
        assert scorer.score(row)["toy"][0] == 4
        assert row["video_path"].read_text() == "rewrite 4"
        assert list(toy.folder.glob("root/scorers/*/media/*")) == []


def test_crash_costs_only_its_own_row(toy, monkeypatch):
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(toy.folder / "root"))
    with Scorer(**options(toy)) as scorer:
        table = scorer.score([clip(toy, "a.mp4", "crash"), clip(toy, "b.mp4", "score 4")])
        assert list(table["toy.code"]) == ["worker_crashed", ""]
        for value in (1, 2, 3, 5):  # more often than a run would start it again
            assert scorer.score(clip(toy, "c.mp4", f"score {value}"))["toy"][0] == value
            workers()[0].kill()
            wait_until(lambda: not workers())
    assert list(toy.folder.glob("root/scorers/*/logs/*.log"))


def test_idle_workers_that_die_together_cost_no_row(toy, monkeypatch):
    monkeypatch.setattr(capacity, "usable_cores", lambda: 3)
    monkeypatch.setattr(warm_pool, "BACKLOG_SECONDS", 0)
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(toy.folder / "root"))
    toy.profile(threads=1, memory_gb=0.01)
    with Scorer(**options(toy)) as scorer, ThreadPoolExecutor() as threads:
        call = threads.submit(scorer.score, [clip(toy, f"{n}", f"wait 2 {n}") for n in range(9)])
        wait_until(lambda: logs(scorer).count("waiting") == 3)
        (toy.folder / "gate").touch()
        call.result()
        for worker in workers():
            worker.kill()
        wait_until(lambda: not workers())
        time.sleep(0.1)  # for the ends of their output to be read
        assert scorer.score(clip(toy, "a.mp4", "score 4")).toy[0] == 4


def test_tool_that_could_not_start_is_tried_again_and_an_edited_one_is_loaded_again(tmp_path):
    tool = tmp_path / "tool.py"
    tool.write_text("raise SystemExit('no library')")
    toy = Toy(tmp_path, {"command": [sys.executable, "-S", str(tool)]})
    row = clip(toy, "a.mp4", "score 2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path / "root"))
        with Scorer(**options(toy)) as scorer:
            assert "no library" in scorer.score(row)["toy.reason"][0]
            tool.write_text(TOOL.read_text())
            assert scorer.score(row)["toy"][0] == 2
            tool.write_text(TOOL.read_text().replace('"score": float(value)', '"score": 5'))
            assert scorer.score(row)["toy"][0] == 5


def test_threads_each_get_their_own_rows(toy, scorer):
    def call(number):
        values = [1 + number / 10, 3 + number / 10]
        rows = [clip(toy, f"{value}.mp4", f"score {value}") for value in values]
        return list(scorer.score(rows)["toy"]) == values

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(call, range(12)))


def test_a_thread_that_waits_holds_up_no_other(toy, monkeypatch):
    monkeypatch.setattr(capacity, "usable_cores", lambda: 2)
    monkeypatch.setattr(warm_pool, "BACKLOG_SECONDS", 0)
    toy.profile(threads=1)
    with Scorer(**options(toy)) as scorer, ThreadPoolExecutor() as threads:
        held = threads.submit(scorer.score, [clip(toy, f"{n}.mp4", f"wait {n}") for n in (1, 2, 3)])
        wait_until(lambda: "waiting" in logs(scorer))
        try:
            assert (
                threads.submit(scorer.score, clip(toy, "b.mp4", "score 4")).result(60).toy[0] == 4
            )
            assert len(workers()) == 2 and not held.done()
        finally:
            (toy.folder / "gate").touch()
        assert list(held.result().toy) == [1, 2, 3]


def test_interrupted_call_costs_another_threads_call_nothing(toy, scorer):
    def interrupt():
        wait_until(lambda: len(scorer._scorer.runner._pool.owners) == 7)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with ThreadPoolExecutor() as threads:
        other = threads.submit(scorer.score, clip(toy, "a.mp4", "wait 2"))
        wait_until(lambda: "waiting" in logs(scorer))
        threads.submit(interrupt)
        with pytest.raises(KeyboardInterrupt):
            scorer.score([clip(toy, f"{n}.mp4", f"score 1.{n}") for n in range(6)])
        signal.signal(signal.SIGUSR1, before)
        (toy.folder / "gate").touch()
        assert other.result().toy[0] == 2
    assert scorer.score(clip(toy, "b.mp4", "score 4")).toy[0] == 4


def test_metric_gets_its_turn_beside_an_endless_stream_for_another(toy, monkeypatch):
    monkeypatch.setattr(capacity, "usable_cores", lambda: 1)
    monkeypatch.setattr(warm_pool, "STARVING_SECONDS", 0.1)
    profile = yaml.safe_load((toy.folder / "toy.yaml").read_text())
    profile["backends"]["toy_two"]["command"] = [sys.executable, "-S", str(TOOL), "second"]
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    scorer, numbers = ClipScorer(options(toy, metrics=["toy", "toy_two"])), itertools.count()

    def score(metric):
        number = next(numbers)
        with scorer.runner.call() as folder:
            samples = read_rows(clip(toy, f"{number}.mp4", f"slow 2 {number}"))
            return scorer.run(samples, [metric], folder).of(metric)[0].score

    def stream():
        while not stopped.is_set():
            score("toy")

    stopped = threading.Event()
    with closing(scorer), ThreadPoolExecutor(4) as threads:
        for _ in range(3):
            threads.submit(stream)
        wait_until(workers)
        try:
            assert threads.submit(score, "toy_two").result(30) == 2
        finally:
            stopped.set()


def test_interrupted_call_leaves_nothing_in_the_next(toy, scorer):
    def interrupt():
        wait_until(workers)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Timer(0.2, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        scorer.score(clip(toy, "a.mp4", "hang"))
    signal.signal(signal.SIGUSR1, before)
    assert scorer.score(clip(toy, "b.mp4", "score 4"))["toy"][0] == 4


def test_forgotten_scorer_ends_its_workers(toy):
    Scorer(**options(toy)).score(clip(toy, "a.mp4", "score 4"))
    gc.collect()
    assert workers() == []


@pytest.mark.sweep
def test_fork_neither_uses_nor_ends_the_workers_and_the_exit_ends_them(toy):
    script = """
import atexit, json, os, sys, psutil, multiref_compass
pipes = []  # the reaper ends when its pipe is closed
atexit.register(lambda: print(*(pipe.closed for pipe in pipes), end=""))
scorer = multiref_compass.Scorer(**json.loads(sys.argv[1]))
scorer.score(sys.argv[2])
[worker] = psutil.Process().children()
if os.fork() == 0:
    try:
        scorer.score(sys.argv[2])
    except multiref_compass.InputError as error:
        print(error)
    sys.exit()
os.wait()
print(scorer.score(sys.argv[3])["toy"][0], psutil.Process().children() == [worker], worker.pid)
pipes.append(multiref_compass.runtimes.reaper._child().stdin)
"""
    paths = [clip(toy, f"{value}.mp4", f"score {value}")["video_path"] for value in (2, 3)]
    command = [sys.executable, "-c", script, json.dumps(options(toy), default=str), *paths]
    refusal, ending, closed = subprocess.check_output(command, text=True).splitlines()
    assert "another process" in refusal
    assert ending.startswith("3.0 True")
    assert not psutil.pid_exists(int(ending.split()[-1]))
    assert closed == "True"


def test_rows_are_named_after_their_files_and_keep_their_order(toy, scorer, monkeypatch):
    monkeypatch.chdir(toy.folder)
    first, second = clip(toy, "step-1/x.mp4", "score 4"), clip(toy, "step-2/x.mp4", "score 2")
    rows = ["step-2/x.mp4", first, first, second | {"sample_id": 7, "model_name": "m"}, {}]
    table = scorer.score(rows)
    assert list(table["sample_id"]) == ["x", "x", "x#2", "7", "clip"]
    assert list(table["model_name"][:4]) == ["step-2", "step-1", "step-1", "m"]
    assert list(table["toy"].fillna(0)) == [2, 4, 4, 2, 0]
    frame = pd.DataFrame([first, second], index=[10, 5])
    assert scorer.score(frame)["toy"].to_dict() == {10: 4, 5: 2}
    assert list(scorer.score([]).columns) == list(table.columns)


def test_prompts_under_one_file_name_keep_their_own_checklists(toy):
    toy.profile(steps=["checklist"])
    rows = [clip(toy, f"{text}/x.mp4", "score 4") | {"prompt": text} for text in ("one", "two")]
    with Scorer(**options(toy)) as scorer:
        details = map(json.loads, scorer.score(rows)["toy.details"])
    assert [d["inputs"]["checklist"]["audio"] for d in details] == [["one"], ["two"]]


def test_bad_input_is_named_and_the_scorer_goes_on(toy, scorer):
    row = clip(toy, "a.mp4", "score 4")
    for rows, cause in [
        ([{"clip": "a.mp4"}], "no column 'video_path'"),
        ([row, b"frames"], "row 2 is of the type bytes"),
        ([row | {"has_sound": "loud"}], "row 1: has_sound is 'loud'"),
        ([row | {"sample_id": "x"}] * 2, "is already in row 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            scorer.score(rows)
    assert scorer.score(row)["toy"][0] == 4
    with pytest.raises(InputError, match="another process"):
        pickle.dumps(scorer)
    for bad, cause in [({"output": "run"}, "no run folder"), ({"metrics": ["nil"]}, "nil")]:
        with pytest.raises(InputError, match=cause):
            Scorer(**options(toy, **bad))


@pytest.mark.sweep
def test_max_cost_covers_all_calls_together(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-for-the-loopback-server")
    clips = sorted(CLIP.parents[1].glob("*/demo*.mp4"))
    judged = {"metrics": ["anatomical_consistency"], "runtime": "venv", "result_cache": tmp_path}
    with JudgeServer() as server:
        judged |= {"judge": "gemini:m", "judge_base_url": server.url, "judge_price": ["m=0,1000"]}
        with Scorer(**judged, max_cost=1e-6) as scorer:
            tables = [scorer.score(path) for path in (clips[0], clips[1], clips[0])]
    assert [t["anatomical_consistency.code"][0] for t in tables] == ["", "cost_limit", ""]
    assert len(server.requests) == 1


@pytest.mark.tools
@pytest.mark.sweep
def test_example_finds_where_the_drop_began(tmp_path):
    script = ROOT / "examples/training_loop.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)
    rows = pd.read_csv(Path(tmp_path, "history.csv")).query("drop == 'began'")
    assert list(rows["metric"]) == ["visual_quality", "audio_quality"]
    assert set(rows["checkpoint"]) == {"step-2000"}
