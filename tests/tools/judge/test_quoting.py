"""A request with `quote` is counted, with no key and no call."""

import pytest

from metric_tools.contract import TaskQuote
from tests.workers import serving


@pytest.fixture
def quote(worker, folder, base_url):
    def quote(which, task="anatomical_consistency", **options):
        request = {"task": task, "sample": {"video_path": str(folder / "acme-v2.mp4")}}
        request["options"] = {"judge": "gemini:model", "base_url": base_url} | options
        return TaskQuote(**worker.worker.ask(request | {"quote": which}).output)

    return quote


def test_each_call_that_a_task_can_make_is_counted(quote, server):
    assert quote("all").usage.calls == quote("uncached").usage.calls == 1
    assert quote("all", "source_correctness", repeats=3, rejudge=True).usage.calls == 12
    assert quote("all", fps=8).usage.input_tokens > quote("all").usage.input_tokens
    assert not server.requests


def test_a_cached_reply_is_left_out_only_when_that_is_asked(quote, gemini, server):
    score = gemini().score
    assert (quote("all").usage.calls, quote("all").response) == (1, None)
    assert (quote("uncached").usage.calls, quote("uncached").response.score) == (0, score)
    assert quote("uncached", repeats=3).usage.calls == 2
    assert len(server.requests) == 1


@pytest.mark.tools
def test_a_tool_that_cannot_quote_refuses_and_does_not_score(venv, folder):
    request = {"task": "visual_quality", "sample": {"video_path": str(folder / "mute.mp4")}}
    with serving(venv, "brisque", [folder]) as ask:
        response = ask.worker.ask(request | {"quote": "all"})
    assert (response.code, response.reason) == (
        "bad_request",
        "brisque has no quote for visual_quality",
    )
