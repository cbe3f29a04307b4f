"""Findings in time, a model's page, and the notes, as the page shows them."""

import pytest

from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.leaderboard.report import write_report
from multiref_compass.leaderboard.report.losses import WITHHELD, Losses
from multiref_compass.runs.record import Record
from tests.run_folders import write_run
from tests.runner.leaderboard.report.runs import DEMO

CLIP = str(DEMO / "degraded/demo_board1_001.mp4")


def lost(start, cost, who="@Image1", **more):
    what = f"the face of {who} is lost for {cost} s"
    finding = {"start": start, "end": start + 0.5, "what": what, "cost": cost, **more}
    return {"score": 5 - cost, "raw_score": 0.5, "details": {"findings": [finding]}}


def test_losses_are_counted_by_kind_over_the_rows_that_rank():
    losses = Losses()
    cells = [
        lost(1, 2),
        lost(0.4, 3, "@Image2"),
        {"score": 5, "details": {"findings": ["a user's own", {"start": "soon"}]}},
        {"status": "skipped", "code": "output_missing"},
        {"status": "error", "code": "bad_media"},
    ]
    for number, cell in enumerate(cells):
        row = {"metric": "m", "sample_id": f"p{number}", "model_name": "a", "status": "scored"}
        losses.add(Record(**row | cell))
    first, second = losses.greatest()
    assert first["kind"] == "the finding is like “the face of @Image2 is lost for 3 s”"
    assert (first["rows"], first["of"], first["points"]) == (2, 4, 1.25)
    assert [(e["sample_id"], e["time"]) for e in first["worst"]] == [("p1", 0.4), ("p0", 1)]
    assert (second["kind"], second["points"]) == (WITHHELD, 1)


def test_a_missing_clip_is_one_loss_however_many_metrics_it_costs():
    losses, row = Losses(), {"model_name": "a", "sample_id": "p"}
    for metric in "mn":
        losses.add(Record(**row, metric=metric, status="skipped", code="output_missing"))
        losses.add(Record(**row, metric=metric, status="scored", seed="1", **lost(1, 2)))
    assert [loss["metrics"] for loss in losses.greatest()] == [["m", "n"], ["m"], ["n"]]


def test_every_column_of_the_catalogue_has_one_direction():
    known = [key for keys in catalogue().directions.values() for key in keys]
    metrics = catalogue().metrics | catalogue().companions
    assert len(known) == len(set(known))
    assert {column for metric in metrics.values() for column in metric.columns} <= set(known)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    boxed = lost(1.2, 2, box=[0.25, 0.5, 0.75, 1])
    boxed["details"] |= {"flags": ["twice"], "presence": 0.5}
    heard = {"score": 4, "raw_score": 0.25, "details": {"errors": 1, "reference_length": 4}}
    pooled = ["errors", "reference_length"]
    folder = write_run(
        tmp_path_factory.mktemp("found"),
        {
            "entity_fidelity": {"a": [5, 5, 5], "b": [lost(0.3, 1), boxed, 5]},
            "clip_health": {"a": [5, 5, 5], "b": [5, lost(0.6, 0.5), 5]},
            "word_error_rate": {"a": [heard] * 3, "b": [heard] * 3},
        },
        info={
            "entity_fidelity": {"flags": {"twice": "show it twice"}, "tool": "entity"},
            "clip_health": {"caveat": "It is crude."},
            "word_error_rate": {"raw_pooled": pooled, "columns": pooled, "raw_better": "lower"},
        },
        sample=lambda number, model: {"video_path": CLIP},
        caveat="Not comparable.",
    )
    write_report(folder)
    return folder


@pytest.mark.tools
def test_a_click_on_a_finding_takes_every_clip_to_it_and_draws_its_box(reader, found):
    reader.open(found, "sample", id="p1", metric="entity_fidelity", model="b")
    assert reader.times()[0] == pytest.approx(1.2, abs=0.05)  # its poster
    assert reader.texts(".focus .timeline > small[title]") == ["Entity fidelity", "Clip health"]
    reader.page.locator(".focus .mark").last.click()
    assert reader.times() == pytest.approx([0.6, 0.6], abs=0.05)
    assert reader.page.locator(".screen rect").count() == 0
    reader.page.locator(".focus .finding").click()
    assert reader.times() == pytest.approx([1.2, 1.2], abs=0.05)
    assert reader.page.locator(".screen rect").count() == 1


@pytest.mark.tools
def test_a_models_page_says_what_costs_it_most_and_leads_to_the_moment(reader, found):
    reader.open(found)
    reader.click("thead a:text-is('b')")
    assert reader.texts(".loss h3")[0] == (
        "In 67% of clips (2 of 3), the finding is like “the face of @Image1 is lost for 2 s”."
    )
    assert reader.texts(".loss .source")[0] == "This takes 1.00 from its score on Entity fidelity."
    reader.click(".examples a")
    assert reader.texts("h1") == ["p1"]
    assert reader.times() == pytest.approx([1.2, 1.2], abs=0.05)


@pytest.mark.tools
def test_notes_are_one_line_that_leads_to_their_rows(reader, found):
    reader.open(found)
    line = reader.page.locator(".caveat")
    assert line.inner_text().strip() == "Not comparable. 2 more notes on the scores"
    line.locator("summary").click()
    reader.click(".caveat li:has-text('show it twice') a")
    assert reader.texts(".entry .id") == ["p1"]


@pytest.mark.tools
def test_an_error_rate_is_shown_as_one_and_raw_details_are_folded(reader, found):
    reader.open(found)
    assert reader.rows(".leaderboard")["Word error rate (WER)"][0].startswith("25.0%")
    reader.open(found, "sample", id="p1", metric="entity_fidelity", model="b")
    assert reader.rows(".scores")["Word error rate (WER)"] == ["25.0%", "25.0%"]
    assert reader.texts(".focus dd") == []
    reader.page.locator(".focus summary:text('Raw details')").click()
    reader.page.wait_for_selector(".focus dd")
    assert reader.texts(".focus dd") == ["0.5 (higher is better)"] * 2
