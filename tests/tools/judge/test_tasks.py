"""From a judge's verdicts to each task's response."""

import json

import pytest

approx = pytest.approx
PROMPT = '@Image1 waves. @Image2 says, "Good morning."'
ORDER = {"question": "Does the wave come before the bow?", "kind": "order"}
CHECKLIST = {
    "visual": [{"question": "Does someone wave?", "category": "Important Action"}],
    "audio": ["Is birdsong heard?", "Is a bell heard?"],
    "speech": [{"text": "Good morning.", "language": "en"}, {"text": "早上好", "language": "zh"}],
    "temporal": [ORDER],
}
INSTRUCTION_METRICS = [
    "visual_task_following",
    "audio_task_following",
    "temporal_order_following",
    "speech_content_accuracy",
]
HEARING_TASKS = [
    "visual_event_sound_alignment",
    "source_correctness",
    "stable_speaking_frontal_face",
]


@pytest.fixture
def judge(gemini, server, folder):
    """judge(task, "answers in the order of the questions")"""

    def judge(task, answers=None, checklist=CHECKLIST, **fields):
        if answers:
            server.answers = lambda call: dict(zip(call.asked, answers.split(), strict=True))
        images = [folder / "red.png", folder / "blue.png"]
        fields = {"prompt": PROMPT, "reference_image_paths": images} | fields
        return gemini(task, inputs={"checklist": checklist} if checklist else {}, **fields)

    return judge


def columns(response, *names):
    return [response.details[name] for name in names]


def test_anatomy_reports_its_axes_and_the_weakest_reason_first(judge):
    response = judge("anatomical_consistency", "5 4 3 4")
    assert response.score == 4
    assert columns(response, "biological_consistency", "physical_plausibility") == [5, 3]
    assert response.reason.startswith("Test reply physical_plausibility reason.")
    assert [item["score"] for item in response.details["items"]] == [5, 4, 3, 4]


def test_an_object_no_caps_the_detail_total(judge):
    answers = "PRESENT YES YES PARTIAL  PRESENT YES YES NO  PRESENT YES YES YES"
    response = judge("detail_preservation", answers)
    assert (response.score, response.raw_score) == approx((4, 37 / 9))
    sections = columns(response, "human_detail", "object_detail", "background_detail")
    assert sections == approx([13 / 3, 3, 5])


@pytest.mark.parametrize(("presence", "score"), [("PRESENT", 5), ("GONE", 2)])
def test_a_verdict_and_not_a_keyword_says_that_an_entity_is_gone(judge, server, presence, score):
    others = dict.fromkeys(["H3", "O0", "O1", "O2", "O3", "BG0", "BG1", "BG2", "BG3"], "N/A")
    server.answers = others | {"H0": presence, "H1": {"reason": "Nothing is missing"}, "H2": "SKIP"}
    assert judge("detail_preservation").score == score


def test_declared_roles_choose_the_detail_sections(judge, server, folder):
    def asked(*references):
        entity = {"role": "object", "references": references, "description": "a mug"}
        (folder / "roles.json").write_text(json.dumps({"entities": [entity]}))
        judge("detail_preservation", reference_json_path=folder / "roles.json")
        return server.requests[-1].asked

    assert asked("@Image1", "@Image2") == ["O0", "O1", "O2", "O3"]
    assert "Reference @Image2 (object: a mug)" in server.requests[-1].text
    assert len(asked("@Image1")) == 12


def test_binding_is_the_mean_of_its_three_parts(judge):
    response = judge("detail_binding", "YES N/A YES NO YES PARTIAL")
    assert response.score == 4
    assert columns(response, "identity_binding", "attribute_binding", "action_binding") == [5, 3, 4]


@pytest.mark.parametrize(
    ("task", "answers", "score", "raw"),
    [
        ("detail_binding", "N/A N/A OMITTED N/A N/A N/A", 1, 1),
        ("temporal_order_following", "OMITTED", 1, 1),
        ("audio_task_following", "5 4", 4, 4.5),
        ("speech_content_accuracy", "5 2", 3, 3.5),
        ("source_correctness", "3", 3, 3),
    ],
)
def test_verdicts_become_the_score(judge, task, answers, score, raw):
    response = judge(task, answers)
    assert (response.score, response.raw_score) == (score, raw)


