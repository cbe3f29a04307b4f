"""The runner with the real judge tool and SDKs, against the loopback server."""

import json
import shutil
from collections import Counter
from datetime import date

import pytest

from metric_tools.contract import Usage
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.prices import price_of
from multiref_compass.runtimes import StartError
from multiref_compass.runtimes.venv import VenvRuntime
from tests.commands import config, per_sample, records, run, table
from tests.judge_server import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, JudgeServer
from tests.workers import ROOT

DEMO = ROOT / "examples/demo.csv"
JUDGED = [name for name, metric in catalogue().metrics.items() if metric.judge]
KEY = "a-key-for-the-loopback-server"
KEYS = {"GEMINI_API_KEY": KEY, "OPENAI_API_KEY": KEY}


@pytest.fixture
def server():
    with JudgeServer() as server:
        yield server


@pytest.fixture
def evaluate(server, tmp_path):
    def evaluate(*flags, status=0, env=KEYS):
        return run(
            *("evaluate", "--input", DEMO, "--metrics", "anatomical_consistency"),
            *("--output", tmp_path / "run", "--result-cache", tmp_path / "cache"),
            *("--runtime", "venv", "--judge-base-url", server.url, *flags),
            status=status,
            env=env,
        ).output

    evaluate.folder = tmp_path / "run"
    return evaluate


@pytest.mark.parametrize("judge", ["gemini", pytest.param("openai:omni", marks=pytest.mark.sweep)])
def test_nine_metrics_run_on_real_clips_from_a_container_and_never_pay_twice(
    evaluate, server, real_manifest, docker, tmp_path, judge
):
    flags = ("--input", real_manifest, "--metrics", ",".join(JUDGED), "--runtime", "docker")
    flags += ("--judge", judge, "--judge-hears", "--judge-max-images", "8")
    assert "calls and" in evaluate(*flags)
    assert {r["metric"] for r in records(evaluate.folder) if r["status"] == "scored"} == {*JUDGED}
    calls = len(server.requests)
    assert config(evaluate.folder)["work"]["usage"]["calls"] == calls
    assert (
        sum(not set(dict(call.parts)) - {"text"} for call in server.requests) == 3
    )  # one a prompt
    assert not [c for c in server.requests if "wan26" in c.text or "/host" in c.text]
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in written if KEY.encode() in path.read_bytes()]

    evaluate(*flags, env={})  # what is cached needs no key
    assert len(server.requests) == calls


def test_tiers_and_a_profile_pick_the_models(evaluate, server, tmp_path):
    metrics = "anatomical_consistency,detail_binding,detail_preservation"
    profile = tmp_path / "mine.yaml"
    profile.write_text('backends: {detail_preservation: {options: {judge: "gemini:other"}}}')
    evaluate("--models", "faithful", "--metrics", metrics, "--profile", profile)
    models = Counter(call.model for call in server.requests)
    assert models == {"gemini-3.1-pro-preview": 3, "gemini-3.8-flash": 3, "other": 3}
    row = per_sample(evaluate.folder, "detail_preservation")["demo_board1_001", "faithful"]
    assert row["judge"] == "gemini:other"


def test_stored_run_that_took_its_judge_from_variables_is_repeated_as_it_was(
    evaluate, server, tmp_path
):
    evaluate("--models", "faithful", "--judge", "gemini:other", "--judge-fps", "2")
    stored = config(evaluate.folder)
    assert stored["provenance"]["anatomical_consistency"]["options"]["fps"] == 2
    variables = {"OIS_EVAL_MODEL": "other", "MLLM_GEMINI_VIDEO_FPS": "2", "OIS_TIMEOUT": "900"}
    del stored["settings"]["judge_fps"]
    stored["settings"] |= {"judge": "", "variables": variables}
    (evaluate.folder / "run_config.json").write_text(json.dumps(stored))
    earlier = evaluate.folder
    for flag in ("--repeat", "--rescore"):  # the second takes the folder that the first wrote
        places = ("--output", tmp_path / flag[2:], "--result-cache", tmp_path / "cache")
        said = run("evaluate", flag, earlier, *places, "--judge-base-url", server.url).output
        earlier = tmp_path / flag[2:]
        assert "workers started: 0" in said
        assert {record["judge"] for record in records(earlier)} == {"gemini:other"}
    assert len(server.requests) == 3


def test_deaf_judge_skips_what_needs_hearing_and_says_so(evaluate, server):
    metrics = "audio_task_following,speech_lip_synchronization"
    output = evaluate("--judge", "openai:vision", "--metrics", metrics)
    assert "needs a judge that hears" in output and "--disable-stable-face-filter" in output
    assert {record["code"] for record in records(evaluate.folder)} == {"not_covered"}
    assert not server.requests


