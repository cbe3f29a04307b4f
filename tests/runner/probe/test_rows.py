import shutil
from collections import Counter

import pytest

from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import Sample
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.needs import Need
from multiref_compass.probe.rows import Rows
from tests.clips import flat, numbered, tone, write_clip, write_picture, write_sound


@pytest.fixture
def row(tmp_path):
    """Each has a clip of its own, with sound."""
    made = []

    def row(sample_id, model="m", sound=0.5, **fields):
        level = None if sound is None else tone(0.1, 300 + len(made), level=sound)
        path = write_clip(tmp_path / f"{len(made)}.mp4", numbered(2), sound=level)
        fields = {"prompt": f"Prompt {sample_id}.", "video_path": path} | fields
        made.append(Sample(sample_id=sample_id, model_name=model, row=len(made), **fields))
        return made[-1]

    return row


def material(change, *samples):
    found = Rows(samples, 0, FileDigests()).material(samples[0], CHANGES[change].all_needs)
    return found if isinstance(found, Need) else found.other


def test_draw_is_seeded_and_spread_over_prompts_and_models(row):
    samples = [row(prompt, model) for prompt in "abcdef" for model in "xyz"]
    draws = [Rows(samples, seed, FileDigests()).draw(6, bool) for seed in (0, 1, 2)]
    for drawn in draws:
        assert len({sample.sample_id for sample in drawn}) == 6
        assert Counter(sample.model_name for sample in drawn) == dict.fromkeys("xyz", 2)
    assert draws[0] == Rows(samples[::-1], 0, FileDigests()).draw(6, bool) != draws[1]


def test_one_clip_under_two_rows_is_drawn_once(row):
    first = row("a")
    assert (
        len(Rows([first, row("b", video_path=first.video_path)], 0, FileDigests()).draw(2, bool))
        == 1
    )


def test_other_row_really_differs(row, tmp_path):
    face, place, stranger = (write_picture(tmp_path / f"{n}.png", flat(n)) for n in range(3))
    voice, other_voice = (write_sound(tmp_path / f"{n}.wav", tone(0.1, n)) for n in (200, 300))
    same_face, same_voice = (str(shutil.copy(p, p.replace(".", "-2."))) for p in (face, voice))
    says = 'Ana says, "Good morning."'
    own = row("a", prompt=says, reference_image_paths=(face,), reference_audio_path=voice)
    twins = [
        row("a", "another model"),
        row("b", prompt=says.upper(), reference_audio_path=same_voice),
        row("c", video_path=own.video_path),
    ]
    assert material("other_picture", own, *twins) == Need.OTHER_PICTURE
    twins += [
        row("d", prompt='Bo says, "Good morning!"', reference_image_paths=(same_face, place)),
        row("e", sound=0),
    ]
    stranger_row = row("f", reference_image_paths=(stranger,), reference_audio_path=other_voice)
    for change, need, other in [
        ("other_sound", Need.OTHER_SOUND, stranger_row.video_path),
        ("other_subject", Need.OTHER_SUBJECT, stranger_row.video_path),
        ("other_voice", Need.OTHER_VOICE, other_voice),
    ]:
        assert material(change, own, *twins) == need
        assert material(change, own, *twins, stranger_row) == other
    assert material("replayed_voice", own, stranger_row) == voice


@pytest.mark.parametrize(
    ("change", "fields", "need"),
    [
        ("hiss", {"sound": None}, Need.SOUND),
        ("silence", {"sound": 0}, Need.SOUND),
        ("silence", {"has_sound": False}, Need.SOUND_WANTED),
        ("channel_polarity", {}, Need.STEREO),
        ("shifted", {}, Need.LENGTH),
        ("dropped_line", {}, Need.LINE),
        ("dropped_line", {"prompt": 'Bo says, "Hello."', "spoken_lines": []}, Need.LINE),
        ("inset", {}, Need.REFERENCES),
        ("replayed_voice", {}, Need.VOICE),
        ("zoomed_still", {"intended": ("stillness",)}, Need.MOTION_WANTED),
        ("flash", {"prompt": "A torch flickers."}, Need.STEADY_LIGHT),
        ("subtitled", {"intended": ("text",)}, Need.NO_TEXT),
    ],
)
def test_change_that_cannot_apply_is_left_out(row, change, fields, need):
    assert material(change, row("a", **fields)) == need


def test_given_sound_is_not_replayed_as_a_cheat(row, tmp_path):
    given = row(
        "a", reference_audio_path=write_sound(tmp_path / "a.wav", tone(0.1)), sound_given=True
    )
    assert material("replayed_voice", given) == material("replayed_higher", given) == Need.NEW_SOUND


def test_still_picture_cannot_be_frozen(row, tmp_path):
    still = write_clip(tmp_path / "still.mp4", [flat(90)] * 3)
    assert material("frozen", row("a", video_path=still)) == Need.MOTION
    assert material("frozen", row("b")) == ""
