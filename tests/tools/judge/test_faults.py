"""Each fault of a server, through the real SDKs; and what is paid for once only."""

import json
import shutil
import socket
import threading

import pytest

from tests.clips import numbered, write_clip
from tests.judge_server import (
    CACHED_TOKENS,
    FLAWS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    JudgeServer,
)

STOPS = {
    "bad_key": "credentials",
    "no_credit": "quota_exhausted",
    "daily_quota": "quota_exhausted",
    "project_cap": "quota_exhausted",
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_an_unusable_reply_is_retried_then_an_error_and_never_cached(either, server, flaw):
    server.faults = [flaw] * 4
    failed = either()
    assert (failed.code, failed.score, failed.usage.calls) == ("judge_failed", None, 3)
    assert failed.usage.input_tokens == (0 if flaw == "not_json" else 3 * INPUT_TOKENS)
    again = either()
    assert (again.score, again.usage.calls) == (5, 2)


@pytest.mark.parametrize("body", [[], {}, {"choices": []}, {"candidates": [{}]}, "text", None])
def test_a_reply_in_another_format_is_the_judges_failure(either, server, body):
    server.fault = (200, body, {})
    assert either().code == "judge_failed"


def test_json_in_prose_with_loose_spelling_is_read(openai, server):
    def fenced(call):
        reply = {id: {"reason": "", "answer": 4, "doubtful": False} for id in call.asked}
        reply["scene_integration"]["answer"] = " [2] "
        return f"<think>{{hm}}</think>Here:\n```json\n{json.dumps(reply)}\n```"

    server.answers = fenced
    assert openai().score == 3.5


def test_passing_faults_are_waited_out(either, server):
    server.faults = ["rate_limit", "overloaded", "server_error"]
    response = either()
    assert (response.score, response.usage.calls) == (5, 4)


@pytest.mark.parametrize(
    ("body", "headers"),
    [({}, {"Retry-After": "0.3"}), ({"error": {"details": [{"retryDelay": "0.3s"}]}}, {})],
)
def test_the_pause_is_no_shorter_than_the_server_asks(either, server, body, headers):
    server.faults = [(429, body, headers)]
    assert either().score == 5
    first, second = server.requests
    assert second.time - first.time >= 0.3


def test_a_fault_with_no_advice_is_retried_too(either, server):
    server.faults = [(502, b"<html>Bad gateway</html>", {})]
    assert (either().score, len(server.requests)) == (5, 2)


def test_a_dropped_connection_is_retried(either, server):
    server.faults = ["disconnect"]
    assert (either().score, len(server.requests)) == (5, 2)


def test_a_lasting_fault_costs_the_row_alone(either, server):
    server.faults = ["server_error"] * 12
    assert either().code == "judge_failed"
    assert either().score == 5


@pytest.mark.parametrize("fault", ["hang", "trickle", "trickle_headers"])
def test_the_timeout_bounds_a_whole_call(either, server, fault):
    server.fault = fault
    response = either(options={"timeout": 0.2})
    assert (response.code, response.usage.calls) == ("judge_failed", 3)
    assert "within 0.2 s" in response.reason and response.usage.estimated_calls == 3


def test_a_timeout_that_means_never_works(either):
    assert either(options={"timeout": 1e30}).score == 5


def test_a_reply_with_no_end_is_not_held_in_memory(gemini, server):
    server.faults = [(200, b" " * (33 * 2**20), {})]
    assert (gemini().score, len(server.requests)) == (5, 2)
    assert server.requests[0].body == server.requests[1].body  # as after a broken connection


ANSWER = '{"reason": "", "answer": "%s", "doubtful": false%s}'


@pytest.mark.parametrize(
    "entry",
    [
        f'"ID": {ANSWER % (1, "")}, "ID": {ANSWER % (5, "")}',
        '"ID": ' + ANSWER % (1, ', "answer": "5"'),
        '"ID": ' + ANSWER % (5, ', "more": ' + "[" * 5000 + "]" * 5000),
        '"ID": {"reason": "", "answer": true, "doubtful": false}',
        '"ID": {"reason": "\\ud800", "answer": "5", "doubtful": false}',
    ],
    ids=["id twice", "answer twice", "deep", "truth value", "half a character"],
)
def test_a_reply_that_reads_two_ways_is_asked_again(gemini, server, entry):
    def reply(call):
        first = len(server.requests) == 1
        text = ", ".join(entry.replace("ID", id) for id in call.asked)
        return f"{{{text}}}" if first else dict.fromkeys(call.asked, "2")

    server.answers = reply
    assert (gemini().score, len(server.requests)) == (2, 2)


@pytest.mark.parametrize("probability", [7, 0.5, "high"])
def test_a_probability_that_a_remote_judge_claims_is_ignored(either, server, probability):
    server.answers = {"scene_integration": {"answer": "1", "probability": probability}}
    response = either()
    assert (response.score, response.usage.calls) == (4, 1)
    assert not [item for item in response.details["items"] if "probability" in item]


@pytest.mark.parametrize(
    "counts",
    [
        None,
        {"promptTokenCount": -5},
        {"promptTokenCount": 10, "cachedContentTokenCount": 10**6, "candidatesTokenCount": 5},
    ],
)
def test_missing_or_impossible_token_counts_are_marked_and_keep_the_reply(gemini, server, counts):
    server.extra = {"usageMetadata": counts}
    response = gemini()
    assert (response.score, response.usage.input_tokens) == (5, 0)
    assert (response.usage.calls, response.usage.estimated_calls) == (1, 1)


@pytest.mark.parametrize("counts", [None, "many", {"prompt_tokens": None}])
def test_a_completion_without_its_token_counts_is_marked_and_kept(openai, server, counts):
    server.extra = {"usage": counts}
    response = openai()
    assert (response.score, response.usage.calls, response.usage.estimated_calls) == (5, 1, 1)


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}, {"Retry-After": "0"}


