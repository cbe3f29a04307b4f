"""A vendor's key goes to its vendor, or to loopback. Nothing here makes a connection."""

import pytest

from metric_tools.contract import Unscored
from metric_tools.judging.registry import GEMINI, OWN_KEY, PROVIDERS
from multiref_compass.catalogue.judges import judge_secrets


@pytest.fixture(autouse=True)
def _vendors_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "vendor's")
    monkeypatch.setenv("GEMINI_API_KEY", "vendor's")


def sent(kind, address):
    return judge_secrets(PROVIDERS[kind], address).get("api_key", "")


@pytest.mark.parametrize(
    ("kind", "address", "without_own", "with_own"),
    [
        ("openai", "", "vendor's", "vendor's"),
        ("openai", "https://eu.api.openai.com/v1", "vendor's", "vendor's"),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta", "vendor's", "vendor's"),
        ("openai", "http://localhost:8000/v1", "vendor's", "own"),
        ("gemini", "http://[::1]:8000", "vendor's", "own"),
        ("openai", "http://api.openai.com/v1", "", "own"),
        ("openai", "https://api.openai.com.example/v1", "", "own"),
        ("openai", "https://localhost.example/v1", "", "own"),
        ("openai", "https://generativelanguage.googleapis.com/v1beta/openai", "", "own"),
    ],
)
def test_each_address_gets_only_its_own_key(monkeypatch, kind, address, without_own, with_own):
    assert sent(kind, address) == without_own
    monkeypatch.setenv(OWN_KEY, "own")
    assert sent(kind, address) == with_own


def test_a_gemini_gateway_gets_neither_googles_key_nor_its_account(monkeypatch, tmp_path):
    (tmp_path / "account.json").write_text('{"project_id": "p"}')
    monkeypatch.setenv("MULTIREF_COMPASS_GEMINI_CREDENTIALS", str(tmp_path / "account.json"))
    assert GEMINI.secrets("https://gateway.example") == {}
    with pytest.raises(Unscored, match=f"set {OWN_KEY}"):
        sent("gemini", "https://gateway.example")


def test_a_service_account_comes_before_a_key_and_a_bad_one_is_an_error(monkeypatch, tmp_path):
    path = tmp_path / "account.json"
    monkeypatch.setenv("FINALEVAL_GEMINI_CREDENTIALS", str(path))
    with pytest.raises(Unscored, match=r"FINALEVAL_GEMINI_CREDENTIALS names .*No such file"):
        GEMINI.secrets("")
    path.write_text("{}")
    with pytest.raises(Unscored, match="with a project_id"):
        GEMINI.secrets("")
    path.write_text('{"project_id": "p"}', encoding="utf-16")
    assert GEMINI.secrets("") == {"service_account": '{"project_id": "p"}'}
