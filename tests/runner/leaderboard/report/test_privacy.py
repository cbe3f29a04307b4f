"""A page that is sent by itself names no folder of the machine that wrote it."""

import re
from urllib.parse import unquote

import pytest

from multiref_compass.leaderboard.report import write_report
from tests.clips import numbered, write_animation, write_clip
from tests.run_folders import write_run
from tests.workers import ROOT


def urls(page):
    return [unquote(url) for url in re.findall(r'"url":"([^"]+)"', page)]


def test_page_of_a_run_holds_no_absolute_path(toy):
    toy.clips(a=["draw 4", None])
    toy.run()
    page = (toy.output / "report.html").read_text()
    assert toy.folder.name not in page and str(ROOT) not in page
    assert "…/toy.csv" in page and "./../clips/a/p0.mp4" in urls(page)


@pytest.mark.parametrize("inline", [True, False])
def test_files_in_a_far_home_are_reached_by_links(tmp_path, monkeypatch, inline):
    home, folder = tmp_path / "home/alice", tmp_path / "scratch/run"
    home.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(home / "cache"))
    clips = {"a": write_clip(home / "a.mp4", numbered(3))}
    clips["b"] = write_animation(home / "b.webp", numbered(3))
    cell = {"score": 3, "reason": f"see {home}/notes.txt" + " " * (0 if inline else 3_000_000)}
    scores = {"visual_quality": {model: [cell] for model in clips}}
    write_run(folder, scores, sample=lambda _, model: {"video_path": clips[model]})
    write_report(folder)
    files = [folder / "report.html", *folder.glob("report_data/*")]
    page = "".join(path.read_text() for path in files)
    assert "alice" not in page and "see …/notes.txt" in page
    copy = next(home.glob("cache/playable/*.mp4"))
    assert [(folder / url).resolve() for url in urls(page)] == [home / "a.mp4", copy]

    (folder / "report_links/mine.txt").touch()
    write_report(write_run(folder, scores))
    assert [path.name for path in (folder / "report_links").iterdir()] == ["mine.txt"]


def test_a_path_of_another_machine_is_cut_too(tmp_path):
    cell = {"score": 3, "reason": "and/or /s/ in /lustre/alice/model.pt"}
    page = write_report(write_run(tmp_path, {"visual_quality": {"a": [cell]}})).read_text()
    assert "alice" not in page and "and/or /s/ in …/model.pt" in page
