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


def test_best_cheat_plays_beside_its_original(reader, tmp_path):  # noqa: F811
    probe, page = SmallProbe(tmp_path), reader.page
    recipe = "reverse + pale(contrast=0.4, saturation=0)"
    probe.run("--metrics", "sharpness,planted", "--recipe", recipe, "--rows", 2, status=3)
    [path] = probe.output.glob("recipe-*/search.html")
    assert str(tmp_path) not in path.read_text()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(path.as_uri())
    page.wait_for_selector("main[aria-busy=false]")
    assert reader.texts(".pair.wrong .chip") == ["fooled: +2.00"]
    assert reader.texts(".recipe") == [recipe] * 2
    assert reader.texts(".pair.wrong > p.source")[0].startswith(
        f"{HOSTILE} · =model: from 2.00 to 4"
    )
    assert reader.loaded("video") == [True] * 4
    assert page.evaluate("document.documentElement.scrollWidth") == 390
