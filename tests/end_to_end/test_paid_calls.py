"""No fault throws away a call that was paid for, or goes on paying for nothing."""

import os
import shutil
import signal
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from multiref_compass.engine import progress
from multiref_compass.workers import pool
from tests import commands
from tests.clips import flat, numbered, write_clip, write_picture
from tests.commands import config, records, wait_until
from tests.judge_server import JudgeServer

KEYS = {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}
ALONE = ("--judge-concurrency", "1")
BLOCKED = 403, {"error": {"message": "Request blocked by content policy"}}, {}


class Judged:
    """One call a row. A row's clip has bytes of its own, and the judge sees its prompt."""

    def __init__(self, folder, server):
        self.server, self.folder = server, folder
        self.output, self.cache = folder / "run", folder / "cache"
        self.clip = folder / "clip.mp4"
        write_clip(self.clip, numbered(5))
        self.pictures_differ = False  # of the rows' clips, which the judge could then tell apart
        self.picture = folder / "red.png"
        write_picture(self.picture, flat((255, 0, 0)))

    def rows(self, prompts):
        rows = []
        for n, prompt in enumerate(prompts):
            clip = self.folder / f"{n}.mp4"
            clip.write_bytes(self.clip.read_bytes() + b"\0\0\0\x08free" * n)
            if self.pictures_differ:
                write_clip(clip, numbered(5 + n))
            row = {"sample_id": f"p{prompt}", "model_name": f"m{prompts[:n].count(prompt)}"}
            row |= {"prompt": f"Prompt <{prompt}>.", "video_path": clip}
            rows.append(row | {"reference_image_paths": self.picture})
        commands.write_manifest(self.folder / "rows.csv", rows)

    def arguments(self, *flags):
        return [
            *("evaluate", "--input", self.folder / "rows.csv", "--metrics", "detail_binding"),
            *("--output", self.output, "--result-cache", self.cache, "--runtime", "venv"),
            *("--judge", "gemini:gemini-3.1-pro-preview", "--judge-base-url", self.server.url),
            *flags,
        ]

    def run(self, *flags, status=0, env=None):
        return commands.run(*self.arguments(*flags), status=status, env=KEYS | (env or {})).output

    def start(self, *flags):
        return commands.start(*self.arguments(*flags), variables=KEYS)

    def kill_worker(self):
        """The one process that writes to this run's log."""
        for stderr in Path("/proc").glob("[0-9]*/fd/2"):
            with suppress(OSError):
                if stderr.readlink().parent == self.output / "logs":
                    os.kill(int(stderr.parts[2]), signal.SIGKILL)

    def hold(self):
        """Calls wait until the event is set."""
        gate = threading.Event()
        self.server.fault = lambda _: None if gate.wait(300) else "disconnect"
        return gate

    @property
    def calls(self):
        return len(self.server.requests)

    @property
    def usage(self):
        return config(self.output)["work"]["usage"]

    def codes(self, metric=None):
        return Counter(record["code"] for record in records(self.output, metric))


@pytest.fixture
def judged(tmp_path):
    with JudgeServer() as server:
        yield Judged(tmp_path, server)


def read_until(process, words):
    assert any(words in line for line in process.stdout), f"it never said '{words}'"


@pytest.mark.parametrize("obstacle", ["", "tasks", "tasks/v1/ff", "replies"])
def test_unwritable_cache_is_refused_before_any_call(judged, obstacle):
    judged.rows([0, 1, 2])
    (judged.cache / obstacle).parent.mkdir(parents=True, exist_ok=True)
    (judged.cache / obstacle).write_text("a plain file")
    assert f"the result cache {judged.cache} cannot be written" in judged.run(status=2)
    assert judged.calls == 0


def test_a_cached_run_only_reads(judged):
    judged.rows([0, 1, 2])
    judged.run()
    results = judged.cache / "tasks/v1"
    next(p for name in ("00", "01", "02", "03") if not (p := results / name).exists()).touch()
    judged.run()
    judged.run("--seed", "1", status=2)
    assert judged.calls == 3


def test_interrupt_sends_nothing_new_and_keeps_the_replies_in_flight(judged):
    judged.rows([0, 1, 2, 3, 4, 5])
    judged.server.faults = [(429, {}, {"Retry-After": "250"})]
    gate = judged.hold()
    process = judged.start("--judge-concurrency", "4")
    wait_until(lambda: judged.calls == 4)
    process.terminate()
    read_until(process, "waiting for the paid calls in flight (4)")
    gate.set()
    assert (process.communicate(), process.returncode)[1] == 130
    assert (judged.calls, judged.codes()) == (4, {None: 3, "interrupted": 3})
    assert judged.usage["calls"] == 4 and judged.usage["cost_usd"] > 0
    judged.run()
    assert judged.calls == 4 + 3


def test_second_interrupt_abandons_the_calls_and_counts_them(judged):
    judged.rows([0, 1, 2])
    judged.server.fault = "hang"
    process = judged.start()
    wait_until(lambda: judged.calls == 3)
    process.send_signal(signal.SIGINT)
    read_until(process, "interrupt again")
    process.send_signal(signal.SIGINT)
    read_until(process, "calls abandoned in flight: 3")
    assert (process.communicate(), process.returncode)[1] == 130
    assert (judged.usage["calls"], judged.codes()) == (3, {"interrupted": 3})


