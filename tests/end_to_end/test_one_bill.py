"""A call is paid for once: whatever the tier, the other runs, and the way that a run is stopped."""

import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from multiref_compass.catalogue.programs import tool
from tests.clips import write_picture
from tests.commands import config, records, tables, wait_until
from tests.end_to_end.test_paid_calls import KEYS, read_until
from tests.end_to_end.test_tiers import (
    BATCH,
    OPENAI,
    VENDORS,
    WAVES,
    afresh,
    billed,
    judged,
)

__all__ = ["judged"]  # the fixture

NO_KEY = {"GEMINI_API_KEY": ""}


def signal_all(process, number):
    """As Slurm does: the runner, and each of its descendants."""
    with suppress(psutil.NoSuchProcess):
        runner = psutil.Process(process.pid)
        for each in [*runner.children(recursive=True), runner]:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(number)


def ended(process):
    output = process.communicate()[0]
    return process.returncode, output


def reported(*folders):
    return sum(config(folder)["work"]["usage"]["calls"] for folder in folders)


def left_in_a_job(judged, *flags):
    """Stops a batch of 5 rows once its trial is collected, and a job holds the other 4."""
    batches = judged.server.batches

    def hold_the_second(*_):
        batches.held = len(batches.jobs) > 1

    judged.rows(list(range(5)))
    batches.on_request = hold_the_second
    process = judged.start(*BATCH, *flags)
    wait_until(lambda: len(batches.jobs) == 2 and batches.jobs[1].polls)
    process.terminate()
    assert ended(process)[0] == 130 and len(judged.server.bills) == 5
    batches.on_request, batches.held = lambda *_: None, False
    return judged.output


@pytest.mark.parametrize("vendor", [(), pytest.param(OPENAI, marks=pytest.mark.sweep)])
def test_another_tier_collects_the_jobs_first(judged, vendor):
    first = left_in_a_job(judged, *vendor)
    judged.output = judged.folder / "second"
    quote = judged.run(*vendor, "--dry-run")
    assert "No call would be paid for" in quote and "are paid for already: 4" in quote
    judged.run(*vendor)
    assert (len(judged.server.bills), reported(first, judged.output)) == (5, 5)
    assert judged.codes() == {None: 5} and not judged.server.files


@pytest.mark.sweep
def test_replies_that_a_narrower_run_collected_serve_every_tier_and_need_no_key(judged):
    folders = [left_in_a_job(judged), judged.folder / "narrow", judged.folder / "whole"]
    judged.rows([0, 1, 2])
    judged.output = folders[1]
    judged.run(*BATCH)
    judged.rows(list(range(5)))
    judged.output = folders[2]
    assert "No call would be paid for" in judged.run("--dry-run")
    judged.run(env=NO_KEY)
    assert (len(judged.server.bills), reported(*folders)) == (5, 5)


@pytest.mark.sweep
def test_another_tier_makes_the_calls_that_a_job_left_unanswered(judged):
    judged.server.batches.endings = ["succeeded", "cancelled"]
    judged.server.bills += [None] * 4  # which the cancelled job does not make
    left_in_a_job(judged)
    judged.run()
    assert [call.tier for call in judged.server.requests] == ["batch"] + ["standard"] * 4


@pytest.mark.sweep
@pytest.mark.parametrize("tier", ["standard", "batch"])
def test_a_job_that_the_key_cannot_reach_is_not_paid_for_again_unasked(judged, tier):
    left_in_a_job(judged)
    judged.server.batches.jobs.clear()
    judged.run("--judge-tier", tier, status=1)
    [note] = judged.cache.glob("replies/batches/*/jobs/*.json")
    assert any(f"delete {note}" in record["reason"] for record in records(judged.output))
    assert len(judged.server.bills) == 5
    note.unlink()
    judged.run("--judge-tier", tier)


@pytest.mark.parametrize(
    "tiers",
    [
        ("standard", "standard"),
        pytest.param(("batch", "batch"), marks=pytest.mark.sweep),
        pytest.param(("standard", "batch"), marks=pytest.mark.sweep),
    ],
    ids="-".join,
)
def test_two_runs_at_once_share_each_call(judged, tiers):
    judged.rows(list(range(6)))
    gate, processes, folders = judged.hold(), [], [judged.folder / name for name in "ab"]
    for judged.output, tier in zip(folders, tiers, strict=True):
        processes.append(judged.start("--judge-tier", tier))

    def both_have_asked():
        """A worker that has loaded its SDK has its requests."""
        workers = [w for p in processes for w in psutil.Process(p.pid).children()]
        return judged.calls and sum(worker.num_threads() > 6 for worker in workers) == 2

    wait_until(both_have_asked)
    gate.set()
    assert [ended(process)[0] for process in processes] == [0, 0]
    assert (len(judged.server.bills), reported(*folders)) == (6, 6)
    assert tables(folders[0]) == tables(folders[1])
    assert not list(judged.cache.glob("replies/claims/*"))


