from tests.commands import run as command
from tests.commands import table
from tests.runner.leaderboard.report.conftest import _window, reader  # noqa: F401
from tests.runner.rating.rated_run import HOSTILE, METRIC, quality_of, write_rated_run


class Rater:
    def __init__(self, page, study, name):
        self.page, self.study = page, study
        page.goto((study / "index.html").as_uri())
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")

    def shown(self):
        sources = self.page.locator(".clips video").evaluate_all("v => v.map(v => v.src)")
        return [self.study / "media" / source.rpartition("/")[2] for source in sources]

    def watch(self, place=0):
        video = self.page.locator(".clips video").nth(place)
        video.evaluate("async v => { while (!v.played.length) await new Promise(setTimeout); }")

    def rate(self):
        self.watch()
        [clip] = self.shown()
        self.page.keyboard.press(str(quality_of(clip)))
        return clip

    def choose(self):
        self.watch()
        self.page.keyboard.press("Space")
        self.watch(1)
        first, second = self.shown()
        self.page.keyboard.press("a" if quality_of(first) > quality_of(second) else "b")
        return first, second

    def download(self):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name="Download").last.click()
        folder = self.study.parent / "answers"
        path = folder / f"{len(list(folder.glob('*')))}-{started.value.suggested_filename}"
        started.value.save_as(path)
        return path


def test_ratings_and_choices_from_the_browser_correct_the_means(reader, tmp_path):  # noqa: F811
    run, page = write_rated_run(tmp_path, prompts=60), reader.page
    stars, pairs = tmp_path / "stars", tmp_path / "pairs"
    command("rate", run, "--output", stars, "--clips", 40)
    command("rate", run, "--output", pairs, "--clips", 12, "--mode", "choose")

    ann = Rater(page, stars, "=Ann")
    order = [ann.rate() for _ in range(5)]
    assert table(ann.download())[0]["rater"].startswith("'=Ann #")
    ann = Rater(page, stars, "=ann")  # the page is loaded afresh
    assert reader.texts(".count") == ["5 of 40"]
    order += [ann.rate() for _ in range(35)]
    assert len(set(order)) == 40
    ann.download()
    bo = Rater(page, stars, "波")
    assert [bo.rate() for _ in range(10)] != order[:10]
    bo.download()
    cy = Rater(page, pairs, "Cy")
    for _ in range(6):
        cy.choose()
    cy.download()

    said = command("agreement", run, "--labels", *sorted(tmp_path.glob("answers/*"))).stdout
    assert f"| {METRIC} | 40 | 1.000 |" in said
    assert "| 26 | 0 | 1.000 |" in said  # 20 pairs from the ratings, and 6 choices
    assert f"| {METRIC} | ratings | 2 | 10 | 1.000 |" in said
    rows = [line.split(" | ") for line in said.partition("corrected by people")[2].splitlines()]
    found = {row[1]: row[2:] for row in rows if row[0] == f"| {METRIC}"}
    assert found["ourmodel minus rivalmodel"][:3] == ["60", "20", "0.300"]
    # Over all 60 prompts people would give 4.5 and 1.5; 14 of the 20 drawn are the better ones.
    alone_and_corrected = [(row[3], row[5]) for row in found.values()]
    assert alone_and_corrected == [("4.700", "4.535"), ("1.700", "1.535"), ("3.000", "3.000")]


def test_several_questions_on_a_pair_become_a_user_study(reader, tmp_path):  # noqa: F811
    run, study = write_rated_run(tmp_path, prompts=2), tmp_path / "study"
    flags = "--mode", "choose", "--metric", METRIC, "--ask", "darkness=Which is darker?"
    command("rate", run, "--output", study, *flags)
    rater = Rater(reader.page, study, "Flo")
    for _ in range(2):
        first, second = rater.choose()
        assert rater.shown() == [first, second]
        assert reader.texts("h1") == ["Question 2 of 2Which is darker?"]
        reader.page.keyboard.press("a" if quality_of(first) < quality_of(second) else "b")
    said = command("agreement", run, "--labels", rater.download()).stdout
    assert f"| {METRIC} | ourmodel | 1.000 |" in said
    assert "| darkness | ourmodel | 0.000 |" in said
    assert "| 2 | 0 | 1.000 |" in said  # the metric is held against its own question alone


def test_sides_are_shuffled_for_each_rater(reader, tmp_path):  # noqa: F811
    run, study = write_rated_run(tmp_path, prompts=1), tmp_path / "study"
    command("rate", run, "--output", study, "--mode", "choose")
    seen = set()
    for number in range(40):
        seen.add(tuple(Rater(reader.page, study, f"rater {number}").shown()))
        if len(seen) == 2:
            break
    assert len(seen) == 2


def test_on_a_phone_all_is_shown_and_an_answer_can_be_changed(reader, tmp_path):  # noqa: F811
    run, study, page = write_rated_run(tmp_path), tmp_path / "study", reader.page
    command("rate", run, "--output", study, "--mode", "choose")
    page.set_viewport_size({"width": 360, "height": 740})
    rater = Rater(page, study, "Di")
    assert reader.texts(".prompt")[0].startswith(HOSTILE)
    assert reader.texts("figcaption") == ["@Image1", "@Audio1"]
    assert reader.loaded("video, audio, img") == [True] * 4
    assert page.evaluate("[document.documentElement.scrollWidth, window.hit]") == [360, None]
    rater.watch(1)  # it follows the first by itself
    assert page.locator("video").evaluate_all("v => v.map(v => v.webkitAudioDecodedByteCount)")[1]

    page.get_by_role("button", name="A is better").click()
    page.get_by_role("button", name="Back").click()
    assert reader.texts("[aria-pressed=true]") == ["AA is better"]
    rater.watch(1)
    page.get_by_role("button", name="The same").click()
    page.keyboard.press("0")
    assert [row["winner"] for row in table(rater.download())] == ["tie", ""]


def test_a_clip_that_was_not_seen_cannot_be_rated(reader, tmp_path):  # noqa: F811
    run, study, page = write_rated_run(tmp_path), tmp_path / "study", reader.page
    command("rate", run, "--output", study)
    for clip in study.glob("media/*.mp4"):
        clip.unlink()
    Rater(page, study, "Ed")
    page.get_by_text("This clip does not play").wait_for()
    page.keyboard.press("5")
    assert reader.texts(".count, .hint") == ["0 of 6", "Watch the clip first."]