@pytest.mark.parametrize("fault", ["forbidden", "unknown_model", error(405, "No.")])
def test_after_a_success_a_refusal_costs_one_request(either, server, fault):
    server.faults = [None, fault]
    codes = [either(options={"seed": seed}).code for seed in range(3)]
    assert codes == [None, "judge_failed", None]


ECHOES = (
    "two apples per day, PerDay, limit: 0, insufficient_quota, API_KEY_INVALID, model_not_found"
)


@pytest.mark.parametrize(("status", "code"), [(400, "judge_failed"), (429, None), (500, None)])
def test_text_that_the_server_echoes_decides_nothing(either, server, status, code):
    server.faults = [error(status, f'Cannot process: {ECHOES}, "retryDelay": "999s"')]
    assert [either(options={"seed": seed}).code for seed in range(2)] == [code, None]


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Rate limit reached for m on requests per day (RPD): Limit 200."),
        error(429, "Quota exceeded for metric: free_tier_requests, limit: 0, model: m"),
        error(429, "", details=[{"metadata": {"quota_limit": "RequestsPerDayPerProject"}}]),
    ],
)
def test_a_daily_limit_in_a_vendors_own_form_is_not_retried(either, server, fault):
    server.fault = fault
    assert (either().code, len(server.requests)) == ("quota_exhausted", 1)


def test_a_very_long_pause_ends_the_run(either, server):
    server.fault = (429, {}, {"Retry-After": "7200"})
    assert either().code == "quota_exhausted"


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("unknown_model", "cannot_start"),
        ("forbidden", "credentials"),
        ("bad_request", "judge_failed"),
    ],
)
def test_a_refusal_is_not_retried(either, server, fault, code):
    server.fault = fault
    response = either()
    assert (response.code, response.usage.calls, len(server.requests)) == (code, 1, 1)


def test_an_address_where_nothing_listens_cannot_start(either):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://user:hunter2@127.0.0.1:{reserved.getsockname()[1]}"
        response = either(options={"base_url": url})
    assert response.code == "cannot_start"
    assert "hunter2" not in response.reason


@pytest.mark.parametrize(("fault", "code"), STOPS.items())
def test_a_bad_key_or_spent_quota_stops_calls_but_keeps_finished_work(either, server, fault, code):
    server.faults = [None, fault]
    assert either().score == 5
    assert [either(options={"seed": seed}).code for seed in (1, 2)] == [code, code]
    assert either().score == 5
    assert len(server.requests) == 2


