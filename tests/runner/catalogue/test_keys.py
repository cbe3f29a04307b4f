"""A vendor's key goes to its vendor, or to loopback. Nothing here makes a connection."""

import pytest

from metric_tools.contract import Unscored
from metric_tools.judge.keys import OWN_KEY
from metric_tools.judge.tool import _secrets_from_environment
from multiref_compass.catalogue.judges import Judge, judge_secrets
from multiref_compass.settings import Settings


@pytest.fixture(autouse=True)
def _vendors_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "vendor's")
    monkeypatch.setenv("GEMINI_API_KEY", "vendor's")


def sent(kind, address):
    """By the runner, and alike by the tool when it is run by itself."""
    settings = Settings.without_run(judge_base_url=address)
    key = judge_secrets(Judge(kind, "m", hears=False), settings).get("api_key", "")
    assert _secrets_from_environment(kind, address) == {"api_key": key}
    return key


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
    assert _secrets_from_environment("gemini", "https://gateway.example") == {"api_key": ""}
    with pytest.raises(Unscored, match=f"set {OWN_KEY}"):
        sent("gemini", "https://gateway.example")
