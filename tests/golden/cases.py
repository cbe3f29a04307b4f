"""Tool -> task -> name -> Case. A recorded golden fixes its cases: change them with the version."""

from tests.golden import judge_cases
from tests.golden.samples import (
    CLIP_ALONE,
    COFFEE,
    DEGRADED,
    INAUDIBLE,
    LAUNCH,
    MARKED_CLIP,
    MARKED_PICTURE,
    REFERENCES,
    REPLAYED,
    SILENT,
    TWO_VOICES,
    WRONG_SUBJECT,
    Case,
)
from tests.tools.lips.golden_cases import CASES as LIPS

LITE_ENTITY = {
    "frames": 2,
    "models": {
        "detector": "facebook/detr-resnet-50",
        "embedder": "facebook/dinov2-small",
        "face_detector": None,
        "face_embedder": None,
        "head_embedder": None,
    },
}
FACES = {"face_detector": "opencv/face_detection_yunet", "face_embedder": "davisking/dlib-models"}
LITE_FACES = LITE_ENTITY | {"models": LITE_ENTITY["models"] | FACES}
GE2E = {"models": {"encoder": "ge2e"}}
PAVEMENT = REFERENCES / "pavement.jpg"
MARKED = COFFEE | {
    "video_path": MARKED_CLIP,
    "reference_image_paths": [MARKED_PICTURE, REFERENCES / "launch_pad.jpg", PAVEMENT],
    "intended": ["stillness"],
}
UNDECLARED = {
    "video_path": LAUNCH["video_path"],
    "prompt": "The cup in @Image1 stands on the pavement of @Image2.",
    "reference_image_paths": [REFERENCES / "cup.jpg", PAVEMENT],
}
STRANGER = LAUNCH | {
    "reference_image_paths": [REFERENCES / "photographer.jpg", REFERENCES / "launch_pad.jpg"]
}
TWO_LINES = 'She says, "The weather is clear." Then she says, "The boat is ready to sail tonight."'


def _stable_face(keep):
    return {"stable_speaking_frontal_face": {"keep": keep}}


def _asked_words(*stretches):
    return {"timed_lines": {"by_speaker": {"@Image1": list(stretches)}}}


def _error_rate_cases(source):
    def heard(transcript, line):
        return Case(LAUNCH | {"spoken_lines": [line]}, inputs={source: {"transcript": transcript}})

    return {
        "english": heard("It's 22 degrees in the harbor.", "It is twenty-two in our harbour."),
        "chinese": heard("今天天氣 很號, OK", "今天天气很好。"),
        "no_sound_track": Case(SILENT),
        "no_line": Case(CLIP_ALONE),
    }


RATINGS = {"CE": 4.6, "CU": 5.4, "PC": 1.9, "PQ": 7}
SILENCE = {"start": 2, "end": 5, "what": "the sound is silent", "cost": 0.36}
RATED = RATINGS | {"heard": {"seconds": 5, "ratings": RATINGS, "shortfalls": [SILENCE]}}
AXIS = {"reused": Case(CLIP_ALONE, inputs={"audio_quality": RATED}), "no_sound_track": Case(SILENT)}
WINDOWS = [
    {"outcome": "scored", "lse_c": 6, "lse_d": 8, "offset_frames": 1},
    {"outcome": "scored", "lse_c": 3, "lse_d": 11, "offset_frames": -5},
    {"outcome": "too_short"},
]
SYNCED = {"speech_lip_synchronization": {"windows": WINDOWS, "speech_share_scored": 0.8}}
LSE = {"reused": Case(CLIP_ALONE, inputs=SYNCED), "no_sound_track": Case(SILENT)}
DINO_ALONE = {"models": LITE_ENTITY["models"] | {"detector": None}}