def test_wait_after_an_interrupt_has_an_end(judged, monkeypatch):
    def interrupt(*_):
        if judged.calls == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress.Progress, "tick", interrupt)
    judged.rows([0, 1])
    judged.server.fault = "hang"
    assert "calls abandoned in flight: 2" in judged.run("--stop-wait", 0.1, status=130)


def test_calls_in_flight_at_a_write_error_finish_into_the_reply_cache(judged):
    def spoil_the_cache(_):
        wait_until(lambda: judged.calls == 4)
        shutil.rmtree(judged.cache / "tasks")
        (judged.cache / "tasks").write_text("a plain file")

    judged.rows([0, 1, 2, 3])
    judged.server.faults = [spoil_the_cache]
    gate = judged.hold()
    process = judged.start()
    read_until(process, "waiting for the paid calls in flight (3)")
    gate.set()
    read_until(process, "the run made 4 calls, for $")
    assert (process.communicate(), process.returncode)[1] == 2
    (judged.cache / "tasks").unlink()
    judged.run()
    assert (judged.calls, judged.codes()) == (4, {None: 4})


NO_REGION = {"status": "FAILED_PRECONDITION", "message": "User location is not supported"}


@pytest.mark.parametrize(
    ("fault", "flags", "calls", "cause", "codes"),
    [
        ("cut_off", (), 10 * 3, "MAX_TOKENS", {"judge_failed": 10, "cannot_start": 10}),
        (
            (400, {"error": NO_REGION}, {}),
            ALONE,
            3,
            "User location",
            {"judge_failed": 3, "cannot_start": 17},
        ),
        ("forbidden", ALONE, 3, "may not use it", {"credentials": 20}),
    ],
    ids=["cut off", "region", "forbidden"],
)
def test_judge_that_fails_on_every_row_is_stopped(judged, fault, flags, calls, cause, codes):
    judged.rows(list(range(20)))
    judged.server.fault = fault
    lines = judged.run(*flags, status=1).splitlines()
    [said] = [line for line in lines if line.startswith("error: ")]
    assert "rows in a row" in said and cause in said
    assert (judged.calls, judged.codes()) == (calls, codes)


def test_refusal_that_repeats_after_a_success_stops_the_judge(judged):
    judged.rows(list(range(20)))
    judged.server.faults, judged.server.fault = [None, None], "forbidden"
    judged.run(*ALONE, status=1)
    assert (judged.calls, judged.codes()) == (8, {None: 2, "judge_failed": 6, "credentials": 12})


def test_refused_prompts_cost_only_their_own_rows_wherever_they_stand(judged):
    judged.rows([0] * 6 + [1] + [2] * 6 + [3, 4])
    judged.server.fault = lambda call: BLOCKED if "<0>" in call.text or "<2>" in call.text else None
    judged.run(*ALONE, status=1)
    assert (judged.calls, judged.codes()) == (15, {None: 3, "judge_failed": 12})


def test_metric_that_always_fails_is_stopped_and_the_others_go_on(judged):
    judged.rows(list(range(10)))
    judged.server.fault = lambda call: "bad_request" if "scene_integration" in call.asked else None
    judged.run(*ALONE, "--metrics", "anatomical_consistency,detail_binding", status=1)
    assert judged.codes("detail_binding") == {None: 10}
    assert judged.codes("anatomical_consistency") == {"judge_failed": 3, "cannot_start": 7}


@pytest.mark.sweep
def test_a_spell_of_overload_pauses_the_model_and_costs_no_row(judged):
    judged.rows(list(range(4)))
    judged.server.faults = [(503, {}, {"Retry-After": "0.01"})] * 14
    assert "HTTP 503" in judged.run(*ALONE)
    assert judged.codes() == {None: 4}


def test_long_pause_is_said_and_is_not_taken_for_a_hung_worker(judged, monkeypatch):
    def timeout(*_):
        """Short only once the pause has begun."""
        return 0.5 if "waiting" in said else 600

    said = []
    monkeypatch.setattr(pool.Pool, "_timeout", timeout)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)

    def tick(self, pause, tick=progress.Progress.tick):
        tick(self, pause)
        said.extend(["waiting"] * bool(pause))
        if len(said) == 4:  # more than a second
            raise KeyboardInterrupt

    monkeypatch.setattr(progress.Progress, "tick", tick)
    judged.rows([0])
    judged.server.fault = 429, {"error": {"message": "Slow down."}}, {"Retry-After": "200"}
    output = judged.run(status=130)
    cause = "gemini:gemini-3.1-pro-preview: HTTP 429: Slow down."
    assert output.count(f"then trying again: {cause}") == 1
    assert output.count(f"still waiting on {cause} (0 of 1 tasks in all)") == 4
    [log] = (judged.output / "logs").iterdir()
    assert cause in log.read_text() and judged.calls == 1
