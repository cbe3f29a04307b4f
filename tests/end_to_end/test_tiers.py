"""Flex and batch give the standard tier's tables for less, and no request is paid for twice."""

import random
import signal
import threading
from collections import Counter

import pytest

from tests import commands
from tests.commands import tables
from tests.end_to_end.test_paid_calls import Judged, read_until
from tests.judge_server import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, JudgeServer

BATCH = ("--judge-tier", "batch")
OPENAI = ("--judge", "openai:gpt-6-sol")
VENDORS = pytest.mark.parametrize("vendor", [(), OPENAI], ids=["gemini", "openai"])
# A checklist feeds the second metric, and each doubtful verdict is audited in a later call.
WAVES = ("--metrics", "detail_binding,visual_task_following", "--rejudge")
# The listed USD per million tokens of fresh input, cached input and output: standard, discounted.
LISTED = {(): [(2, 0.2, 12), (1, 0.2, 6)], OPENAI: [(2, 0.2, 10), (1, 0.1, 5)]}


def by_prompt(call):
    """Answers that differ by row, so that a reply under another's key would show."""
    number = int(call.text.partition("<")[2][:1] or 0) if "Prompt <" in call.text else 0
    answers = {}
    for id, question in call.schema["properties"].items():
        if allowed := question.get("properties", {}).get("answer", {}).get("enum"):
            number += len(call.question)
            answers[id] = {"answer": allowed[number % 3], "doubtful": True}
    return answers


@pytest.fixture
def judged(tmp_path):
    with JudgeServer() as server:
        server.answers = by_prompt
        judged = Judged(tmp_path, server)
        judged.pictures_differ = True
        yield judged


def afresh(judged, name):
    judged.cache, judged.output = judged.folder / name / "cache", judged.folder / name / "run"
    judged.server.bills.clear()


def billed(judged):
    """How often each request was paid for, on whatever tier."""

    def content(call):
        seed = call.body.get("generationConfig", call.body)["seed"]
        return repr([call.question, call.media("image"), call.media("video") + call.clips, seed])

    return Counter(content(bill.call) for bill in judged.server.bills)


@pytest.mark.parametrize(
    "vendor", [(), pytest.param(OPENAI, marks=pytest.mark.sweep)], ids=["gemini", "openai"]
)
@pytest.mark.tools
def test_the_tiers_give_equal_tables_at_the_listed_prices_and_share_a_cache(judged, vendor):
    judged.rows([0, 1, 1])
    found = {}
    for tier in ("standard", "flex", "batch"):
        afresh(judged, tier)
        judged.run(*vendor, *WAVES, "--judge-tier", tier)
        found[tier] = tables(judged.output), len(judged.server.bills)
        assert {bill.tier for bill in judged.server.bills} == {tier}
        fresh, cached, output = LISTED[vendor][tier != "standard"]
        each = (INPUT_TOKENS - CACHED_TOKENS) * fresh + CACHED_TOKENS * cached
        each += OUTPUT_TOKENS * output
        assert judged.usage["calls"] == found[tier][1] > 6
        assert judged.usage["cost_usd"] == pytest.approx(found[tier][1] * each / 1e6)
    assert found["standard"] == found["flex"] == found["batch"]
    assert len({record["score"] for record in commands.records(judged.output)}) > 2
    assert len(judged.server.batches.jobs) < found["batch"][1] and not judged.server.files
    assert not list(judged.cache.glob("replies/batches/*/*/*"))
    assert "workers started: 0" in judged.run(*vendor, *WAVES)


def killed_at(judged, flags, step):
    """Kills the run as its nth request to the service takes effect, if it gets that far."""
    steps, started = iter(range(1, 10**6)), threading.Event()

    def kill(*_):
        if next(steps) == step and started.wait(60):
            judged.kill_worker()
            process.kill()

    judged.server.batches.on_request = kill
    process = judged.start(*flags)
    started.set()
    output = process.communicate()[0]
    judged.server.batches.on_request = lambda *_: None
    assert process.returncode in (0, -signal.SIGKILL), output
    return process.returncode != 0


@pytest.mark.sweep
@VENDORS
def test_a_batch_killed_at_random_points_pays_for_no_request_twice(judged, vendor):
    lots, flags = random.Random(len(vendor)), (*vendor, *WAVES, *BATCH)
    judged.rows([0, 1, 1, 2])
    judged.run(*vendor, *WAVES)
    expected, calls = tables(judged.output), len(judged.server.bills)
    afresh(judged, "killed")
    judged.server.faults = [None, None, "malformed"]
    most = 12 if vendor else 30  # requests; Gemini's uploads take many
    kills = sum(killed_at(judged, flags, lots.randint(1, most)) for _ in range(5))
    judged.run(*flags)
    assert kills and set(billed(judged).values()) == {1} and len(judged.server.bills) == calls + 1
    assert tables(judged.output) == expected and not judged.server.files


@pytest.mark.sweep
def test_an_interrupted_batch_is_collected_by_the_same_command(judged):
    judged.rows([0, 1, 2])
    judged.server.batches.held = True
    process = judged.start(*BATCH)
    read_until(process, "waiting on batch jobs")
    process.terminate()
    read_until(process, "batch calls not collected: 3")
    assert (process.communicate(), process.returncode)[1] == 130
    judged.server.batches.held = False
    judged.run(*BATCH, env={"GEMINI_API_KEY": "the-key-was-changed-meanwhile"})
    assert (len(judged.server.bills), judged.usage["calls"]) == (3, 3)
    assert judged.codes() == {None: 3} and not judged.server.files


