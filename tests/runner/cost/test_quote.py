"""The dry run's prices and times, against sums done by hand."""

import re
from datetime import date

import pytest
from PIL import Image

from multiref_compass.engine import preview
from tests.clips import numbered, write_clip
from tests.commands import run, write_manifest
from tests.workers import ROOT

PRO, FLASH = "gemini-3.1-pro-preview", "gemini-3.8-flash"
# A call about a clip of 2 s: 1,200 + 2 * (4 * 70 + 25) tokens in, and 1,500 out.
A_PRO_CALL = (1810 * 2 + 1500 * 12) / 1e6


def on(day):
    return type("Calendar", (), {"today": staticmethod(lambda: day)})


@pytest.fixture
def quote(tmp_path):
    write_clip(tmp_path / "clip.mp4", numbered(10), fps=5)
    Image.new("RGB", (3072, 1536)).save(tmp_path / "wide.png")
    row = {"sample_id": "1", "model_name": "a", "video_path": "clip.mp4"}
    manifest = write_manifest(tmp_path / "m.csv", [row | {"reference_image_paths": "wide.png"}])

    def quote(*flags, calls=1000, metrics="anatomical_consistency", env=None, status=0):
        return run(
            *("evaluate", "--input", manifest, "--output", tmp_path / "run", "--dry-run"),
            *("--result-cache", tmp_path / "cache", "--metrics", metrics, "--runtime", "venv"),
            *("--judge-repeats", calls, *flags),
            env={"GEMINI_API_KEY": "unused"} | (env or {}),
            status=status,
        )

    return quote


def line(said, start):
    """The cells of the first line that starts so."""
    return next(re.split(r"  +", x)[1:] for x in said.stdout.splitlines() if x.startswith(start))


def test_each_metric_judge_and_tier_has_its_dollars(quote):
    said, dollars = quote("--judge-tier", "flex"), f"${500 * A_PRO_CALL:.2f}"
    assert line(said, "anatomical_consistency")[-2:] == ["1000", dollars]
    assert line(said, f"gemini:{PRO}") == ["1000", dollars]
    assert line(said, "standard")[0] == f"${1000 * A_PRO_CALL:.2f}"
    assert line(said, "flex")[0] == line(said, "batch")[0] == dollars


def test_defaults_price_every_metric(quote):
    said = quote(metrics="all", calls=1)
    assert "unknown" not in said.stdout and line(said, f"gemini:{FLASH}")


def test_time_follows_the_concurrency_but_one_tasks_calls_wait_for_each_other(quote, tmp_path):
    assert line(quote(calls=9), "standard")[1] == "about 3 minutes, with 8 in flight"
    demo = ("--input", ROOT / "examples/demo.csv")  # 9 rows, and a checklist for each prompt
    said = quote(*demo, "--judge-concurrency", 2, calls=1, metrics="visual_task_following")
    assert line(said, "standard")[1] == "about 2 minutes, with 2 in flight"
    assert line(said, "flex")[1] == "6 minutes to 90 minutes, with 2 in flight"
    assert line(said, "batch")[1].endswith("in 3 waves")
    said = quote("--judge", "openai:gpt-6-sol", "--max-cost", 1, calls=1)
    assert line(said, "batch")[1].endswith("in 2 waves; more under --max-cost")


def test_daily_quota_is_a_warning_only_where_it_binds(quote):
    assert "quota" not in quote(calls=250).output
    said = quote(calls=251)
    assert "251 take 2 days" in said.stderr
    assert line(said, "flex")[1].endswith("2 days at the daily quota")
    assert "quota" not in line(said, "batch")[1]
    assert not quote("--judge-tier", "batch", calls=251).stderr
    assert "in 2 parts" in quote("--judge-tier", "batch", calls=3000).stderr


def test_vertex_has_no_batch_and_no_daily_quota(quote, tmp_path):
    (tmp_path / "account.json").write_text('{"project_id": "p"}')
    said = quote(env={"MULTIREF_COMPASS_GEMINI_CREDENTIALS": str(tmp_path / "account.json")})
    assert line(said, "batch") == ["not on Vertex"] and "quota" not in said.output


def test_coming_change_of_price_is_told(quote, monkeypatch):
    monkeypatch.setattr(preview, "date", on(date(2026, 12, 31)))
    then = 1000 * (1810 * 1.5 + 1500 * 7.5) / 1e6
    said = quote("--judge", f"gemini:{FLASH}").stdout
    assert f"From 2027-01-01 the listed prices change, and the estimate becomes ${then:.2f}" in said
    assert "prices change" not in quote().stdout
    monkeypatch.setattr(preview, "date", on(date(2027, 1, 1)))
    assert "prices change" not in quote("--judge", f"gemini:{FLASH}").stdout


def test_unknown_price_is_no_zero_and_an_own_price_gets_no_discount(quote):
    said = quote("--judge", "openai:own")
    assert [line(said, tier)[0] for tier in ("standard", "flex", "batch")] == ["unknown"] * 3
    said = quote("--judge", "openai:own", "--judge-price", "own=0,10")
    assert line(said, "standard")[0] == line(said, "batch")[0] == "$15.00"
    assert "No discount is known for own" in said.stdout


@pytest.mark.parametrize(("flags", "frames"), [((), 8), (("--judge-max-images", 4), 3)])
def test_stills_are_counted_by_their_pixels_and_priced_as_cache_writes(quote, flags, frames):
    height, width = next(iter(numbered(1))).shape[:2]
    tokens = round(1000 * (1200 + (1536 * 768 + frames * width * height) / 32**2))
    said = quote("--judge", "openai:gpt-6-sol", *flags, metrics="detail_binding").stdout
    assert f"{tokens:,} tokens in and 1,500,000 out, ${tokens * 2.5 / 1e6 + 15:.2f}" in said


def test_two_gemini_models_are_named_as_a_pair(quote):
    said = quote("--judge", "gemini:a,b", metrics="anatomical_consistency,detail_binding")
    assert line(said, "anatomical_consistency")[0] == "gemini:a"
    assert line(said, "detail_binding")[0] == "gemini:b"
    for wrong in ("gemini:a,", "gemini:a,b,c"):
        assert "gemini:PRO,FLASH" in quote("--judge", wrong, status=2).output


def test_vgif_is_priced_on_each_tier(tmp_path):
    folder = ROOT / "examples/vgif"
    said = run(
        *("vgif", "evaluate", "--entries", folder / "entries.json"),
        *("--input", folder / "videos.csv", "--output", tmp_path / "run", "--dry-run"),
        *("--result-cache", tmp_path / "cache", "--runtime", "venv"),
    )
    standard, batch = (float(line(said, tier)[0][1:]) for tier in ("standard", "batch"))
    assert standard > 0.05 and batch == pytest.approx(standard / 2, abs=0.01)
