"""What the vendors and the compatible servers document: quotas, flex, endings and Ollama."""

import json
from pathlib import Path

import pytest

from metric_tools.judge.deadline import DeadlineClient
from metric_tools.judge.quoting import Offline
from metric_tools.judge.remote import Connection
from metric_tools.judging import retries
from metric_tools.judging.registry import GEMINI, OPENAI
from tests.judge_server import JudgeServer
from tests.workers import run_script

FLEX = {"tier": "flex"}


@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        ("project_cap", "ai.studio/spend"),
        ("account_cap", "ai.studio/billing"),
        ("credit_depleted", "add some"),
    ],
)
def test_a_spending_cap_stops_every_model_at_once(connect, server, fault, cure):
    server.fault = fault
    reasons = []
    for judge in ("gemini:pro", "gemini:flash", "openai:a", "openai:b"):
        response = connect(judge)()
        assert response.code == "quota_exhausted"
        reasons.append(response.reason)
    assert cure in reasons[0] and "raise it" in reasons[2]
    assert [call.model for call in server.requests] == ["pro", "a"]


@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        ("daily_quota", "midnight Pacific"),
        ("daily_quota_in_words", "daily quota of 250"),
        (
            "free_daily_quota",
            "quota of 20 is spent; run again after midnight Pacific time, or turn",
        ),
        ("no_free_tier", "turn on billing, or use --judge gemini:gemini-3.8-flash"),
    ],
)
def test_a_models_quota_stops_that_model_alone(connect, server, fault, cure):
    server.faults = [None, fault]
    pro = connect("gemini:pro")
    responses = [pro(options={"seed": seed}) for seed in range(3)]
    assert [response.code for response in responses] == [None, "quota_exhausted", "quota_exhausted"]
    assert cure in responses[1].reason
    assert (connect("gemini:flash")().score, len(server.requests)) == (5, 3)


def waited(status, message, monkeypatch, tier="standard"):
    """The seconds for which one call would go on meeting this error, and the last fault."""
    clock = [0.0]
    monkeypatch.setattr(retries.time, "monotonic", lambda: clock[0])
    connection = Connection(GEMINI, "m", "", "global", 4, None, True, 300, tier)
    fault = Offline(connection).failure(status, {"message": message}, {})
    failures = retries._Failures("m")
    with pytest.raises(retries.Unscored):
        while True:
            clock[0] += failures.pause_after(fault, reached=True)
    return clock[0], fault


def test_a_rate_limit_is_waited_out_for_its_whole_window(monkeypatch):
    seconds, fault = waited(429, "You hit a spend-based rate limit; see billing.", monkeypatch)
    assert 600 < seconds < 800 and fault.holds_account
    assert not waited(429, "Slow down.", monkeypatch)[1].holds_account
    assert waited(500, "Broken.", monkeypatch)[0] < 60
    assert waited(429, "Busy.", monkeypatch, "flex")[0] > 3600
    assert waited(503, "Busy.", monkeypatch)[0] > 6 * 3600


def test_a_call_that_alone_meets_overload_is_given_up_and_holds_no_other():
    connection = Connection(GEMINI, "m", "", "global", 4, None, True, 300)
    fault, failures = (
        Offline(connection).failure(503, {}, {}),
        retries._Failures("m"),
    )
    spells = []
    with pytest.raises(retries.Unscored) as raised:
        for replies in range(100):
            spells.append(failures.is_spell(replies))
            failures.pause_after(fault, reached=True)
    assert (raised.value.code, spells) == ("judge_failed", [True] + [False] * 12)


def test_google_is_told_to_keep_no_log_unless_a_gateway_lacks_the_field(gemini, server):
    server.faults = [(400, {"error": {"message": 'Unknown name "store": no such field.'}}, {})]
    assert gemini().score == 5
    assert [call.body.get("store") for call in server.requests] == [False, None]


def test_a_redirect_to_another_server_takes_no_key_along(server):
    with JudgeServer() as other:
        server.fault = (307, {}, {"Location": f"{other.url}/chat/completions"})
        DeadlineClient(60, follow_redirects=True).post(
            f"{server.url}/chat/completions",
            json={"model": "m", "messages": []},
            headers={"x-goog-api-key": "sesame"},
        )
    keys = [call.headers.get("x-goog-api-key") for call in (*server.requests, *other.requests)]
    assert keys == ["sesame", None]


