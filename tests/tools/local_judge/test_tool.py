import pytest

from tests.workers import ROOT, fetch_weights, serving

MEDIA = ROOT / "examples/media"
ASTRONAUT = MEDIA / "faithful/demo_board1_001.mp4"
CAT = MEDIA / "wrong_subject/demo_board1_001.mp4"


@pytest.fixture(scope="module")
def ask(venv):
    fetch_weights("local_judge")
    with serving(venv, "local_judge", [MEDIA]) as ask:
        yield ask


def worn(ask, clip, **sample):
    prompt = "She wears an orange flight suit."
    return ask("visual_task_following", video_path=clip, prompt=prompt, **sample)


def test_the_clip_that_obeys_scores_higher(ask):
    obeys, disobeys = worn(ask, ASTRONAUT), worn(ask, CAT)
    assert obeys.score >= 4 > 2 >= disobeys.score
    assert obeys.details["wearing_requirement"] == obeys.score
    assert "probability of 0.9" in obeys.reason


def test_a_reference_is_not_taken_for_the_clip(ask):
    references = [MEDIA / "references/astronaut.jpg"]
    assert worn(ask, CAT, reference_image_paths=references).details == worn(ask, CAT).details


@pytest.mark.parametrize("task", ["visual_event_sound_alignment", "speech_content_accuracy"])
def test_what_needs_hearing_is_not_covered(ask, task):
    response = ask(task, video_path=ASTRONAUT, prompt='She says, "Hello."')
    assert (response.status, response.code) == ("skipped", "not_covered")
    assert "cannot hear" in response.reason


def test_a_checklist_costs_no_call(ask):
    response = ask("checklist", prompt="He sits, then he waves.")
    assert [item["kind"] for item in response.output["temporal"]] == ["order"]
    assert response.usage is None


def test_a_file_that_is_no_clip_is_an_error(ask):
    assert worn(ask, MEDIA / "references/demo_board1_001.json").code == "bad_media"


def test_the_runners_options_are_taken_but_no_model_stands_in_for_another(ask):
    model = ask("describe").output["weights"]["judge"]
    options = {"judge": f"local:{model}", "models": {"judge": model}, "timeout": 9, "fps": 2}
    assert ask("checklist", options).status == "done"
    assert ask("checklist", options | {"judge": "local:some/other"}).code == "bad_request"
