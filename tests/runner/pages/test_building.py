"""Every page starts from the strictest policy, and its data cannot become markup."""

import json
import re

import pytest

from multiref_compass.pages import write_page

HOSTILE = "</script><img src=x onerror='alert(1)'>&amp;"


def built(tmp_path, scripts, loads, data=()):
    (tmp_path / "own.html").write_text(
        '{% extends "layout.html" %}{% block main %}{% endblock %}', encoding="utf-8"
    )
    values = {"title": HOSTILE, "caveats": [HOSTILE], "styles": [], "data": data}
    write_page(tmp_path / "page", tmp_path / "own.html", scripts=scripts, loads=loads, **values)
    return (tmp_path / "page").read_text(encoding="utf-8")


def test_page_may_load_only_what_it_names(tmp_path):
    still, playing = built(tmp_path, [], []), built(tmp_path, ["elements.js"], ["media"])
    strictest = "default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'; img-src data:"
    assert f'content="{strictest}">' in still and "<script" not in still
    wider = r"; script-src 'sha256-[\w+/=]{44}'; media-src 'self' file:"
    assert re.search(f'content="{strictest}{wider}">', playing)


@pytest.mark.parametrize("value", [HOSTILE, json.dumps(HOSTILE).encode()])
def test_data_stays_text(tmp_path, value):
    page = built(tmp_path, ["elements.js"], [], [("data", value)])
    assert "<img" not in page
    assert json.loads(re.search(r'id="data">([^<>&\']*)</script>', page)[1]) == HOSTILE
