"""The cases of the two judges: task -> name -> Case."""

from tests.golden.samples import CLIP_ALONE, COFFEE, LAUNCH, MEDIA, SILENT, SUBTITLES, Case
from tests.runner.protocols.vgif.entries import entry

UNHEARD_BEEP = {"sound": "a beep", "visible_cause": "a timer", "reason": "", "answer": "OMITTED"}
FEW_FRAMES = {"fps": 0.5}


def _scripted(sample, *replies, inputs=None, **options):
    return Case(sample, FEW_FRAMES | options, inputs or {}, list(replies))


def _each(ids, answers):
    return dict(zip(ids.split(), answers.split(), strict=True))


def _numbered(prefix, answers):
    return {f"{prefix}{n}": answer for n, answer in enumerate(answers.split(), 1)}


def _doubted(answer):
    return {"answer": answer, "doubtful": True}


def _sound(name, fit, timing):
    fit, timing = ({"reason": "Heard.", "answer": a, "doubtful": False} for a in (fit, timing))
    return {"sound": name, "visible_cause": "a timer", "fit": fit, "timing": timing}


def _node(number, presupposes=(), caused_by=(), needs="all"):
    return {
        "node_id": f"n{number}",
        "type": "causal" if caused_by else "entity",
        "label": f"thing {number}",
        "question": f"Is there thing {number}?",
        "presupposes": presupposes,
        "caused_by": caused_by,
        "needs": needs,
    }


def _vgif(*dependencies, **fields):
    made = entry(dependencies=dependencies)
    asked = {"questions": made["original_qa_pairs"], "autorubric": made["autorubric"]}
    return CLIP_ALONE | asked | {"prompt": made["prompt"]} | fields


CHECKLIST = {
    "visual": [
        {"question": "Does someone move in from the left?", "category": "Important Action"},
        {"question": "Does @Image1 wear an orange suit?", "category": "Wearing Requirement"},
        {"question": "Is there a woman?", "category": "Basic Requirement"},
        {"question": "Is there a launch pad?", "category": "Other Detail"},
    ],
    "audio": ["Does a timer beep?", "Is there no music?"],
    "speech": [
        {"speaker": "@Image1", "text": "The weather is clear", "language": "en"},
        {"speaker": "", "text": "the rocket is ready", "language": "unknown"},
    ],
    "temporal": [
        {"question": "Is the clip cut into two shots?", "kind": "cuts"},
        {"question": "Is there a shot of the launch pad?", "kind": "shot"},
        {"question": "Does @Image1 appear before the rocket flies?", "kind": "order"},
    ],
}
LISTED, NOTHING_LISTED = {"checklist": CHECKLIST}, {"checklist": {}}
UNTIDY = CHECKLIST | {
    "visual": CHECKLIST["visual"][:2] * 2,
    "audio": ["Does a timer beep?", "Does she speak?"],
}
WITH_A_VIDEO = LAUNCH | {
    "reference_video_path": MEDIA / "faithful/demo_board1_002.mp4",
    "chinese_prompt": "宇航员走向发射台。",
}
DIALOGUE = LAUNCH | {"prompt": '@Image1 says, "It is clear." A voice replies, "We are ready."'}
TAGGED = LAUNCH | {"prompt": '@Image1 waves, then says <S>It is clear.<E> A sign: "Go!"'}
STATED = DIALOGUE | {"spoken_lines": [{"speaker": "the pilot", "text": "We are go."}]}
LONG_VIDEO = CLIP_ALONE | {
    "duration": 4.0,
    "subtitle_path": SUBTITLES,
    "prompt": "What colour is the suit? Answer in one word.",
}
CONTEST = LONG_VIDEO | {"persona": "A tailor.", "reference": "It is blue.", "response": "Orange."}
GRAPH = ("None", "None", "q1 AND q2", "q1 OR q2", "q3")
NODES = [_node(1), _node(2), _node(3, ["n1", "n2"], needs="any"), _node(4, ["n1"], ["n3"])]