CASES = {
    "audiobox": {
        "audio_quality": {
            "faithful": Case(LAUNCH),
            "degraded": Case(DEGRADED),
            "no_sound_track": Case(SILENT),
            "inaudible": Case(INAUDIBLE),
            "no_sound_wanted": Case(CLIP_ALONE | {"has_sound": False}),
        },
        "content_enjoyment": AXIS | {"by_itself": Case(LAUNCH)},
        "content_usefulness": AXIS,
        "production_complexity": AXIS,
    },
    "brisque": {
        "visual_quality": {"faithful": Case(LAUNCH), "degraded": Case(DEGRADED)},
        "clip_health": {
            "degraded": Case(DEGRADED),
            "no_sound_track": Case(SILENT),
            "inaudible": Case(INAUDIBLE),
            "no_sound_wanted": Case({"video_path": SILENT["video_path"], "has_sound": False}),
        },
    },
    "dover": {"visual_quality": {"faithful": Case(LAUNCH)}},
    "entity": {
        "entity_fidelity": {
            "three_roles_and_a_penalty": Case(
                MARKED, {"frames": 3}, {"paste_artifact": {"paste_penalty": 0.9}}
            ),
            "inferred_roles": Case(UNDECLARED, {"frames": 2}),
            "no_reference": Case(CLIP_ALONE),
            "people_without_faces": Case(LAUNCH | {"reference_json_path": "", "prompt": ""}),
            "lite": Case(MARKED, LITE_FACES),
            "lite_without_faces": Case(STRANGER, LITE_ENTITY),
            "lite_pasted_copy": Case(LAUNCH, LITE_ENTITY),
        },
        "face_identity": {"marked": Case(MARKED, LITE_FACES)},
        "subject_consistency": {"faithful": Case(COFFEE, DINO_ALONE)},
    },
    "judge": judge_cases.REMOTE,
    "lips": LIPS,
    "local_judge": judge_cases.LOCAL,
    "speaker": {
        "voice_timbre_similarity": {
            "same_voice": Case(LAUNCH),
            "other_voice": Case(WRONG_SUBJECT),
            "lite_same_voice": Case(LAUNCH, GE2E),
            "lite_other_voice": Case(WRONG_SUBJECT, GE2E),
            "replayed": Case(REPLAYED),
            "lite_one_voice_of_two": Case(TWO_VOICES, GE2E),
            "lite_replayed": Case(REPLAYED, GE2E),
            "lite_asked_words": Case(LAUNCH, GE2E, _asked_words([1.0, 2.2])),
            "lite_no_asked_words": Case(LAUNCH, GE2E, _asked_words()),
            "lite_given_sound": Case(REPLAYED | {"sound_given": True}, GE2E),
            "inaudible": Case(INAUDIBLE),
            "too_little_speech": Case(LAUNCH, {"min_speech_sec": 60}),
            "no_reference": Case(CLIP_ALONE),
            "no_sound_track": Case(SILENT),
        }
    },
    "syncnet": {
        "speech_lip_synchronization": {
            "kept": Case(LAUNCH, {"detect_every": 10}, _stable_face(keep=True)),
            "rejected": Case(LAUNCH, inputs=_stable_face(keep=False)),
            "inaudible": Case(INAUDIBLE),
            "no_sound_track": Case(SILENT),
        },
        "lse_c": LSE,
        "lse_d": LSE,
    },
    "whisper": {
        "speech_content_accuracy": {
            "exact": Case(LAUNCH),
            "stated_line": Case(LAUNCH | {"spoken_lines": ["*sighs* The weather is sooo clear."]}),
            "one_line_of_two_differs": Case(LAUNCH | {"prompt": TWO_LINES}),
            "no_sound_track": Case(SILENT),
            "no_line": Case(CLIP_ALONE),
        },
        "word_error_rate": {
            **_error_rate_cases("speech_content_accuracy"),
            "by_itself": Case(LAUNCH | {"prompt": TWO_LINES}),
        },
        "character_error_rate": _error_rate_cases("word_error_rate"),
        "timed_lines": {
            "faithful": Case(LAUNCH),
            "no_sound_track": Case(SILENT),
            "no_line": Case(CLIP_ALONE),
        },
        "new_words": {
            "has_a_line": Case(LAUNCH),
            "own_words": Case(LAUNCH | {"prompt": ""}),
            "replayed": Case(REPLAYED | {"prompt": ""}),
        },
    },
}

USUAL = {"faithful": Case(LAUNCH), "degraded": Case(DEGRADED), "no_sound_track": Case(SILENT)}


def cases_of(tool, task):
    """A task that is not listed gets the usual cases."""
    return CASES.get(tool, {}).get(task, USUAL)
