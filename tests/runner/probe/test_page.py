from tests.runner.leaderboard.report.conftest import _window, reader  # noqa: F401
from tests.runner.probe.small_probe import HOSTILE, SmallProbe


def test_cell_opens_pairs_that_play(reader, tmp_path):  # noqa: F811
    probe, page = SmallProbe(tmp_path), reader.page
    probe.run("--metrics", "sharpness,busyness", status=3)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((probe.output / "probe.html").as_uri())
    page.wait_for_selector("main[aria-busy=false]")
    rows = reader.rows(".heat")
    assert rows["Remux"] == ["100% 43-100% must hold: +0.00"] * 2
    assert rows["Noise, sigma 30"][0] == ""
    assert rows["Noise, sigma 30"][1].startswith("✗ 0% 0-56% must not rise: +")
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    reader.click("a[href*='change=volume']")
    assert reader.texts(".pair h3")[0] == f"{HOSTILE} · =model"
    assert reader.texts(".pair.left_out > .source") == ["the clip has no audible sound"]
    reader.after(page.go_back)
    reader.click("a.fooled[href*='change=noise']")
    assert reader.loaded("video") == [True] * 6
    page.get_by_text("Play both").first.click()
    for video in page.locator(".pair").first.locator("video").all():
        video.evaluate("video => video.ended || new Promise(done => (video.onended = done))")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