@pytest.mark.parametrize(
    ("fault", "code"), [("bad_key", "credentials"), ("daily_quota", "quota_exhausted")]
)
def test_fatal_fault_stops_judging_at_once_and_keeps_finished_work(evaluate, server, fault, code):
    server.faults, server.fault = [None] * 3, fault
    output = evaluate("--judge-concurrency", "1", status=1)
    assert Counter(record["code"] for record in records(evaluate.folder)) == {None: 3, code: 6}
    assert (len(server.requests), output.count("\nerror: ")) == (4, 1)
    server.fault = None
    evaluate()
    assert len(server.requests) == 4 + 6


def test_max_cost_stops_cleanly_and_the_next_run_resumes(evaluate, server):
    fresh = INPUT_TOKENS - CACHED_TOKENS
    a_call = (fresh * 2 + CACHED_TOKENS * 0.2 + OUTPUT_TOKENS * 12) / 1e6
    output = evaluate("--judge-concurrency", "1", "--max-cost", 1.5 * a_call, status=1)
    assert "was reached" in output
    assert config(evaluate.folder)["work"]["usage"]["cost_usd"] == pytest.approx(2 * a_call)
    assert Counter(r["code"] for r in records(evaluate.folder)) == {None: 2, "cost_limit": 7}
    evaluate()
    assert len(server.requests) == 9


def test_max_cost_is_refused_without_a_price(evaluate):
    assert "--judge-price own=" in evaluate("--judge", "openai:own", "--max-cost", "1", status=2)


def test_dry_run_estimates_calls_and_cost_with_no_key_or_call(evaluate, server):
    flags = ("--metrics", "anatomical_consistency,visual_task_following", "--judge", "openai:own")
    output = evaluate(*flags, "--dry-run", "--judge-price", "own=0,1000", env={})
    calls = 9 + 9 + 3
    assert f"about {calls} calls" in output and f"${calls * 1.5:.2f}" in output
    assert not server.requests


@pytest.mark.tools
def test_dry_run_quotes_only_the_calls_that_the_reply_cache_cannot_answer(
    evaluate, server, tmp_path
):
    flags = ("--metrics", "detail_preservation,visual_task_following", "--models", "degraded")
    evaluate(*flags)
    shutil.rmtree(tmp_path / "cache/tasks")
    assert "No call would be paid for" in evaluate(*flags, "--dry-run", env={})
    for more in (("--judge-repeats", "2"), ("--models", "degraded,faithful"), ("--seed", "1")):
        paid = len(server.requests)
        quote = evaluate(*flags, *more, "--dry-run", env={})
        evaluate(*flags, *more, "--overwrite")
        assert f"about {len(server.requests) - paid} calls" in quote


def test_run_whose_calls_cannot_be_estimated_sends_nothing(evaluate, server, monkeypatch):
    def refuse(*_):
        raise StartError("the disk is full")

    monkeypatch.setattr(VenvRuntime, "prepare", refuse)
    for flags in ((), ("--dry-run",)):
        assert "cannot be estimated: the disk is full" in evaluate(*flags, status=2)
    assert not server.requests and not evaluate.folder.exists()


@pytest.mark.tools
def test_repeats_pay_only_for_the_new_ones_and_report_the_spread(evaluate, server):
    evaluate("--models", "faithful")
    evaluate("--models", "faithful", "--judge-repeats", "3")
    assert len(server.requests) == 9
    rows = per_sample(evaluate.folder, "anatomical_consistency").values()
    assert [float(row["judge_sd"]) for row in rows] == [0, 0, 0]


def test_edited_checklist_reaches_the_judge_and_an_emptied_one_costs_no_call(evaluate, server):
    path = evaluate.folder.with_name("mine.json")
    item = {"question": "Is a zebra shown?", "category": "Other Detail"}
    entries = [
        {
            "sample_id": s["sample_id"],
            "prompt": s["prompt"],
            "checklist": {"visual": [item] * (n == 0)},
        }
        for n, s in enumerate(table(DEMO)[::3])
    ]
    path.write_text(json.dumps(entries))
    evaluate("--metrics", "visual_task_following", "--checklists", path)
    assert ["zebra" in call.text for call in server.requests] == [True] * 3
    codes = [record["code"] for record in records(evaluate.folder, "visual_task_following")]
    assert codes == [None] * 3 + ["not_applicable"] * 6


def test_price_follows_the_date_and_the_users_own_wins():
    usage = Usage(input_tokens=10**6, output_tokens=10**6)
    costs = [
        price_of("gemini-3.8-flash", given, day).of(usage)
        for given, day in [
            ([], date(2026, 12, 31)),
            ([], date(2027, 1, 1)),
            (["gemini-3.8-flash=1,2"], date.max),
        ]
    ]
    assert costs == [4.5, 9, 3]