AXES = "biological_consistency rigid_body_stability physical_plausibility scene_integration"
BINDINGS = "I2 I3 B1 B3 AC1 AC2"
DETAILS = "H0 H1 H2 H3 O0 O1 O2 O3 BG0 BG1 BG2 BG3"
RATINGS = _each("cinematography purity motion_smoothness physics_adherence", "4 2 5 3")

REMOTE = {
    "anatomical_consistency": {
        "default_frame_rate": Case(LAUNCH, replies=[_each(AXES, "5 4 2 4")]),
        "rejudged": _scripted(
            LAUNCH,
            _each(AXES, "5 4 2 4") | {"scene_integration": _doubted("3")},
            {"scene_integration": "1"},
            rejudge=True,
        ),
        "repeated": _scripted(LAUNCH, _each(AXES, "5 4 2 4"), _each(AXES, "3 3 1 4"), repeats=2),
    },
    "audio_task_following": {
        "floored": _scripted(LAUNCH, _numbered("audio_", "5 2"), inputs=LISTED),
        "no_sound_track": _scripted(SILENT, {"audio_2": "4"}, inputs=LISTED),
        "nothing_listed": _scripted(LAUNCH, inputs=NOTHING_LISTED),
        "deaf_judge": _scripted(LAUNCH, inputs=LISTED, hears=False),
    },
    "autobench": {
        "win_then_swapped_loss": _scripted(
            CONTEST | {"swap": True}, {"accuracy": "tie", "overall": "B"}, {"overall": "B"}
        ),
        "tie": _scripted(CONTEST, {"overall": "tie"}),
        "tie_with_a_rejected_answer": _scripted(CONTEST | {"mode": "rejected"}, {"overall": "tie"}),
    },
    "autobench_answer": {
        "with_subtitles": _scripted(LONG_VIDEO, " Orange.\n"),
        "whole_video": _scripted(LONG_VIDEO | {"whole_video": True, "max_frames": 2}, "Red."),
    },
    "checklist": {
        "tidied": _scripted(LAUNCH | {"has_speech": True, "has_music": False}, UNTIDY),
        "no_prompt": _scripted({}),
        "tagged_line": _scripted(TAGGED, CHECKLIST),
    },
    "detail_binding": {
        "mixed": _scripted(WITH_A_VIDEO, _each(BINDINGS, "YES PARTIAL NO N/A YES OMITTED")),
        "nothing_bound": _scripted(LAUNCH, dict.fromkeys(BINDINGS.split(), "N/A")),
        "no_reference": _scripted(CLIP_ALONE),
    },
    "detail_preservation": {
        "object_fails": _scripted(
            COFFEE, _each(DETAILS, "PRESENT YES YES SKIP PRESENT YES YES NO PRESENT YES YES N/A")
        ),
        "two_weak_sections": _scripted(
            COFFEE, _each(DETAILS, "PRESENT YES NO YES PRESENT YES YES YES PRESENT YES NO YES")
        ),
        "person_gone": _scripted(LAUNCH, {"H0": "GONE", "BG2": "PARTIAL"}),
        "no_reference": _scripted(CLIP_ALONE),
    },
    "live_check": {"seen": _scripted(CLIP_ALONE, {"colours": ["red"], "words": "Hello."})},
    "paste_artifact": {
        "moderate": _scripted(LAUNCH, {"P1": "NO", "P3": "PARTIAL", "overall": "3"}),
        "no_reference": _scripted(CLIP_ALONE),
    },
    "source_correctness": {
        "named_speaker": _scripted(LAUNCH, {"speech_1": "3"}),
        "two_lines": _scripted(DIALOGUE, _numbered("speech_", "5 1")),
        "tagged_line": _scripted(TAGGED, {"speech_1": "5"}),
        "stated_line": _scripted(STATED, {"speech_1": "1"}),
        "off_screen": _scripted(LAUNCH, {"speech_1": "N/A"}),
        "line_left_out": _scripted(
            DIALOGUE, _numbered("speech_", "5 N/A"), {"why_speech_2": "OMITTED"}
        ),
        "no_sound_track": _scripted(SILENT),
        "no_line": _scripted(CLIP_ALONE),
    },
    "speech_content_accuracy": {
        "floored": _scripted(LAUNCH, _numbered("line_", "5 4"), inputs=LISTED),
        "stated_line": _scripted(STATED, {"line_1": "3"}, inputs=LISTED),
        "no_sound_track": _scripted(SILENT, inputs=LISTED),
        "no_line": _scripted(CLIP_ALONE),
    },
    "stable_speaking_frontal_face": {
        "kept": _scripted(LAUNCH, {"usable": "4", "stable": "YES"}),
        "stated_line": _scripted(STATED, {"usable": "4", "stable": "YES"}),
        "under_the_floor": _scripted(LAUNCH, {"usable": "3", "stable": "YES"}),
        "unsteady": _scripted(LAUNCH, {"usable": "5", "stable": "NO"}),
        "no_sound_track": _scripted(SILENT),
    },
    "temporal_order_following": {
        "floored": _scripted(LAUNCH, _numbered("temporal_", "5 2 OMITTED"), inputs=LISTED),
        "nothing_listed": _scripted(LAUNCH, inputs=NOTHING_LISTED),
    },
    "vgif": {
        "all_at_once": _scripted(_vgif(*GRAPH), {"q2": "No"}, RATINGS),
        "in_rounds": _scripted(
            _vgif(*GRAPH, question_mode="dependency-rounds"), {}, {"q4": "No"}, {}, RATINGS
        ),
    },
    "vgif_compile": {"four_nodes": _scripted({"prompt": "A cat tips a cup."}, {"nodes": NODES})},
    "visual_event_sound_alignment": {
        "rounded_up": _scripted(
            LAUNCH, {"sounds": [_sound("a beep", "5", "3"), _sound("wind", "3", "N/A")]}
        ),
        "nothing_heard": _scripted(LAUNCH, {"sounds": []}),
        "sound_left_out": _scripted(LAUNCH, None, {"asked": [UNHEARD_BEEP]}),
        "no_sound_track": _scripted(SILENT),
    },
    "visual_task_following": {
        "weighted": _scripted(LAUNCH, _numbered("visual_", "4 2 5 1"), inputs=LISTED),
        "own_checklist": _scripted(LAUNCH, UNTIDY, _numbered("visual_", "5 2")),
        "nothing_listed": _scripted(LAUNCH, inputs=NOTHING_LISTED),
    },
}

