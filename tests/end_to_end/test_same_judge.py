"""The judge that was asked for scores every row: in one version, and again at a rerun."""

import pytest

from metric_tools.judging.registry import OPENAI, is_substitute
from metric_tools.storage.store import Store
from tests import commands
from tests.end_to_end.test_paid_calls import ALONE, KEYS, Judged
from tests.judge_server import JudgeServer

PRO = "gemini-3.1-pro-preview"


@pytest.fixture
def judged(tmp_path):
    with JudgeServer() as server:
        yield Judged(tmp_path, server)


@pytest.mark.parametrize(
    ("asked", "served", "is_another"),
    [
        ("gemini-3.5-flash", "gemini-3.6-flash", True),
        ("gemini-3.5-flash", "gemini-3.5-flash-lite", True),
        ("gpt-6", "gpt-6.1", True),
        ("gpt-6-sol-2026-05-13", "gpt-6-sol-2026-08-06", True),
        ("qwen3-vl:8b", "qwen3-vl:2b", True),
        ("gemini-3.8-flash", "models/gemini-3.8-flash-002", False),
        ("gpt-6-sol", "openai/gpt-6-sol-2026-05-13", False),
        ("Qwen/Qwen3-VL", "/weights/qwen3-vl.gguf", False),
        ("llava", "llava:latest", False),
        ("gemini-flash-latest", "gemini-3.8-flash", False),
        ("own", "", False),
    ],
)
def test_a_version_or_a_spelling_is_not_another_model(asked, served, is_another):
    assert is_substitute(asked, served) == is_another


@pytest.mark.sweep
@pytest.mark.parametrize(("flags", "calls"), [(ALONE, 3), (("--judge-tier", "batch"), 1)])
def test_a_reply_from_another_model_is_an_error_and_soon_stops_the_calls(judged, flags, calls):
    judged.rows(list(range(6)))
    judged.server.model_version = "gemini-3.8-flash"
    assert "--judge gemini:gemini-3.8-flash" in judged.run(*flags, status=1)
    assert judged.calls == calls and None not in judged.codes()


@pytest.mark.sweep
def test_a_cached_result_or_reply_of_another_model_is_not_reused(judged):
    judged.rows([0])
    judged.server.model_version = f"{PRO}-001"
    judged.run()
    for store in (Store(judged.cache / "tasks"), Store(judged.cache / "replies")):
        [key] = store
        store.put(key, store.get(key).replace(f"{PRO}-001".encode(), b"another"))
    judged.run()
    assert judged.calls == 2


@pytest.mark.parametrize("first", ["009", "011"], ids=["upgrade", "rollback"])
@pytest.mark.tools
def test_versions_are_never_mixed_on_a_prompt_and_a_rerun_asks_only_for_the_older(judged, first):
    judged.rows([0, 1])
    judged.server.model_version = f"{PRO}-{first}"
    judged.run()
    judged.rows([0, 1, 1])
    judged.server.model_version = f"{PRO}-010"
    judged.run(status=1)
    found = commands.records(judged.output)
    assert [record["code"] for record in found] == [None, "judge_failed", None]
    assert f"{PRO}-{first} judged this row" in found[1]["reason"]
    assert "about 1 call," in judged.run("--dry-run")
    judged.run()
    versions = [r["usage"]["model_versions"][0][-3:] for r in commands.records(judged.output)]
    assert (versions, judged.calls) == ([first, "010", "010"], 4)


@pytest.mark.sweep
def test_a_batch_that_a_third_version_answers_pays_once_for_each_repeat(judged):
    flags = ("--judge-repeats", 3)
    for rows, version, status in (([0], "001", 0), ([0, 0], "002", 1)):
        judged.rows(rows)
        judged.server.model_version = f"{PRO}-{version}"
        judged.run(*flags, status=status)
    judged.server.model_version = f"{PRO}-003"
    judged.run(*flags, "--judge-tier", "batch", status=1)  # now the other row is the older
    assert len(judged.server.bills) == 9


@pytest.mark.sweep
def test_a_folder_keeps_its_judge_until_another_is_typed(judged):
    judged.rows([0])
    judged.run("--judge", "openai:own", "--judge-max-images", 4)
    bare = [str(word) for word in judged.arguments()][:-4]
    address = ("--judge-base-url", judged.server.url)
    assert f"add {' '.join(address)}" in commands.run(*bare, env=KEYS, status=2).output
    for _ in range(2):
        assert "workers started: 0" in commands.run(*bare, *address, env=KEYS).output
    commands.run(*bare, *address, "--judge", "gemini", env=KEYS)
    commands.run(*bare, *address, "--judge", "gemini:named", env=KEYS)
    assert [call.model for call in judged.server.requests] == ["own", "gemini-3.8-flash", "named"]


@pytest.mark.parametrize(
    ("judge", "address", "is_known"),
    [
        ("openai:llava", "http://localhost:11434/v1", True),
        ("openai:qwen3-vl:8b", "http://localhost:8080/v1", True),
        ("openai:llava:v1.6", "http://localhost:8080/v1", True),
        ("openai:qwen3-vl:235b-cloud", "http://localhost:11434/v1", False),
        ("openai:Qwen/Qwen3-VL-8B-Instruct", "http://localhost:8000/v1", False),
        ("openai:vendor.model-v2:0", "http://localhost:8000/v1", False),
    ],
)
def test_ollama_is_known_by_its_port_or_its_tags(judge, address, is_known):
    assert OPENAI.is_ollamas(judge.partition(":")[2], address) == is_known