def test_flex_waits_out_a_busy_service_and_never_asks_for_another_tier(either, server):
    server.faults = ["no_flex_capacity"] * 11 + ["overloaded"]
    assert either(options=FLEX).score == 5
    assert [call.tier for call in server.requests] == ["flex"] * 13
    assert either().usage.calls == 0


@pytest.mark.tools
def test_vertex_is_asked_for_flex_in_headers_alone(gemini, server, venv):
    key = run_script(venv, "judge", Path(__file__).with_name("new_private_key.py"))
    account = {"project_id": "p", "client_email": "a@p.example", "token_uri": server.token_uri}
    secrets = {"service_account": json.dumps(account | {"private_key": key})}
    assert gemini(options=FLEX, secrets=secrets).score == 5
    [call] = server.requests
    assert (call.api, call.tier) == ("vertex", "flex")
    assert call.headers["x-vertex-ai-llm-request-type"] == "shared"
    too_long = {"prompt": "x" * 21 * 10**6, "reference_image_paths": []}
    refused = gemini("checklist", options=FLEX, secrets=secrets, **too_long)
    assert (refused.code, len(server.requests)) == ("bad_request", 1) and "20" in refused.reason


def ending_with(reason):
    return lambda reply: reply["choices"][0].update(finish_reason=reason)


@pytest.mark.parametrize(
    ("ending", "is_used"), [("eos", True), (None, True), ("new", True), ("length", False)]
)
def test_a_valid_reply_is_used_unless_it_was_cut_off(openai, server, ending, is_used):
    server.extra = ending_with(ending)
    assert (openai().score == 5) == is_used


@pytest.mark.parametrize(("ending", "code"), [("eos_token", None), ("new", "judge_failed")])
def test_free_text_needs_a_known_ending(openai, server, ending, code):
    server.extra = ending_with(ending)
    assert openai("autobench_answer", prompt="What happens?", duration=2).code == code


def test_writes_to_the_prompt_cache_are_counted(openai, server):
    server.extra = lambda reply: reply["usage"]["prompt_tokens_details"].update(
        cache_write_tokens=7
    )
    assert openai().usage.cache_write_tokens == 7


def test_a_clip_that_ollama_would_drop_is_not_scored(openai, server):
    server.ollama_context = 4096
    refused = openai()
    assert (refused.code, refused.score, refused.usage.calls) == ("cannot_start", None, 1)
    assert "OLLAMA_CONTEXT_LENGTH" in refused.reason and "--judge-max-images" in refused.reason
    assert openai(options={"max_images": 2}).score == 5
    server.ollama_context = 32_768
    assert openai().usage.calls == 1  # the blind reply was not cached
    assert server.requests[-1].body["max_tokens"] == 8192


def test_ollama_is_not_trusted_without_its_context_length(openai, server):
    server.ollama_context = 0
    assert "OLLAMA_KEEP_ALIVE" in openai().reason
    assert openai(options={"judge": "openai:qwen3-vl:235b-cloud"}).score == 5


def test_a_reply_of_ollama_from_before_that_check_is_not_reused():
    def identity(address):
        return Offline(Connection(OPENAI, "m", address, "", 4, None, False, 1)).identity

    as_released = {"judge", "address", "fps", "hears", "max_images", "presentation"}
    assert set(identity("http://localhost:8000/v1")) == as_released
    assert set(identity("http://localhost:11434/v1")) > as_released


def test_a_prompt_that_is_too_long_names_the_cure(openai, server):
    server.fault = "bad_request"
    assert "--judge-max-images" in openai().reason


def test_only_openai_itself_is_told_what_to_store_and_cache(venv, folder):
    script = Path(__file__).with_name("openai_bodies.py")
    new, old, other = run_script(venv, "judge", script, folder / "mute.mp4", folders=[folder])
    assert (new["store"], old["store"], "store" in other) == (False, False, False)
    assert "prompt_cache" not in json.dumps([old, other])
    parts = new["messages"][0]["content"]
    [marked] = [n for n, part in enumerate(parts) if "prompt_cache_breakpoint" in part]
    assert new["prompt_cache_options"] == {"mode": "explicit"}
    assert (parts[marked]["type"], parts[marked + 1]["text"]) == ("image_url", "Reference @Image1")