@pytest.mark.parametrize(
    ("task", "answers", "code"),
    [
        ("detail_binding", "N/A " * 6, "not_applicable"),
        ("detail_preservation", "N/A " * 12, "not_applicable"),
    ],
)
def test_a_skip_by_the_judge_keeps_its_items_and_usage(judge, task, answers, code):
    response = judge(task, answers)
    assert (response.code, response.usage.calls) == (code, 1)
    assert {item["verdict"] for item in response.details["items"]} == {"N/A"}


def test_visual_items_keep_the_checklists_categories(judge):
    categories = [*["Important Action"] * 2, "Wearing Requirement", "Other Detail"]
    visual = [{"question": f"Demand {n}?", "category": c} for n, c in enumerate(categories)]
    response = judge("visual_task_following", "5 4 3 2", checklist={"visual": visual})
    assert response.score == 3.55
    names = ["important_action", "wearing_requirement", "other_detail", "basic_requirement"]
    assert columns(response, *names) == [4.5, 3, 2, None]


def test_the_judge_cannot_excuse_a_checklist_item(judge):
    assert judge("temporal_order_following", "N/A").code == "judge_failed"


def sounds(*ratings, doubtful=False):
    def rating(answer):
        return {"reason": "At 1 s.", "answer": answer, "doubtful": doubtful}

    heard = {"sound": "a {thud}", "visible_cause": "a door"}
    return {"sounds": [heard | {"fit": rating(f), "timing": rating(t)} for f, t in ratings]}


def test_heard_sounds_are_listed_and_rated(judge, server):
    server.answers = sounds(("5", "4"), (4, "n/a"), ("2", "2"))
    response = judge("visual_event_sound_alignment")
    assert (response.score, response.usage.calls) == (3, 2)
    assert columns(response, "sound_consistency", "temporal_alignment") == approx([11 / 3, 3])


def test_hearing_no_sound_is_a_skip(judge, server):
    server.answers = sounds()
    assert judge("visual_event_sound_alignment").code == "output_missing"


def test_the_paste_penalty_comes_from_the_table(judge):
    output = judge("paste_artifact", "YES YES PARTIAL PARTIAL NO 3").output
    assert output | {"items": len(output["items"])} == {
        "paste_penalty": 0.9,
        "paste_artifact_score": 3,
        "severity": "moderate",
        "has_paste_artifact": True,
        "reason": "Test reply overall reason.",
        "items": 6,
    }


@pytest.mark.parametrize(
    ("answers", "keep", "score"), [("4 YES", True, 4), ("5 NO", False, 5), ("N/A NO", False, None)]
)
def test_the_face_step_decides_what_lip_sync_keeps(judge, answers, keep, score):
    output = judge("stable_speaking_frontal_face", answers).output
    assert (output["keep"], output["score"]) == (keep, score)


def test_a_checklist_takes_one_call_and_is_cleaned(judge, server):
    server.answers = {
        "visual": CHECKLIST["visual"] * 2,
        "audio": [" Is a bell heard? ", "Does she say hello?", "Is there music under the speech?"],
        "temporal": [ORDER, {"question": "Does he speak first?", "kind": "order"}],
    }
    response = judge("checklist", checklist=None, has_music=True, chinese_prompt="保密")
    assert response.output == {
        "visual": CHECKLIST["visual"],
        "audio": ["Is a bell heard?", "Is there music under the speech?"],
        "speech": [{"speaker": "", "text": "Good morning.", "language": "unknown"}],
        "temporal": [ORDER],
    }
    (call,) = server.requests
    assert {kind for kind, _ in call.parts} == {"text"}
    assert "has_music=True" in call.text
    assert "保密" not in call.text


def test_a_line_that_the_prompt_lacks_is_never_required(judge, server):
    server.answers = {"speech": [{"speaker": "", "text": "Good night.", "language": "en"}]}
    assert "not in the prompt" in judge("checklist", checklist=None).reason


def test_without_inputs_the_four_metrics_share_one_checklist_call(judge, server):
    assert [judge(task, checklist=None).score for task in INSTRUCTION_METRICS] == [5] * 4
    assert len(server.requests) == 5


def test_a_malformed_checklist_is_a_bad_request(judge):
    response = judge("visual_task_following", checklist={"visual": [{"question": "Is it?"}]})
    assert response.code == "bad_request"
    assert "category" in response.reason


