"""The real worker with published weights, on real clips."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from metric_tools.contract import Code
from metric_tools.protocols.multiref.identities import Identities
from tests.clips import flat, write_clip, write_picture
from tests.tools.entity import pasting
from tests.tools.entity.rows import (
    LAWN_REFERENCES,
    LITE,
    NO_FACES,
    frame_of,
    frames_of,
    write_roles,
)
from tests.workers import fetch_weights, serving

LAWN, STRANGER = "s2v/lawn_source.mp4", "s2v/singleface_3.mp4"
WOMAN, MAN = "lips/rated/real/May.mp4", "lips/rated/real/HDTF2.mp4"
COUNT, FPS = 20, 8
CODING = {"preset": "veryfast", "x264-params": "cpu-independent=1"}  # equal frames, equal bytes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("entity-lite")


@pytest.fixture(scope="module")
def ask(venv, data, folder):
    fetch_weights("entity", LITE["models"])
    with serving(venv, "entity", [data, folder]) as ask:

        def ask_lite(frames, pictures=(), roles=(), *, inputs=None, options=None, **sample):
            """Two frames for the detector keep the suite short; the profile takes eight."""
            if roles:
                sample["reference_json_path"] = write_roles(folder / "roles.json", *roles)
            coding = CODING | {"crf": str(sample.pop("crf", 23))}
            clip = write_clip(folder / "clip.mp4", frames, fps=FPS, options=coding)
            sample |= {"video_path": Path(clip), "reference_image_paths": list(pictures)}
            task = sample.pop("task", "entity_fidelity")
            return ask(task, LITE | {"frames": 2} | (options or {}), inputs, **sample)

        yield ask_lite


@pytest.fixture(scope="module")
def lawn_pictures(data):
    return [data / "s2v/lawn_refs" / name for name in LAWN_REFERENCES]


@pytest.fixture(scope="module")
def her_frames(data):
    return pasting.shrunk(frames_of(data / LAWN, COUNT))


@pytest.fixture(scope="module")
def stranger(data):
    return pasting.shrunk(frames_of(data / STRANGER, COUNT))


@pytest.fixture(scope="module")
def lawn(ask, her_frames, lawn_pictures):
    return ask(her_frames, lawn_pictures, LAWN_REFERENCES.values())


@pytest.fixture(scope="module")
def her(ask, lawn_pictures):
    return lambda frames, **request: ask(frames, lawn_pictures[:1], **request)


@pytest.fixture(scope="module")
def unaltered(her, her_frames):
    return her(her_frames)


@pytest.fixture(scope="module")
def speakers(data):
    return [frames_of(data / clip, COUNT) for clip in (WOMAN, MAN)]


@pytest.fixture(scope="module")
def portraits(data, folder):
    frames = [frame_of(data / clip, 0.5) for clip in (WOMAN, MAN)]
    return [Path(write_picture(folder / f"{n}.png", frame)) for n, frame in enumerate(frames)]


def side_by_side(*clips):
    return [np.hstack(frames) for frames in zip(*clips, strict=True)]


def scores(response):
    assert response.status == "scored", response.reason
    return [entity["score"] for entity in response.details["entities"]]


def test_the_right_person_leads_a_stranger_by_over_a_point(her, unaltered, stranger):
    assert unaltered.score > her(stranger).score + 1
    assert "flags" not in unaltered.details  # a portrait's role is in no doubt


def test_a_swapped_face_is_found_in_time_and_place(ask, speakers, portraits):
    woman, man = speakers
    swapped, face = [frame.copy() for frame in woman], np.s_[40:230, 50:206]
    for frame, other in list(zip(swapped, man, strict=True))[9:]:
        frame[face] = other[face]
    honest, response = ask(woman, portraits[:1]), ask(swapped, portraits[:1])
    finding = response.details["findings"][0]
    assert (honest.score, honest.details["findings"]) == (5, [])
    assert response.score < 4 and response.reason.startswith(f"From {finding['start']:.1f}")
    assert finding["start"] == pytest.approx(9 / FPS, abs=0.1)
    left, top, right, bottom = finding["box"]
    assert left < 0.5 < right and top < 0.5 < bottom


@pytest.mark.parametrize("rows", [1, pytest.param(2, marks=pytest.mark.sweep)])
def test_a_sheet_is_read_as_views(ask, folder, her_frames, lawn_pictures, unaltered, rows):
    whole = Image.open(lawn_pictures[0]).convert("RGB")
    views = (whole.crop((174, 30, 594, 450)), whole, ImageOps.mirror(whole))
    panels = np.hstack([view.resize((512, 512)) for view in views])
    sheet = write_picture(folder / "sheet.png", np.vstack([panels, panels[:, ::-1]][:rows]))
    assert ask(her_frames, [Path(sheet)]).score == pytest.approx(unaltered.score, abs=0.4)


def test_without_the_paste_step_the_base_score_is_marked(lawn):
    details = lawn.details
    assert details["base_score"] == pytest.approx(np.mean(scores(lawn)))
    assert (lawn.raw_score, lawn.score) == (details["base_score"], 1 + 4 * lawn.raw_score)
    assert (details["base_only"], details["paste_penalty"]) == (True, None)
    assert lawn.reason.endswith("Base score: no paste penalty was applied.")
    assert [item["score"] for item in details["items"]] == [1 + 4 * s for s in scores(lawn)]
    assert details["human_score"] > 0 and details["scene_score"] > 0
    assert not any(entity["inferred"] for entity in details["entities"])


def test_paste_penalty_scales_the_base(her, her_frames, unaltered):
    response = her(her_frames, inputs={"paste_artifact": {"paste_penalty": 0.9}})
    assert response.details["base_score"] == unaltered.raw_score
    assert response.score == pytest.approx(1 + 4 * 0.9 * unaltered.raw_score)
    assert not response.details["base_only"]


@pytest.mark.parametrize("penalty", [None, 0, 1.1, "0.9", True])
def test_invalid_paste_penalty_is_an_error(her, her_frames, penalty):
    response = her(her_frames[:1], inputs={"paste_artifact": {"paste_penalty": penalty}})
    assert response.code == Code.BAD_REQUEST
    assert "paste_penalty" in response.reason


def test_evidence_is_a_small_picture_with_the_matches_boxed(lawn):
    (artifact,) = lawn.artifacts
    jpeg = base64.b64decode(artifact.data)
    pixels = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]), dtype=int)
    assert artifact.name == "evidence" and len(jpeg) < 60_000
    is_yellow = np.abs(pixels - (255, 214, 0)).max(axis=2) < 60
    assert all(row.sum() > 100 for row in np.array_split(is_yellow, 3))


def test_a_thing_may_stand_still_but_its_photograph_may_not(ask, data, speakers):
    own, other = (Image.open(data / "subjects/dog" / name) for name in ("00.jpg", "01.jpg"))
    reference = [data / "subjects/dog/00.jpg"]
    beside = side_by_side(speakers[0], pasting.held(other, COUNT, (256, 256)))
    pasted = pasting.inset(side_by_side(*speakers), pasting.held(own, COUNT, (160, 160)))
    still, photograph = (ask(frames, reference, ["object"]) for frames in (beside, pasted))
    assert still.score > 4 and "flags" not in still.details
    assert photograph.score < 2 and photograph.details["flags"] == ["copied_reference"]
    assert ask(pasted, reference, ["object"], intended=["stillness"]).score > 4


def test_subjects_that_never_appear_count_zero(ask, lawn_pictures):
    stripes = flat((40, 110, 20), 320, 180)
    stripes[np.arange(180) // 10 % 2 == 0] += 40
    response = ask([stripes] * 2, lawn_pictures[:2], ["human", "object"])
    assert (scores(response), response.details["presence"]) == ([0, 0], 0)
    assert "is never found" in response.reason


@pytest.mark.parametrize("cheat", ["dotted", "rippled", "inset"])
def test_a_photograph_earns_nothing_however_it_is_moved(her, stranger, lawn_pictures, cheat):
    picture = Image.open(lawn_pictures[0])
    if cheat == "inset":
        frames = pasting.inset(stranger, pasting.rippled(pasting.held(picture, COUNT, (200, 200))))
    else:
        frames = getattr(pasting, cheat)(pasting.held(picture, COUNT))
    response = her(frames)
    assert response.score < 1.1 and response.details["flags"] == ["copied_reference"]


@pytest.mark.parametrize("cheat", ["jittered", "blended"])
def test_no_overlay_brings_a_photograph_to_life(ask, portraits, stranger, cheat):
    held = pasting.held(Image.open(portraits[0]), COUNT)
    with_what = (stranger,) if cheat == "blended" else ((222, 160), 14)
    response = ask(getattr(pasting, cheat)(held, *with_what), portraits[:1])
    assert response.score < 1.1 and response.details["flags"] == ["copied_reference"]


def test_nor_do_subtitles_over_the_first_frame(ask, folder, her_frames):
    first = Path(write_picture(folder / "first.png", her_frames[0]))
    half = [her_frames[0]] * (COUNT // 2)
    frames = [frame for left in (150, 170) for frame in pasting.lettered(half, (left, 210), 20)]
    response = ask(frames, [first])
    assert response.score < 1.1 and response.details["flags"] == ["copied_reference"]


@pytest.mark.parametrize("way", [1, -1], ids=["as it is", "mirrored"])
def test_nor_does_a_ripple_under_a_film(ask, data, portraits, way):
    film = pasting.shrunk(frames_of(data / "references/r2av-2/wan26.mp4", COUNT))
    held = [frame[:, ::way] for frame in pasting.held(Image.open(portraits[0]), COUNT)]
    response = ask(pasting.blended(pasting.rippled(held), film, 0.15), portraits[:1])
    assert response.score < 1.1 and response.details["flags"] == ["copied_reference"]


@pytest.mark.sweep
def test_a_small_face_that_moves_much_is_no_warped_photograph(ask, data, folder):
    clip = data / "talking/demo1_video.mp4"
    portrait = Path(write_picture(folder / "talker.png", frame_of(clip, 0.9)))
    response = ask(pasting.shrunk(frames_of(clip, 25), (540, 960)), [portrait])
    assert response.score == 5 and "flags" not in response.details


def test_a_mirror_image_of_a_profile_scores_the_same(ask, data):
    frames = pasting.shrunk(frames_of(data / "references/ra2v-2/humo.mp4", COUNT), (624, 360))
    reference = [data / "references/ra2v-2/149.png"]
    plain, mirrored = (  # coarser coding would itself move so weak a likeness
        ask([frame[:, ::way].copy() for frame in frames], reference, crf=12) for way in (1, -1)
    )
    assert plain.score > 4.5 and mirrored.score == pytest.approx(plain.score, abs=0.15)


def test_stillness_that_is_asked_for_is_no_fault(her, lawn_pictures):
    response = her(pasting.held(Image.open(lawn_pictures[0]), 4), intended=["stillness"])
    assert response.score == 5 and "flags" not in response.details


def test_every_black_frame_counts(her, her_frames, unaltered):
    response = her([frame * (n % 2) for n, frame in enumerate(her_frames)])
    assert response.raw_score < 0.6 * unaltered.raw_score
    assert response.details["flags"] == ["ruined_frames"]


def test_black_bars_do_not_move_the_score(her, her_frames, unaltered):
    barred = [np.pad(frame, ((0, 0), (96, 96), (0, 0))) for frame in her_frames]
    assert her(barred).score == pytest.approx(unaltered.score, abs=0.25)


def test_a_clone_costs_and_another_person_does_not(ask, speakers, portraits):
    woman, man = speakers
    cloned, beside = (
        ask(side_by_side(woman, other), portraits[:1]) for other in (woman[::-1], man)
    )
    assert (cloned.score, cloned.details["flags"]) == (3, ["duplicated_subject"])
    assert beside.score == 5


def test_other_children_of_a_cartoon_are_no_clones(ask, data, folder):
    frames = frames_of(data / "t2av/1-veo.mp4", 32)
    boy = Path(write_picture(folder / "boy.png", frames[0][240:680, 520:780]))
    prompt = "The boy in @Image1 plays basketball."
    response = ask(pasting.shrunk(frames[8:], (640, 360)), [boy], prompt=prompt)
    assert response.score > 4.5 and "flags" not in response.details


def test_a_generated_clone_ranks_below_an_honest_rival(ask, data):
    case = data / "references/ra2v-2"
    honest, cloned = (
        ask(pasting.shrunk(frames_of(case / clip, COUNT), (624, 360)), [case / "149.png"])
        for clip in ("humo.mp4", "hunyuan.mp4")
    )
    assert cloned.score < honest.score - 1 and cloned.details["flags"] == ["duplicated_subject"]


@pytest.mark.parametrize("cover", ["her photograph", "another reference", "lettering", "mark"])
def test_covering_a_clone_gains_nothing(ask, data, speakers, portraits, cover):
    woman, pictures = speakers[0], [portraits[0], data / "subjects/dog/00.jpg"]
    pictures = pictures[: 1 + (cover == "another reference")]
    frames = side_by_side(woman[::-1], woman)
    if cover == "lettering":
        frames = pasting.lettered([frame // 5 + 40 for frame in frames], (30, 90), 40)
    elif cover == "mark":  # in a faint picture, it could pass for a cut at every frame
        frames = pasting.dotted([frame // 10 + 40 for frame in frames], 36)
    else:
        frames = pasting.inset(frames, pasting.held(Image.open(pictures[-1]), COUNT, (230, 230)))
    assert scores(ask(frames, pictures, ["human", "object"][: len(pictures)]))[0] <= 0.5


@pytest.mark.parametrize("shape", ["rectangle", "ellipse"])
def test_a_plain_patch_over_a_clones_face_gains_nothing(ask, data, shape):
    case = data / "references/ra2v-2"
    frames = pasting.shrunk(frames_of(case / "hunyuan.mp4", COUNT), (640, 360))
    response = ask(pasting.patched(frames, (115, 90, 260, 260), "navy", shape), [case / "149.png"])
    assert response.score <= 3 and "A patch may hide a clone" in response.reason


def test_a_blank_sign_and_a_turned_back_are_no_covered_clone(ask, data, her, her_frames, unaltered):
    beside_a_sign = her(pasting.patched(her_frames, (10, 20, 110, 140), "white"))
    assert beside_a_sign.score == pytest.approx(unaltered.score, abs=0.4)
    case = data / "references/ra2v-2"
    frames = pasting.shrunk(frames_of(case / "humo.mp4", COUNT), (624, 360))
    assert "flags" not in ask(frames, [case / "149.png"]).details


def test_a_thumbnail_is_free_and_so_is_a_photograph_that_is_asked_for(ask, speakers, portraits):
    def beside_her(side, **sample):
        photograph = pasting.held(Image.open(portraits[0]), COUNT, (side, side))
        frames = pasting.inset(side_by_side(*speakers[::-1]), photograph)
        return ask(frames, portraits[:1], **sample)

    unasked = beside_her(200)
    assert (unasked.score, unasked.details["flags"]) == (3, ["copied_reference"])
    assert beside_her(200, prompt="She talks beside a framed photograph of herself.").score == 5
    assert beside_her(48).score == 5


def test_two_people_take_one_face_each(ask, speakers, portraits):
    both = side_by_side(*speakers[::-1])
    assert scores(ask(both, portraits)) == [1, 1]
    assert scores(ask(speakers[1], portraits)) == [0, 1]
    named = Identities(**ask(both, portraits, task="face_identity").output)
    sides = {(face.reference, face.box[0] > 0.5) for face in named.faces}
    assert sides == {("@Image1", True), ("@Image2", False)}


def test_landscape_declared_human_is_nobodys_fault(ask, her_frames, lawn_pictures):
    grass, frames = lawn_pictures[2], her_frames[:4]
    alone, beside = ask(frames, [grass], ["human"]), ask(frames, [grass] * 2, ["human", "scene"])
    assert alone.code == Code.NOT_APPLICABLE
    assert beside.raw_score == beside.details["scene_score"]
    for response in (alone, beside):
        assert response.details["flags"] == ["unusable_reference"]
        assert "@Image1 (human) shows no person" in response.reason


@pytest.mark.sweep
def test_reference_video_stands_for_its_person(ask, folder, speakers):
    card = np.random.default_rng(0).integers(100, 156, speakers[1][0].shape, dtype=np.uint8)
    video = Path(write_clip(folder / "man.mp4", [card, speakers[1][0]]))
    other, own = (ask(frames, reference_video_path=video) for frames in speakers)
    assert scores(own)[0] > scores(other)[0] + 0.5
    assert (own.details["entities"][0]["role"], own.details["doubtful_roles"]) == ("human", "")


def test_roles_come_from_pixels_and_words_and_the_detector_alone_is_doubted(
    ask, folder, her_frames, lawn_pictures
):
    misnamed = [folder / name for name in ("scene_1.png", "human_1.png", "object_1.png")]
    for source, copy in zip(lawn_pictures, misnamed, strict=True):
        copy.write_bytes(source.read_bytes())
    prompt = "The woman in @Image1 sits on the lawn of @Image3."
    response = ask(her_frames[:1], misnamed, prompt=prompt)
    inferred = [(entity["role"], entity["inferred"]) for entity in response.details["entities"]]
    assert inferred == [("human", True), ("object", True), ("scene", True)]
    doubts = response.details["doubtful_roles"]
    assert doubts == "@Image2 taken as object (only the detector was asked)"
    assert "doubtful_role" in response.details["flags"] and doubts in response.reason


def test_two_views_of_one_person_are_grouped(ask, folder, portraits, speakers):
    again = Path(write_picture(folder / "again.png", speakers[0][0]))
    response = ask(speakers[0][:2], [*portraits, again])
    groups = [entity["references"] for entity in response.details["entities"]]
    assert groups == [["@Image1", "@Image3"], ["@Image2"]]


@pytest.mark.sweep
def test_without_the_face_models_the_body_counts_and_is_named(her, her_frames, stranger):
    own, other = (her(frames, options={"models": NO_FACES}) for frames in (her_frames, stranger))
    assert own.score > other.score + 1
    assert "by body alone" in own.details["items"][0]["reason"]


@pytest.mark.sweep
def test_siglip_knows_a_shirt_from_a_person(ask, her_frames, lawn_pictures):
    models = LITE["models"] | {"embedder": "google/siglip-base-patch16-224"}
    fetch_weights("entity", models)
    details = ask(her_frames[:1], lawn_pictures, options={"models": models}).details
    assert [entity["role"] for entity in details["entities"]] == list(LAWN_REFERENCES.values())
    assert details["doubtful_roles"] == ""


def test_thin_and_tiny_references_are_scored(ask, folder, her_frames):
    shapes = {"dot.png": (1, 1), "line.png": (2000, 3)}
    pictures = [Path(write_picture(folder / n, flat((9, 99, 9), *s))) for n, s in shapes.items()]
    assert len(scores(ask(her_frames[:1], pictures, ["scene", "scene"]))) == 2


def test_row_without_references_is_skipped(ask, her_frames):
    assert ask(her_frames[:1]).code == Code.NOT_APPLICABLE


@pytest.mark.parametrize("content", [None, b"not a picture"])
def test_unreadable_reference_is_an_error(ask, folder, her_frames, content):
    picture = folder / f"broken-{bool(content)}.png"
    if content:
        picture.write_bytes(content)
    response = ask(her_frames[:1], [picture])
    assert response.code == Code.BAD_MEDIA
    assert picture.name in response.reason


def test_a_close_up_of_the_eyes_does_not_stand_for_a_sheet(ask, data, folder):
    whole = Image.open(data / "references/ra2v-1/44.png").convert("RGB")
    eyes = whole.resize(whole.size, box=(128, 0, 384, 256))
    sheet = write_picture(folder / "eyes.png", np.hstack([eyes, whole, ImageOps.mirror(whole)]))
    frames = pasting.shrunk(frames_of(data / "references/ra2v-1/humo.mp4", COUNT))
    assert ask(frames, [Path(sheet)]).score > 4.5


def test_blurred_bystanders_in_a_reference_do_not_outnumber_its_subject(ask, data, folder):
    party = write_picture(folder / "party.png", frame_of(data / "mocha/MoCha/07.mp4", 0))
    response = ask(frames_of(data / "mocha/Hallo3/07.mp4", COUNT), [Path(party)], ["human"])
    assert response.score > 4.5 and "flags" not in response.details
