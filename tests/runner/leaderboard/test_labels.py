"""Only a figure that can stand beside a published one is labelled so."""

import pytest

from multiref_compass import compare, rank
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.leaderboard import write_tables
from multiref_compass.protocols.multiref.job import job_for
from multiref_compass.runs.remarks import NO_DIRECTION
from multiref_compass.settings import Settings
from tests.commands import tables
from tests.run_folders import write_run


def stored(folder, name, **config):
    """With the labels that an earlier release stored."""
    entry = (catalogue().metrics | catalogue().companions)[name]
    info = {"summary": entry.summary, "paper_scale": "raw_score"}
    info["raw_better"] = "higher" if name in catalogue().companions else None
    write_tables(write_run(folder, {name: {"a": [4, 4], "b": [2, 2]}}, info={name: info}, **config))
    return tables(folder)


@pytest.mark.parametrize(
    ("name", "profile", "is_on_scale"),
    [
        ("audio_quality", "reference", True),
        ("content_enjoyment", "reference", True),
        ("audio_quality", "lite", False),
        ("content_enjoyment", "lite", False),
        ("word_error_rate", "reference", False),
        ("subject_consistency", "reference", False),
        ("lse_c", "reference", False),
    ],
)
def test_the_papers_scale_is_claimed_only_where_it_is_true(tmp_path, name, profile, is_on_scale):
    shown = stored(tmp_path, name, caveat=load_profile(profile).caveat)
    assert any("paper's scale" in text for text in shown.values()) == is_on_scale
    if name in catalogue().companions:
        assert "| 4.0000 | 2.0000 |" in shown["leaderboard.md"]


@pytest.mark.parametrize(
    ("entry", "scale"),
    [
        ("{tool: dover}", "raw_score"),
        ("{tool: brisque}", None),
        ("{command: [cat]}", None),
        ("{command: [cat], comparable: true}", "raw_score"),
    ],
)
def test_another_back_end_is_on_the_papers_scale_only_if_its_profile_says_so(
    tmp_path, entry, scale
):
    (tmp_path / "own.yaml").write_text(f"backends: {{visual_quality: {entry}}}")
    settings = Settings.without_run(profile=str(tmp_path / "own.yaml"), metrics=["visual_quality"])
    assert job_for([], settings).backends["visual_quality"].metric.paper_scale == scale


def test_an_axis_without_a_direction_is_shown_and_neither_ranked_nor_gated(tmp_path):
    shown = stored(tmp_path, "production_complexity")
    assert NO_DIRECTION in shown["leaderboard.md"]
    assert "| production_complexity | 4.0000 | 2.0000 |" in shown["leaderboard.md"]
    assert "arrow" not in shown["leaderboard.tex"]
    assert rank(tmp_path)["rank"].isna().all()
    assert compare(tmp_path, tmp_path, 0.1, baseline_model="a", candidate_model="b").empty