def test_only_failed_and_unusable_items_are_sent_again_and_a_lost_answer_is_no_second_job(judged):
    judged.rows([0, 1, 2, 3, 4])
    judged.server.faults = [None, "server_error", "malformed", "bad_request"]
    judged.server.batches.create_faults = [None, "lost_answer"]
    judged.run(*BATCH, status=1)
    assert sum(job.size for job in judged.server.batches.jobs) == 5 + 2
    assert judged.codes() == {None: 4, "judge_failed": 1} and judged.usage["calls"] == 7


def test_overloaded_lines_of_a_batch_end_neither_its_trial_nor_their_row(judged):
    judged.rows([0])
    judged.server.faults = ["overloaded"] * 4
    judged.run(*BATCH)
    assert (len(judged.server.batches.jobs), len(judged.server.bills)) == (5, 1)


def test_a_batch_sends_the_schema_that_gemini_obeys_and_stops_if_its_one_trial_is_malformed(judged):
    judged.rows([0, 1, 2])
    judged.server.answers = lambda _: '{"verdict": "Fine."}'
    assert "failed a batch job of one call" in judged.run(*WAVES, *BATCH, status=1)
    [call] = judged.server.requests
    assert call.clips and None not in judged.codes("detail_binding")
    assert "responseJsonSchema" not in call.body["generationConfig"]
    assert f'"{call.asked[0]}": {{"type": "object"' in call.text and call.body["store"] is False


@pytest.mark.sweep
def test_a_batch_that_takes_no_video_is_stopped_after_a_few_single_calls(judged):
    judged.rows(list(range(6)))
    judged.server.fault = "server_error"
    assert "--judge-tier flex" in judged.run(*BATCH, status=1)
    assert [job.size for job in judged.server.batches.jobs] == [1, 1, 1]


@pytest.mark.sweep
@VENDORS
def test_a_spell_of_overload_only_delays_a_job(judged, vendor):
    judged.rows([0, 1])
    judged.server.batches.create_faults = [(503, {}, {"Retry-After": "0.01"})] * 8
    judged.run(*vendor, *BATCH)
    assert len(judged.server.bills) == 2 and not judged.server.files


def test_openai_tries_one_call_first_and_keeps_what_an_expired_job_finished(judged):
    judged.rows([0, 1, 2, 3])
    judged.server.takes_temperature = False
    judged.server.batches.endings = ["succeeded", "succeeded", "expired"]
    judged.run(*OPENAI, *BATCH)
    assert ["temperature" in call.body for call in judged.server.requests] == [True] + [False] * 4
    assert sum(job.size for job in judged.server.batches.jobs) > 5
    assert len(judged.server.bills) == 4 and not judged.server.files


@pytest.mark.sweep
@VENDORS
@pytest.mark.parametrize(
    ("endings", "jobs", "reason"),
    [(["failed"] * 3, 3, "The job broke"), (["cancelled"], 1, "was cancelled")],
)
def test_a_job_that_fails_gives_its_cause(judged, vendor, endings, jobs, reason):
    judged.rows([0])
    judged.server.batches.endings = list(endings)
    judged.run(*vendor, *BATCH, status=1)
    [record] = commands.records(judged.output)
    assert reason in record["reason"] and len(judged.server.batches.jobs) == jobs
    judged.run(*vendor, *BATCH)


@pytest.mark.sweep
@VENDORS
def test_jobs_shrink_to_fit_the_accounts_queue(judged, vendor):
    judged.rows(list(range(6)))
    judged.server.batches.most_queued = 2
    assert "took no batch job" in judged.run(*vendor, *BATCH)
    assert len(judged.server.bills) == 6 and not judged.server.files


@pytest.mark.sweep
def test_a_server_without_batches_is_named_and_gets_no_call(judged):
    judged.rows([0, 1])
    judged.server.batches.exist = judged.server.has_files_api = False
    assert "takes no batch job" in judged.run(*OPENAI, *BATCH, status=1)
    assert (judged.calls, judged.codes()) == (0, {"cannot_start": 2})


@pytest.mark.sweep
def test_a_refused_job_leaves_no_upload(judged):
    judged.rows([0, 1])
    cap = {"error": {"code": 429, "message": "Project over its monthly spending cap."}}
    judged.server.batches.create_faults = [(429, cap, {})]
    judged.run(*BATCH, status=1)
    assert judged.codes() == {"quota_exhausted": 2} and not judged.server.files


@pytest.mark.sweep
def test_a_batch_outlives_its_worker(judged):
    judged.rows([0, 1, 2])
    judged.server.batches.held = True
    process = judged.start(*BATCH)
    read_until(process, "waiting on batch jobs")
    judged.kill_worker()
    judged.server.batches.held = False
    assert (process.communicate(), process.returncode)[1] == 0
    assert (len(judged.server.bills), judged.usage["calls"]) == (3, 3)


@pytest.mark.sweep
def test_two_runs_wait_on_one_job(judged):
    judged.rows([0, 1, 2])
    judged.server.batches.held = True
    processes = []
    for name in ("first", "second"):
        judged.output = judged.folder / name
        processes.append(judged.start(*BATCH))
        read_until(processes[-1], "waiting on batch jobs")
    judged.server.batches.held = False
    assert [(p.communicate(), p.returncode)[1] for p in processes] == [0, 0]
    assert len(judged.server.bills) == 3 and not judged.server.files
    folders = (judged.folder / name for name in ("first", "second"))
    assert sum(commands.config(folder)["work"]["usage"]["calls"] for folder in folders) == 3
