import json
from pathlib import Path

import pytest

from multiref_compass import locations
from multiref_compass.catalogue.programs import tool
from tests.workers import fetch_weights, run_script

pytestmark = pytest.mark.sweep

SCRIPT = Path(__file__).with_name("against_full_pass.py")
ARCHITECTURES = ["qwen3_vl", "gemma3"]
DEFAULT = str(locations.model_cache() / tool("local_judge").spec.models["judge"])


@pytest.fixture(scope="module")
def results(venv):
    fetch_weights("local_judge")
    return run_script(venv, "local_judge", SCRIPT, DEFAULT, *ARCHITECTURES)


@pytest.fixture(params=ARCHITECTURES)
def result(request, results):
    return results[request.param]


def test_the_default_models_cached_probabilities_equal_a_full_pass(results):
    assert results[DEFAULT]["cached"] == pytest.approx(results[DEFAULT]["full"], abs=1e-4)


def test_cached_probabilities_equal_a_full_pass(result):
    for cached, full in zip(result["cached"], result["full"], strict=True):
        assert cached == pytest.approx(full, abs=1e-5)


def test_what_was_seen_before_changes_nothing(result):
    assert result["again"] == result["after_others"] == result["cached"]


def test_another_clip_is_not_taken_for_the_last(result):
    assert result["another_clip"][0] != pytest.approx(result["cached"][0], abs=1e-4)


def test_the_reply_is_the_librarys_greedy_one_and_stops_at_the_limit(results):
    result = results["qwen3_vl"]
    assert result["generated"]
    assert result["reply"] == [result["generated"], 6]


def test_a_models_own_markup_in_a_prompt_is_only_text(result):
    assert result["with_markup"] == result["without_markup"]


def test_more_than_the_model_can_read_is_refused(result):
    code, reason = result["too_long"]
    assert code == "bad_request"
    assert "at most 1024" in reason


def test_output_that_is_not_a_number_is_an_error_not_an_answer(result):
    assert result["not_a_number"] == ["tool_failed", "the model's output is not a number"]


def test_free_text_is_bounded_and_sees_evenly_thinned_pictures(results):
    of_all, of_two = results["provider"]["written"]
    assert of_all == of_two
    assert 0 < of_all["output_tokens"] <= 128


def test_questions_on_a_long_video_see_evenly_thinned_pictures(results):
    of_all, of_two = results["provider"]["answered"]
    assert of_all == of_two


def test_a_large_model_reads_the_rubric_and_as_many_frames_as_allowed(results):
    plain, with_rubric, more_frames = results["provider"]["large"]
    assert with_rubric["input_tokens"] == plain["input_tokens"] + len("Be strict.\n")
    assert more_frames["input_tokens"] > plain["input_tokens"]
    assert "N/A" in json.loads(plain["text"])["q"]["reason"]
