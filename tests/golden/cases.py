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
GE2E = {"models": {"encoder": "ge2e"}}
PAVEMENT = REFERENCES / "pavement.jpg"
MARKED = COFFEE | {
    "video_path": MARKED_CLIP,
    "reference_image_paths": [MARKED_PICTURE, REFERENCES / "launch_pad.jpg", PAVEMENT],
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


CASES = {
    "audiobox": {
        "audio_quality": {
            "faithful": Case(LAUNCH),
            "degraded": Case(DEGRADED),
            "no_sound_track": Case(SILENT),
            "inaudible": Case(INAUDIBLE),
            "no_sound_wanted": Case(LAUNCH | {"has_sound": False}),
        }
    },
    "brisque": {"visual_quality": {"faithful": Case(LAUNCH), "degraded": Case(DEGRADED)}},
    "dover": {"visual_quality": {"faithful": Case(LAUNCH)}},
    "entity": {
        "entity_fidelity": {
            "three_roles_and_a_penalty": Case(
                MARKED, {"frames": 3}, {"paste_artifact": {"paste_penalty": 0.9}}
            ),
            "inferred_roles": Case(UNDECLARED, {"frames": 2}),
            "no_reference": Case(CLIP_ALONE),
            "no_usable_reference": Case(LAUNCH | {"reference_json_path": "", "prompt": ""}),
            "lite": Case(STRANGER, LITE_ENTITY),
            "lite_pasted_copy": Case(LAUNCH, LITE_ENTITY),
        }
    },
    "judge": judge_cases.REMOTE,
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
        }
    },
    "whisper": {
        "speech_content_accuracy": {
            "exact": Case(LAUNCH),
            "stated_line": Case(LAUNCH | {"spoken_lines": ["*sighs* The weather is sooo clear."]}),
            "one_line_of_two_differs": Case(LAUNCH | {"prompt": TWO_LINES}),
            "no_sound_track": Case(SILENT),
            "no_line": Case(CLIP_ALONE),
        }
    },
}