def send(worker, folder, base_url, judge, seeds):
    for seed in seeds:
        worker.worker.send(
            {
                "task": "anatomical_consistency",
                "sample": {"video_path": str(folder / "acme-v2.mp4")},
                "options": {"judge": judge, "base_url": base_url, "seed": seed},
                "secrets": {"api_key": "sesame-1234"},
            }
        )
    return [worker.worker.receive(120) for _ in seeds]


def test_spent_quota_wakes_the_requests_that_wait_to_retry(worker, folder, server, base_url):
    server.faults = [*[(429, {}, {"Retry-After": "250"})] * 3, "daily_quota"]
    responses = send(worker, folder, base_url, "gemini:model", range(4))
    assert [response.code for response in responses] == ["quota_exhausted"] * 4
    assert len(server.requests) == 4


def test_overload_holds_the_models_other_calls(worker, folder, server, base_url):
    server.faults = [(503, {}, {"Retry-After": "1"})]
    request = {
        "task": "anatomical_consistency",
        "sample": {"video_path": str(folder / "acme-v2.mp4")},
        "options": {"judge": "gemini:model", "base_url": base_url},
        "secrets": {"api_key": "sesame-1234"},
    }
    worker.worker.send(request)
    notices = []
    while "pause" not in notices:
        worker.worker.receive(0.01, lambda notice: notices.append(notice.notice))
    assert send(worker, folder, base_url, "gemini:model", [1])[0].score == 5
    assert worker.worker.receive(120).score == 5
    first, *later = (call.time for call in server.requests)
    assert min(later) - first >= 1


def test_many_calls_are_in_flight_at_once(worker, folder, server, base_url, either):
    everyone = threading.Barrier(128, timeout=60)  # more than an HTTP client's default pool

    def wait_for_the_rest(_):
        everyone.wait()

    server.answers = wait_for_the_rest
    responses = send(worker, folder, base_url, either.judge, range(128))
    assert [(response.score, response.usage.calls) for response in responses] == [(5, 1)] * 128


def test_equal_requests_in_flight_are_paid_once(worker, folder, server, base_url):
    server.latency = 0.2
    responses = send(worker, folder, base_url, "gemini:model", [0] * 8)
    assert ([response.score for response in responses], len(server.requests)) == ([5] * 8, 1)


def test_usage_counts_thinking_and_names_the_served_version(either, server):
    server.model_version = "model-0417"
    usage = either().usage
    tokens = (usage.input_tokens, usage.cached_tokens, usage.output_tokens)
    assert tokens == (INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS)
    cached = either().usage
    assert (cached.calls, cached.input_tokens, cached.model_versions) == (0, 0, ["model-0417"])


def test_replies_are_cached_on_bytes_and_not_on_paths_or_keys(either, folder):
    either()
    copy = folder / "copy.mp4"
    shutil.copyfile(folder / "acme-v2.mp4", copy)
    assert either(video_path=copy, secrets={"api_key": "another"}).usage.calls == 0
    write_clip(copy, numbered(30))
    assert either(video_path=copy).usage.calls == 1


@pytest.mark.parametrize("change", [{"fps": 2}, {"seed": 1}, {"judge": "gemini:other"}])
def test_other_settings_do_not_reuse_a_reply(gemini, change):
    gemini()
    assert gemini(options=change).usage.calls == 1


def test_another_server_does_not_reuse_a_reply(openai):
    openai()
    with JudgeServer() as other:
        assert openai(options={"base_url": other.url}).usage.calls == 1


def test_a_key_that_the_server_echoes_reaches_no_reason(either, server):
    message = "x" * 290 + " sesame-1234"  # the cut of a long message would split the key
    server.fault = (400, {"error": {"message": message}}, {})
    assert "sesame" not in either().reason


@pytest.mark.parametrize("options", [{"judge": "other:model"}, {"base_url": "localhost"}])
def test_a_mistyped_judge_or_address_is_a_bad_request(gemini, options):
    assert gemini(options=options).code == "bad_request"