def test_sigterm_to_every_process_keeps_the_replies_in_flight(judged):
    judged.rows([0, 1, 2])
    gate, process = judged.hold(), judged.start()
    wait_until(lambda: judged.calls == 3)
    signal_all(process, signal.SIGTERM)
    read_until(process, "waiting for the paid calls in flight (3)")
    gate.set()
    assert (ended(process)[0], judged.codes()) == (130, {None: 3})


@pytest.mark.sweep
def test_a_worker_whose_runner_is_killed_keeps_its_replies_and_sends_no_more(judged):
    judged.rows(list(range(5)))
    gate, process = judged.hold(), judged.start("--judge-concurrency", 3)
    wait_until(lambda: judged.calls == 3)
    [worker] = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    gate.set()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert judged.calls == 3
    judged.run()
    assert judged.calls == 5


@pytest.mark.tools
def test_a_container_whose_runner_is_killed_keeps_its_replies(judged, docker):
    docker.prepare(tool("judge"))
    judged.rows([0, 1, 2])
    gate, process = judged.hold(), judged.start("--runtime", "docker")
    wait_until(lambda: judged.calls == 3)
    process.kill()
    process.wait()
    time.sleep(4)  # by now the container would have been removed, had it no time to drain
    gate.set()
    judged.run()
    assert judged.calls == 3


PROGRAM = """
import sys, multiref_compass as m, pandas
rows, output, cache, url, how = sys.argv[1:]
options = dict(metrics="detail_binding", result_cache=cache, runtime="venv", judge_base_url=url)
options["judge"] = "gemini:gemini-3.1-pro-preview"
try:
    if how == "evaluate":
        m.evaluate(rows, output, **options)
    else:
        m.Scorer(**options).score(pandas.read_csv(rows))
except KeyboardInterrupt:
    print("a notebook would go on")
"""


@pytest.mark.sweep
@pytest.mark.parametrize("how", ["evaluate", "score"])
def test_a_python_program_drains_at_sigterm_and_then_ends_by_it(judged, how):
    judged.rows([0, 1, 2])
    gate, places = judged.hold(), (judged.folder / "rows.csv", judged.output, judged.cache)
    process = subprocess.Popen(
        [sys.executable, "-c", PROGRAM, *places, judged.server.url, how],
        env=os.environ | KEYS,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    wait_until(lambda: judged.calls == 3)
    signal_all(process, signal.SIGTERM)
    read_until(process, "paid calls in flight (3)")
    gate.set()
    assert ended(process)[0] == -signal.SIGTERM
    if how == "evaluate":
        assert config(judged.output)["state"] == "interrupted"
    assert "workers started: 0" in judged.run()


@pytest.mark.sweep
def test_a_rejected_reply_is_not_paid_for_again_after_a_stop(judged):
    judged.rows([0])
    judged.server.faults = ["malformed", (429, {}, {"Retry-After": "250"})]
    process = judged.start()
    read_until(process, "then trying again")
    process.terminate()
    assert ended(process)[0] == 130
    judged.run(*BATCH)
    assert list(billed(judged).values()) == [1, 1] and judged.usage["calls"] == 1


def test_replies_that_the_cache_cannot_take_wait_in_the_output_folder(judged):
    judged.rows([0, 1, 2, 3])
    gate, process = judged.hold(), judged.start()
    wait_until(lambda: judged.calls == 4)
    obstacles = [judged.cache / "tasks/v1", judged.cache / "replies/v1"]
    for folder in obstacles:
        shutil.rmtree(folder)
        folder.write_text("a plain file")
    gate.set()
    status, output = ended(process)
    assert status == 2 and f"so they wait in {judged.output}" in output
    for folder in obstacles:
        folder.unlink()
    judged.run()
    assert (judged.calls, judged.codes()) == (4, {None: 4})
    assert not (judged.output / ".multiref-replies").exists()


@pytest.mark.sweep
def test_cached_replies_need_neither_a_key_nor_any_money(judged):
    judged.rows([0, 1])
    judged.run(*WAVES)
    calls, expected = judged.calls, tables(judged.output)
    shutil.rmtree(judged.cache / "tasks")
    judged.run(*WAVES, env=NO_KEY)
    assert tables(judged.output) == expected
    judged.rows([2, 1, 0])  # only the middle one has been judged
    for flags, env, code in (((), NO_KEY, "credentials"), (("--max-cost", 0), {}, "cost_limit")):
        shutil.rmtree(judged.cache / "tasks")
        judged.run(*WAVES, *flags, env=env, status=1)
        assert judged.codes("detail_binding") == {None: 1, code: 2}
    assert judged.calls == calls


@pytest.mark.sweep
def test_calls_that_wait_for_a_job_hold_no_more_than_a_jobs_pictures(judged):
    noise = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), "uint8")
    write_picture(judged.picture, noise)  # about 1 MB as a JPEG
    judged.pictures_differ, judged.server.record, judged.server.answers = False, False, {}
    rows = 600
    judged.rows(list(range(rows)))
    manifest = judged.folder / "rows.csv"
    lines = manifest.read_text().splitlines()
    for number in range(1, len(lines)):
        own = judged.folder / f"{number}.png"
        os.link(judged.picture, own)
        lines[number] = lines[number].replace(str(judged.picture), str(own))
    manifest.write_text("\n".join(lines))
    judged.server.batches.held = True
    process = judged.start(*BATCH, "--judge-price", "gemini-3.1-pro-preview=0,0")
    wait_until(lambda: len(list(judged.cache.glob("replies/claims/*"))) == rows, 600)
    [worker] = psutil.Process(process.pid).children()
    megabytes = worker.memory_info().rss / 1e6
    print(f"the worker holds {megabytes:.0f} MB")
    judged.server.batches.held = False
    assert (ended(process)[0], len(judged.server.bills)) == (0, rows)
    assert megabytes < 600  # the pictures alone are more


