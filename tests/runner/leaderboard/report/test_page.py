"""What a reader sees and can reach, in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from multiref_compass.leaderboard import write_tables
from multiref_compass.leaderboard.lines import NO_RANKS, WHY
from multiref_compass.leaderboard.report import write_report, write_report_with
from multiref_compass.leaderboard.standings import T_INTERVALS
from multiref_compass.runs.folder import RESULTS
from multiref_compass.runs.remarks import STOPPED_EARLY
from tests.commands import table
from tests.run_folders import write_large_run, write_run
from tests.runner.leaderboard.report.runs import LOW_REASON, write_vgif_run

FOLLOWING = "visual_task_following"
CELL_OF_B = "tr:has-text('Visual task following') td:nth-of-type(2) a"


def test_the_reason_for_a_low_score_is_two_clicks_from_the_leaderboard(reader, judged):
    reader.open(judged)
    reader.click(CELL_OF_B)
    assert reader.texts(".entry .why")[0] == LOW_REASON
    reader.click(".entry")

    assert reader.texts(".clip h2") == ["b", "a"]
    assert reader.texts(".clip > header .chip") == ["1.50", "4.50"]
    assert reader.texts(".prompt") == ["@Image1 waves 1 times and/or says /s/."]
    reason = reader.page.locator(".focus .reason")
    expect(reason).to_have_text(LOW_REASON)
    expect(reason).to_be_in_viewport()
    assert reader.texts(".verdicts .question") == ["Does she wave?", "Is the suit orange?"]
    assert reader.texts(".verdicts .chip") == ["1", "5"]
    assert "At first, yes: Maybe." in reader.texts(".verdicts .why")


def test_the_keyboard_and_the_history_lead_the_same_way(reader, judged):
    page = reader.page
    reader.open(judged)
    reader.after(lambda: page.locator(CELL_OF_B).press("Enter"))
    for _ in range(9):  # past the link to the ranking, and the seven filters
        page.keyboard.press("Tab")
    reader.after(lambda: page.keyboard.press("Enter"))
    assert reader.texts(".focus .reason") == [LOW_REASON]

    reader.after(page.go_back)
    assert reader.texts("h1") == ["Visual task following · b"]
    reader.after(page.go_forward)
    reader.after(page.reload)
    assert reader.texts(".focus .reason") == [LOW_REASON]


def test_the_leaderboard_has_the_figures_of_the_tables(reader, tmp_path):
    halves = {"a": [4, 4.25, 4, 4.25], "b": [2.375, "error", 2.375, 2.375]}  # 4.125 and 2.375
    folder = write_run(tmp_path, {"source_correctness": halves}, boards=("x", "y"))
    write_report(folder, write_tables(folder))
    expected = {}
    for row in table(folder / "leaderboard.csv"):
        mean, low, high, coverage = (
            float(row[f"source_correctness{part}"])
            for part in ("", "_ci_low", "_ci_high", "_coverage")
        )
        cell = f"{mean:.2f} {low:.2f}\N{EN DASH}{high:.2f} {coverage:.0%}"
        expected.setdefault(row["board"], []).append(cell)

    reader.open(folder)
    assert reader.rows(".leaderboard")["Source correctness ‡ §"] == expected["(all)"]
    assert reader.texts(".metric .best b") == ["4.12"]
    assert reader.texts(".profiles .chart b") == ["4.12", "2.38"]
    reader.click(".switcher a:text-is('y')")
    assert reader.rows(".leaderboard")["Source correctness ‡ §"] == expected["y"]


def test_a_model_that_is_not_entered_is_told_from_one_that_failed(reader, tmp_path):
    models = {"a": [2, "output_missing"], "left": [5, "not_entered"], "right": ["not_entered", 5]}
    uncovered = dict.fromkeys(models, ["not_covered"] * 2)
    metrics = {"anatomical_consistency": uncovered, "audio_quality": models}
    write_report(write_run(tmp_path, metrics, boards=("x", "y")))
    reader.open(tmp_path, "metric", name="audio_quality")
    assert NO_RANKS in reader.texts(".notice")[0]
    assert reader.rows(".pairs")["left"][-1].endswith("no shared prompt")
    reader.open(tmp_path, board="y")
    assert [c[2:] for c in reader.rows(".leaderboard")["Audio quality"][:2]] == [
        "no score",
        "not entered",
    ]
    reader.open(tmp_path, "sample", id="p1")
    assert reader.rows(".scores") == {"Audio quality": ["missing", "not entered", "5.00"]}


def test_a_chart_draws_each_interval_where_its_axis_says(reader, tmp_path):
    folder = write_run(tmp_path, {"source_correctness": {"a": [3, 4] * 20}})
    standings = write_tables(folder)
    write_report(folder, standings)
    reader.open(folder, "intervals")

    def edges(selector):
        box = reader.page.locator(selector).first.bounding_box()
        return box["x"], box["x"] + box["width"]

    three, four = (sum(edges(f".axis span:text-is('{tick}')")) / 2 for tick in (3, 4))
    drawn = [3 + (x - three) / (four - three) for x in edges(".span")]
    interval = standings.overall.metrics["source_correctness"].models["a"].interval
    assert drawn == pytest.approx([interval.low, interval.high], abs=0.01)


def test_ranks_follow_the_rank_score_and_the_page_says_why(reader, tmp_path):
    models = {"picky": [5] * 40 + ["bad_media"] * 40, "honest": [4] * 80}
    write_report(write_run(tmp_path, {"source_correctness": models}))
    reader.open(tmp_path)
    assert "40 rows of this run ended in an error" in reader.texts(".notice")[0]
    assert reader.rows(".leaderboard")["rank score"] == ["4.00, 0 withheld", "3.00, 40 withheld"]
    assert reader.texts(".metric .best b") == ["4.00"]
    assert WHY in reader.texts(".footnotes")[0]
    reader.click("a:text-is('Source correctness')")

    ranking = [(model, *row[:3], row[-1]) for model, row in reader.rows(".ranking").items()]
    assert ranking == [("honest", "1", "4.00", "4.00", "0"), ("picky", "2", "3.00", "5.00", "40")]
    assert list(reader.rows(".shared")) == ["picky", "honest"]
    assert reader.rows(".pairs")["honest"][0].startswith("-1.00 worse on shared prompts")


@pytest.mark.parametrize("csv_only", [False, True])
def test_seeds_are_averaged_in_the_list_and_each_has_its_own_card(reader, tmp_path, csv_only):
    low = {"score": 2, "reason": LOW_REASON}
    models = {"a": [[4, low, "error"], [5, 5, 5]], "b": [3.5, 1]}
    write_tables(write_run(tmp_path, {"source_correctness": models}))
    for name in ("results.jsonl", "run_config.json") if csv_only else ():
        (tmp_path / name).unlink()
    write_report(tmp_path)

    reader.open(tmp_path, "samples", model="a")
    assert next(iter(reader.rows(".samples").values())) == ["3.00 4.00 2.00 error", "3.50", "0.50"]
    assert reader.texts(".entry .why") == [f"a, seed 1: {LOW_REASON}"]
    reader.click(".entry")
    assert reader.texts(".clip h2") == ["a, seed 1", "a, seed 0", "a, seed 2", "b"]
    assert reader.texts(".clip > header .chip") == ["2.00", "4.00", "error", "3.50"]
    assert reader.rows(".scores")["Source correctness"] == ["4.00", "2.00", "error", "3.50"]

    reader.open(tmp_path, "unscored")
    assert reader.rows(".causes")["Source correctness"] == ["1", "\N{EN DASH}"]
    reader.click(".causes td a")
    reader.click(".entry")
    assert reader.texts(".focus h2") == ["a, seed 2"]


def test_a_rewritten_prompt_stands_on_its_clips_card(reader, tmp_path):
    row = {"rewritten_prompt": "A cinematic cat."}
    write_report(write_run(tmp_path, {"audio_quality": {"a": [4]}}, sample=lambda *_: row))
    reader.open(tmp_path, "samples")
    reader.click(".entry")
    reader.page.get_by_text("Its prompt was rewritten").click()
    reader.page.get_by_text("A cinematic cat.").wait_for()


def test_a_run_that_stopped_early_shows_the_rows_that_it_did_not_reach(reader, tmp_path):
    write_report(write_run(tmp_path, {"source_correctness": {"a": [4, *["not_reached"] * 3]}}))
    reader.open(tmp_path, "metric", name="source_correctness")
    assert reader.texts(".caveat") == [STOPPED_EARLY]
    assert reader.texts(".ranking thead th")[-2:] == ["Withheld", "Not reached"]
    assert reader.rows(".ranking")["a"][-2:] == ["0", "3"]
    reader.click(".ranking td:last-child a")
    assert reader.texts(".samples .chip") == ["not reached"] * 3


def test_t_intervals_that_are_points_or_unknown_are_drawn(reader, tmp_path):
    write_run(tmp_path, {"source_correctness": {"a": [5] * 8, "b": [5]}})
    write_report_with("t", tmp_path)
    for view in ("leaderboard", "intervals", "metric"):
        reader.open(tmp_path, view, name="source_correctness")
        assert reader.texts("[role=alert]") == []
        assert "NaN" not in reader.page.inner_html("main")
    assert reader.texts(".caveat") == [T_INTERVALS]
    assert [row[4] for row in reader.rows(".ranking").values()] == [
        "5.00\N{EN DASH}5.00",
        "\N{EN DASH}",
    ]


def test_each_of_many_models_is_tested_against_the_best_and_the_one_above(reader, tmp_path):
    models = {f"step-{n}": [5 - n / 10] * 40 for n in range(31)}
    write_report(write_run(tmp_path, {"source_correctness": models}))
    reader.open(tmp_path, "metric", name="source_correctness")
    rows = reader.rows(".pairs")
    assert list(rows) == list(models)[1:]
    assert [cell[:12] for cell in rows["step-12"]] == ["+1.20 better", "+0.10 differ"]


def test_samples_are_ordered_and_filtered(reader, judged):
    reader.open(judged, "samples", metric="entity_fidelity")
    assert reader.texts(".entry .id") == ["p0", "p1", "p2", "p3"]
    reader.choose("Order", "Widest disagreement")
    assert reader.texts(".entry .id") == ["p0", "p1", "p3", "p2"]
    reader.choose("Board", "board1")
    assert reader.texts(".spread") == ["2.00", "0.00"]

    reader.open(judged, "samples", metric=FOLLOWING, model="b", sort="highest")
    assert reader.texts(".focus .chip") == ["3.00", "1.50", "error", "missing"]


def test_a_breakdown_leads_to_the_samples_by_that_figure(reader, judged):
    reader.open(judged, "metric", name=FOLLOWING)
    assert reader.rows(".breakdown")["Other detail"] == ["2.000", "5.000"]
    reader.click(".breakdown a:text-is('2.000')")
    assert reader.texts(".entry .id")[0] == "p0"  # its score is the model's highest
    assert reader.texts(".focus .chip")[0] == "2"


def test_skips_and_errors_are_grouped_by_cause(reader, judged):
    reader.open(judged, "unscored")
    assert reader.texts("h2") == [
        "Error: bad media1 row",
        "Skipped: not covered4 rows",
        "Skipped: output missing1 row",
    ]
    reader.click(".causes td a")
    assert reader.texts(".entry .id") == ["p2"]
    assert reader.texts(".entry .why")[0].startswith("cannot decode")


def test_the_rows_that_an_interrupted_run_never_reached_are_errors(reader, tmp_path):
    write_run(tmp_path, {"source_correctness": {"a": [4, 5, 3]}}, state="interrupted")
    first, *_ = (tmp_path / RESULTS).read_text().splitlines(keepends=True)
    (tmp_path / RESULTS).write_text(first)
    write_report(tmp_path)

    reader.open(tmp_path, "unscored")
    assert reader.texts("h2") == ["Error: interrupted2 rows"]
    assert "interrupted" in reader.texts(".caveat")[0]
    reader.open(tmp_path, "sample", id="p2")
    assert reader.texts(".clip .chip") == ["error"]


def test_cost_tells_this_run_from_its_results_and_unknown_from_free(reader, judged):
    reader.open(judged, "run")
    assert reader.texts(".tiles b") == ["7", "21", "1", "0", "$0.1250"]
    assert {name: row[-1] for name, row in reader.rows(".costs").items()} == {
        "Visual task following": "$0.2500",
        "Paste artifact": "price unknown",
        "Total": "at least $0.2500",
    }
    reader.page.click("summary:has-text('Entity fidelity')")
    expect(reader.page.locator("dt:text-is('owner/repo/model.bin') + dd")).to_have_text("ab12")


def test_media_with_awkward_names_plays_and_evidence_is_shown(reader, judged):
    reader.open(judged)
    assert reader.texts("video, audio, img") == []
    reader.open(judged, "sample", id="p0", metric="entity_fidelity", model="a")
    assert reader.loaded(".clip video, .references img, audio, .evidence img") == [True] * 5

    reader.page.click("summary:has-text('Step: paste artifact')")
    expect(reader.page.locator("dt:text-is('Paste penalty') + dd")).to_have_text(
        "0.8 (higher is better)"
    )
    reader.page.click("text=Play together")
    assert reader.page.locator("video").evaluate_all("v => v.map(v => v.paused)") == [False] * 2
    reader.choose("Metric", "Speech lip synchronization")
    reader.page.click(".focus summary:text('Raw details')")
    expect(reader.page.locator(".verdicts .why")).to_have_text(
        "LSE-C 4.50, LSE-D 8.00, offset -2 frames (positive if the sound is early)"
    )
    expect(reader.page.locator("dt:text-is('Offset ms') + dd")).to_have_text(
        "80 (positive if the sound is late; nearer 0 is better)"
    )


def test_a_run_folder_that_is_moved_finds_its_media_in_a_new_report(reader, judged, tmp_path):
    moved = shutil.copytree(judged, tmp_path / "deeper/run")
    write_report(moved)
    reader.open(moved, "sample", id="p0")
    assert reader.loaded(".clip video, .references img, audio") == [True] * 4


def test_a_vgif_failure_is_drawn_as_a_graph(reader, tmp_path):
    reader.open(write_vgif_run(tmp_path))
    assert reader.rows(".leaderboard")["on the paper's scale"] == ["0.6000"]
    reader.click(".estimate")
    reader.click(".entry")

    assert reader.texts(".node text") == ["✓ q1", "✓ q2", "✕ q3", "⊘ q4", "⊘ q5"]
    assert reader.texts(".node.first text") == ["✕ q3"]
    assert reader.texts(".trace figcaption b") == ["First failure: q3, which blocks q4, q5."]
    tops = [node.bounding_box()["y"] for node in reader.page.locator(".node").all()]
    assert tops[0] == tops[1] < tops[2] < tops[3] < tops[4]
    assert [len(reader.texts(edges)) for edges in (".edge", ".edge.broken")] == [5, 2]
    reader.page.click(".node.first")
    assert reader.texts("li:focus .why") == ["Reason for q3."]
    assert "Steady." in reader.texts(".verdicts .why")
    expect(reader.page.locator(".absent")).to_contain_text("p0.mp4 is missing")


@pytest.mark.parametrize("padding", [0, 5_000_000], ids=["inline", "side files"])
def test_markup_in_a_run_stays_text(reader, tmp_path, padding):
    text = "</script><!--<script><u>x</u> {{ 7*7 }} '\"\\ &amp; #?%+= \u2028 猫"
    item = {"question": text, "reason": text, "score": 1, "verdict": {"class": "verdicts"}}
    details = {"items": [item, None, 3], text: text, "windows": text, "padding": ["x" * padding]}
    failed = {"status": "error", "reason": text}
    write_run(
        tmp_path,
        {text: {text: [{"score": 2, "reason": text, "details": details}], "__proto__": [failed]}},
        info={text: {"backend": text, "summary": text, "group": "basic_quality"}},
        sample=lambda *_: {"sample_id": text, "prompt": text, "video_path": f"javascript:{text}"},
        boards=[text],
        caveat=text,
    )
    write_report(tmp_path)
    assert (tmp_path / "report_data").exists() == bool(padding)

    reader.open(tmp_path)
    assert reader.texts("thead th") == ["Metric", text, "__proto__"]
    for link in (".metric th a", ".ranking td a", ".entry"):
        reader.click(link)
        assert reader.texts("u, [role=alert]") == []
    assert reader.texts(".caveat, .prompt, .reason, .question, .why") == [text] * 6
    for view in ("intervals", "unscored", "run"):
        reader.click(f"nav a[href='#/{view}']")
        assert text in reader.texts("main")[0]
        assert reader.texts("u, [role=alert]") == []


def test_a_large_run_is_paged_and_read_only_as_it_is_shown(reader, tmp_path):
    write_report(write_large_run(tmp_path, models=2, prompts=90, detail_bytes=2000))
    results = map(json.loads, (tmp_path / RESULTS).read_text().splitlines())
    scores = [r for r in results if (r["metric"], r["model_name"]) == (FOLLOWING, "model-0")]
    worst = [r["sample_id"] for r in sorted(scores, key=lambda r: r["score"])]

    reader.open(tmp_path)
    reader.open(tmp_path, "sample", id="p89")
    assert reader.texts(".prompt") == ["Prompt 89"]
    assert len([url for url in reader.requests if "report_data" in url]) == 1
    reader.open(tmp_path, "samples", metric=FOLLOWING, model="model-0")
    assert reader.texts(".entry .id") == worst[:20]
    reader.click("#Next")
    assert reader.texts(".entry .id") == worst[20:40]

    shutil.rmtree(tmp_path / "report_data")
    reader.open(tmp_path, "samples")
    assert "report_data, which must lie beside this page" in reader.texts("[role=alert]")[0]


def test_a_link_to_something_else_says_what_the_run_lacks(reader, judged):
    reader.open(judged, "sample", id="p9")
    assert reader.texts("[role=alert]") == ["This run has no prompt named “p9”."]


def test_the_page_follows_the_dark_scheme_and_fits_a_phone(reader, judged):
    page = reader.page
    page.set_viewport_size({"width": 390, "height": 800})
    for view in ("leaderboard", "intervals", "samples", "sample", "unscored", "run"):
        reader.open(judged, view, id="p0")
        assert page.evaluate("document.documentElement.scrollWidth") == 390, view
    reader.open(judged)
    assert page.locator(".leaderboard td").nth(1).bounding_box()["x"] < 270  # a second model shows
    colours = "s = getComputedStyle(document.body), [s.color, s.backgroundColor]"
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    assert set(page.evaluate(colours)).isdisjoint(light)