# By default the local judge sees a clip as one picture, which is the least that it can be shown.
ONE_IMAGE = {"max_images": 1}
ONE_REFERENCE = CLIP_ALONE | {
    "prompt": "@Image1 wears an orange flight suit.",
    "reference_image_paths": LAUNCH["reference_image_paths"][:1],
}
HEARD = (
    "audio_task_following",
    "source_correctness",
    "speech_content_accuracy",
    "stable_speaking_frontal_face",
    "visual_event_sound_alignment",
)
NO_REFERENCE = {"no_reference": Case(CLIP_ALONE)}
LOCAL = {task: {"cannot_hear": Case(LAUNCH)} for task in HEARD} | {
    "anatomical_consistency": {"faithful": Case(CLIP_ALONE)},
    "autobench": {"right_answer": Case(CONTEST, ONE_IMAGE)},
    "autobench_answer": {"one_word": Case(LONG_VIDEO, ONE_IMAGE)},
    "checklist": {"launch": Case(LAUNCH), "coffee": Case(COFFEE), "tagged_line": Case(TAGGED)},
    "detail_binding": {"faithful": Case(ONE_REFERENCE)} | NO_REFERENCE,
    "detail_preservation": {"faithful": Case(ONE_REFERENCE)} | NO_REFERENCE,
    "paste_artifact": {"faithful": Case(ONE_REFERENCE)} | NO_REFERENCE,
    "temporal_order_following": {
        "two_events": Case(CLIP_ALONE | {"prompt": "A woman appears, then she smiles."}),
        "no_order": Case(ONE_REFERENCE),
    },
    "vgif": {"two_questions": Case(_vgif("None", "q1"))},
    "vgif_compile": {"no_prompt": Case({})},  # the runner never asks a local judge for an entry
    "visual_task_following": {
        "faithful": Case(CLIP_ALONE | {"prompt": "She wears an orange flight suit."})
    },
}