@pytest.mark.parametrize(
    ("task", "fields"),
    [
        *[(task, {"checklist": {"visual": []}}) for task in INSTRUCTION_METRICS],
        ("speech_content_accuracy", {"checklist": None, "prompt": "He talks."}),
        ("source_correctness", {"prompt": 'A sign reads "Open".'}),
        ("detail_binding", {"reference_image_paths": []}),
    ],
)
def test_what_the_sample_does_not_ask_for_costs_no_call(judge, server, task, fields):
    assert (judge(task, **fields).code, server.requests) == ("not_applicable", [])


def test_the_face_step_skips_a_clip_with_no_sound_track_with_no_call(judge, server, folder):
    response = judge("stable_speaking_frontal_face", video_path=folder / "mute.mp4")
    assert (response.code, server.requests) == ("output_missing", [])


@pytest.mark.parametrize("task", ["audio_task_following", "speech_content_accuracy"])
def test_required_sound_scores_one_without_a_track_or_a_call(judge, server, folder, task):
    assert (judge(task, video_path=folder / "mute.mp4").score, server.requests) == (1, [])


def test_a_clip_without_a_track_can_still_be_silent_as_asked(judge, server, folder):
    checklist = {"audio": ["Is a bell heard?", "Is there no music?"]}
    response = judge("audio_task_following", checklist=checklist, video_path=folder / "mute.mp4")
    assert [item["score"] for item in response.details["items"]] == [1, 5]
    assert [call.asked for call in server.requests] == [["audio_2"]]


@pytest.mark.parametrize("task", [*HEARING_TASKS, *INSTRUCTION_METRICS[1::2]])
def test_a_deaf_judge_says_so(openai, server, task):
    response = openai(task, prompt=PROMPT)
    assert (response.code, server.requests) == ("not_covered", [])
    assert "cannot hear" in response.reason


def test_rejudging_audits_only_doubtful_verdicts_and_keeps_both(judge, server):
    first = {"audio_1": {"answer": "1", "reason": "Wind, maybe.", "doubtful": True}}
    server.answers = lambda call: {"audio_1": "4"} if "audit" in call.text else first
    assert judge("audio_task_following").raw_score == 3

    response = judge("audio_task_following", options={"rejudge": True})
    assert (response.raw_score, response.usage.calls) == (4.5, 1)
    assert server.requests[-1].asked == ["audio_1"]
    assert "Wind, maybe." in server.requests[-1].text
    audited, sure = response.details["items"]
    assert (audited["question"], audited["score"]) == ("Is birdsong heard?", 4)
    assert (audited["first"]["score"], audited["first"]["reason"]) == (1, "Wind, maybe.")
    assert "first" not in sure


def test_rejudging_makes_no_call_without_doubt(judge):
    assert judge("anatomical_consistency", options={"rejudge": True}).usage.calls == 1


def test_doubtful_sounds_are_rejudged_too(judge, server):
    server.answers = sounds(("2", "2"), doubtful=True)
    response = judge("visual_event_sound_alignment", options={"rejudge": True})
    assert [(i["first"]["score"], i["score"]) for i in response.details["items"]] == [(2, 5)] * 2


def test_repeats_give_the_mean_and_the_judges_spread(judge, server):
    ratings = iter("135")
    server.answers = lambda call: dict.fromkeys(call.asked, next(ratings))
    assert judge("anatomical_consistency").score == 1

    response = judge("anatomical_consistency", options={"repeats": 3})
    assert (response.score, response.usage.calls) == (3, 2)
    assert columns(response, "repeat_scores", "judge_sd", "scene_integration") == [[1, 3, 5], 2, 3]
    assert len({call.body["generationConfig"]["seed"] for call in server.requests}) == 3


def test_a_repeat_that_finds_nothing_to_rate_is_left_out(judge, server):
    answers = iter(["N/A", "3"])
    server.answers = lambda call: {"speech_1": next(answers)} if "speech_1" in call.asked else None
    response = judge("source_correctness", options={"repeats": 2})
    assert [response.score, *columns(response, "repeat_scores", "judge_sd")] == [3, [None, 3], None]


def test_a_failed_repeat_fails_the_row(judge, server):
    server.faults, server.fault = [None], "empty"
    response = judge("anatomical_consistency", options={"repeats": 2})
    assert (response.code, response.usage.calls) == ("judge_failed", 4)


def test_the_face_steps_floor_is_an_option(gemini, server):
    server.answers = lambda call: dict(zip(call.asked, ["4", "YES"], strict=True))
    response = gemini("stable_speaking_frontal_face", options={"min_face_score": 5})
    assert (response.output["keep"], response.output["score"]) == (False, 4)
