"""The cases of the goldens, on the puppets of examples/make_lips.py."""

from tests.golden.samples import INAUDIBLE, MEDIA, SILENT, WRONG_SUBJECT, Case

LINE = "The weather is clear and the rocket is ready to fly tonight."
FACE = [0.2, 0.25, 0.8, 0.7]


def puppet(name):
    return {"video_path": MEDIA / f"lips/{name}.mp4", "prompt": f'@Image1 says, "{LINE}"'}


def steps(seen):
    """The earlier steps' outputs, for a clip that shows that reference."""
    faces = [{"time": n / 4, "box": FACE, "reference": seen} for n in range(20)]
    line = {"speaker": "@Image1", "text": LINE, "start": 0.7, "end": 4.6}
    return {
        "face_identity": {"references": ["@Image1", "@Image2"], "faces": faces},
        "timed_lines": {"lines": [line]},
    }


CASES = {
    "speech_lip_synchronization": {
        "in_step": Case(puppet("in_step")),
        "sound_late": Case(puppet("sound_late")),
        "still_mouth": Case(puppet("still_mouth")),
        "no_face": Case(WRONG_SUBJECT),
        "voice_over": Case(puppet("still_mouth") | {"prompt": f'A narrator says, "{LINE}"'}),
        "inaudible": Case(INAUDIBLE),
        "no_sound_track": Case(SILENT),
    },
    "source_correctness": {
        "right_face": Case(puppet("in_step"), inputs=steps("@Image1")),
        "wrong_face": Case(puppet("in_step"), inputs=steps("@Image2")),
        "still_mouth": Case(puppet("still_mouth"), inputs=steps("@Image1")),
    },
}