class Mayhem:
    """Runs side by side, each on a tier drawn by lot, and stopped by lot at some request."""

    def __init__(self, judged, lots, flags):
        self.judged, self.lots, self.flags, self.stops = judged, lots, flags, 0
        self.due, self.guard = [], threading.Lock()
        judged.server.batches.on_request = lambda *_: self.step()
        judged.server.fault = lambda call: None if call.in_batch else self.step()

    def round(self, number):
        processes = []
        for side in range(self.lots.choice([1, 2, 2])):
            tier = self.lots.choice(["standard", "flex", "batch", "batch"])
            self.judged.output = self.judged.folder / f"run-{number}-{side}"
            process = self.judged.start(*self.flags, "--judge-tier", tier, "--judge-concurrency", 2)
            # A call whose worker is killed is lost with its connection, but a job lives on.
            ways = [self.terminate_all, self.interrupt, self.kill_runner]
            ways += [self.kill_all] * 2 * (tier == "batch")
            steps = self.lots.randint(1, 25 if tier == "batch" else 3)
            with self.guard:
                self.due.append([steps, self.lots.choice(ways), process])
            processes.append(process)
        for process in processes:
            status, output = ended(process)
            assert status in (0, 130, -signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT), output
            self.stops += status != 0
        with self.guard:
            self.due.clear()

    def step(self):
        with self.guard:
            for entry in self.due:
                entry[0] -= 1
                if entry[0] == 0:
                    entry[1](entry[2])

    def terminate_all(self, process):
        signal_all(process, signal.SIGTERM)

    def kill_all(self, process):
        signal_all(process, signal.SIGKILL)

    def interrupt(self, process):
        process.send_signal(signal.SIGINT)

    def kill_runner(self, process):
        process.kill()


@pytest.mark.sweep
@VENDORS
@pytest.mark.parametrize("seed", range(3))
def test_kills_signals_two_runs_and_changes_of_tier_end_in_one_bill_a_call(judged, vendor, seed):
    flags = (*vendor, *WAVES)
    judged.rows([0, 1, 1, 2, 3, 3])
    judged.run(*flags)
    expected, calls = tables(judged.output), len(judged.server.bills)
    afresh(judged, "mayhem")
    judged.server.latency = 0.3
    mayhem = Mayhem(judged, random.Random(f"{seed} {vendor}"), flags)
    for number in range(6):
        mayhem.round(number)
    judged.output = judged.folder / "last"
    judged.run(*flags)
    tiers = {bill.tier for bill in judged.server.bills}
    print(f"stops: {mayhem.stops}; bills: {len(judged.server.bills)} of {calls}; tiers: {tiers}")
    assert mayhem.stops >= 2 and tables(judged.output) == expected
    assert set(billed(judged).values()) == {1} and len(judged.server.bills) == calls
