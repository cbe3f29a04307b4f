"""A large paid run sends nothing until it has a cap, and a cap lasts as long as its scorer."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import multiref_compass
from multiref_compass import InputError, Scorer
from multiref_compass.engine.progress import Progress
from tests import commands
from tests.commands import wait_until
from tests.end_to_end.test_paid_calls import ALONE, KEYS, Judged
from tests.judge_server import JudgeServer

PRO = "gemini-3.1-pro-preview"
DEAR = f"{PRO}=0,2500"  # $3.75 a call by estimate, and $0.25 as the server bills it


@pytest.fixture
def judged(tmp_path, monkeypatch):
    monkeypatch.setenv(*next(iter(KEYS.items())))
    with JudgeServer() as server:
        yield Judged(tmp_path, server)


def options(judged, **more):
    places = {"result_cache": judged.cache, "judge_base_url": judged.server.url}
    return (
        places | {"metrics": "detail_binding", "runtime": "venv", "judge": f"gemini:{PRO}"} | more
    )


def rows(judged):
    return pd.read_csv(judged.folder / "rows.csv")


def test_a_run_estimated_above_ten_dollars_needs_a_cap(judged):
    judged.rows([0, 1, 2])
    said = judged.run("--judge-price", DEAR, status=2)
    assert "3 calls, about $11.25" in said and "--max-cost" in said
    with pytest.raises(InputError, match=r"about \$11\.25"):
        multiref_compass.evaluate(
            rows(judged), judged.output, **options(judged, judge_price=[DEAR])
        )
    assert judged.calls == 0 and not judged.output.exists()
    judged.run("--judge-price", DEAR, "--max-cost", 1)
    shutil.rmtree(judged.cache / "tasks")
    assert "No call would be paid for" in judged.run("--judge-price", DEAR, "--dry-run")


@pytest.mark.sweep
def test_shards_do_not_escape_it(judged):
    judged.rows([0, 1, 2, 3])
    assert "one shard of 2" in judged.run("--judge-price", DEAR, "--shard", "1/2", status=2)
    assert judged.calls == 0


def test_a_scorer_takes_back_the_replies_that_the_cache_could_not_take(judged):
    judged.rows([0, 1])
    gate, obstacles = judged.hold(), [judged.cache / "tasks/v1", judged.cache / "replies/v1"]
    with ThreadPoolExecutor() as threads, Scorer(**options(judged)) as scorer:
        scoring = threads.submit(scorer.score, rows(judged))
        wait_until(lambda: judged.calls == 2)
        for folder in obstacles:
            shutil.rmtree(folder)
            folder.write_text("a plain file")
        gate.set()
        assert scoring.exception()
    for folder in obstacles:
        folder.unlink()
    with Scorer(**options(judged)) as scorer:
        assert scorer.score(rows(judged)).detail_binding.notna().all()
    assert judged.calls == 2


def test_a_key_for_loopback_goes_through_no_proxy(judged):
    judged.rows([0])
    with JudgeServer() as proxy:
        judged.run(env={"http_proxy": proxy.url, "ALL_PROXY": proxy.url, "no_proxy": ""})
    assert (judged.calls, proxy.requests) == (1, [])


def test_cached_replies_do_not_count_towards_it(judged):
    judged.rows([0, 1])
    judged.run("--judge-price", DEAR)
    shutil.rmtree(judged.cache / "tasks")
    judged.rows([0, 1, 2, 3])
    judged.run("--judge-price", DEAR)
    assert judged.calls == 4


def test_score_and_probe_need_it_too(judged):
    judged.rows([0, 1, 2])
    judge = ("--judge", f"gemini:{PRO}", "--judge-base-url", judged.server.url)
    flags = (*judge, "--judge-price", DEAR, "--result-cache", judged.cache, "--runtime", "venv")
    flags += ("--metrics", "anatomical_consistency")
    probe = ("probe", "--input", judged.folder / "rows.csv", "--output", judged.output)
    for command in (("score", *rows(judged).video_path), probe):
        assert "needs a cap" in commands.run(*command, *flags, status=2).output
    assert judged.calls == 0 and not judged.output.exists()


@pytest.mark.sweep
def test_gate_needs_it_too(judged):
    judged.rows([0, 1, 2])
    judged.run("--judge-price", DEAR, "--max-cost", 5)
    gate = ("gate", judged.output, "--input", judged.folder / "rows.csv", "--margin", 0.5)
    places = ("--output", judged.folder / "new", "--result-cache", judged.folder / "empty")
    flags = ("--judge-base-url", judged.server.url, "--runtime", "venv")
    assert "needs a cap" in commands.run(*gate, *places, *flags, status=2).output
    assert judged.calls == 3


def test_many_unpriced_calls_need_it_unless_the_server_is_sent_no_key(judged):
    judged.rows([0])
    flags = ("--judge", "openai:own", "--judge-repeats", 501)
    said = judged.run(*flags, env={"OPENAI_API_KEY": "any"}, status=2)
    assert "501 calls, no known price; add --judge-price own=" in said and judged.calls == 0
    judged.server.fault = "bad_request"
    judged.run(*flags, status=1)
    assert judged.calls == 1


@pytest.mark.sweep
def test_a_run_with_no_cap_stops_if_its_estimate_was_far_too_low(judged):
    judged.rows(list(range(6)))
    judged.server.tokens = lambda _: (1000, 30_000)  # $9 a call, for an estimate of $0.45
    said = judged.run("--judge-price", f"{PRO}=0,300", *ALONE, status=1)
    assert "$20 is spent with no --max-cost" in said
    assert judged.codes() == {None: 3, "cost_limit": 3}


@pytest.mark.sweep
def test_a_scorers_small_calls_add_up(judged):
    judged.rows([0, 1, 2])
    judged.server.tokens = lambda _: (1000, 1500)
    with Scorer(**options(judged, judge_price=[DEAR])) as scorer:
        scorer.score(rows(judged)[:2])
        with pytest.raises(InputError, match=r"earlier calls: \$7\.50"):
            scorer.score(rows(judged))
        assert scorer.score(rows(judged)[:2]).detail_binding.notna().all()
    assert judged.calls == 2


@pytest.mark.sweep
def test_a_scorers_cap_outlives_ctrl_c(judged, monkeypatch):
    def interrupt(*_):
        if judged.calls:
            raise KeyboardInterrupt

    judged.rows(list(range(8)))
    with Scorer(**options(judged, judge_price=[DEAR], max_cost=1)) as scorer:
        with monkeypatch.context() as patch:
            patch.setattr(Progress, "tick", interrupt)
            with pytest.raises(KeyboardInterrupt):
                scorer.score(rows(judged))
        codes = scorer.score(rows(judged))["detail_binding.code"]
    assert judged.calls == 4 and list(codes).count("cost_limit") == 4
