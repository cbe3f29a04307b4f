"""The real worker with published weights, on real clips."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from metric_tools.contract import Code
from tests.clips import flat, write_clip, write_picture
from tests.tools.entity import pasting
from tests.tools.entity.rows import LAWN_REFERENCES, LITE, frame_of, write_roles
from tests.workers import fetch_weights, serving

WOMAN, MAN = "talking/demo1_video.mp4", "talking/demo2_video.mp4"
LAWN, LANDSCAPE = "s2v/lawn_source.mp4", "ugc/17734.mp4"
GLASS, BOTTLE = "vgif/clips/physics/kling-v3.mp4", "vgif/clips/product/seedance-2-0.mp4"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("entity-lite")


@pytest.fixture(scope="module")
def ask(venv, data, folder):
    fetch_weights("entity", LITE["models"])
    with serving(venv, "entity", [data, folder]) as ask:

        def ask_lite(clip, pictures=(), roles=(), *, inputs=None, options=None, **sample):
            """Two frames keep the suite short; the benchmark takes the profile's eight."""
            if roles:
                sample["reference_json_path"] = write_roles(folder / "roles.json", *roles)
            sample |= {"video_path": data / clip, "reference_image_paths": list(pictures)}
            return ask("entity_fidelity", LITE | {"frames": 2} | (options or {}), inputs, **sample)

        yield ask_lite


@pytest.fixture(scope="module")
def lawn_pictures(data):
    return [data / "s2v/lawn_refs" / name for name in LAWN_REFERENCES]


@pytest.fixture(scope="module")
def lawn(ask, lawn_pictures):
    return ask(LAWN, lawn_pictures, LAWN_REFERENCES.values())


@pytest.fixture(scope="module")
def portraits(data, folder):
    """Each speaker, from the middle of their clip."""
    frames = [frame_of(data / clip, 0.5)[150::3, ::3] for clip in (WOMAN, MAN)]
    return [Path(write_picture(folder / f"{n}.png", frame)) for n, frame in enumerate(frames)]


@pytest.fixture(scope="module")
def speakers(data):
    return [frame_of(data / clip, 0)[::3, ::3] for clip in (WOMAN, MAN)]


@pytest.fixture(scope="module")
def speakers_later(data):
    """A clip of one repeated frame would be an unmoving copy of the portraits."""
    return [frame_of(data / clip, 0.8)[::3, ::3] for clip in (WOMAN, MAN)]


@pytest.fixture(scope="module")
def her(ask, folder, lawn_pictures):
    def her(frames, **request):
        clip = write_clip(folder / "her.mp4", frames)
        return ask(clip, lawn_pictures[:1], ["human"], **request)

    return her


@pytest.fixture(scope="module")
def her_frames(data):
    return [frame_of(data / LAWN, share)[::2, ::2].copy() for share in (0, 0.9)]


@pytest.fixture(scope="module")
def unaltered(her, her_frames):
    return her(her_frames)


def scores(response):
    assert response.status == "scored", response.reason
    return [entity["score"] for entity in response.details["entities"]]


@pytest.mark.parametrize("other", ["s2v/faceobj_14.mp4", "s2v/singleface_3.mp4"])
def test_references_score_highest_on_their_own_clip(ask, lawn, lawn_pictures, other):
    assert lawn.raw_score > ask(other, lawn_pictures, LAWN_REFERENCES.values()).raw_score + 0.1


def test_without_the_paste_step_the_base_score_is_marked(lawn):
    details = lawn.details
    assert details["base_score"] == pytest.approx(np.mean(scores(lawn)))
    assert (lawn.raw_score, lawn.score) == (details["base_score"], 1 + 4 * lawn.raw_score)
    assert (details["base_only"], details["paste_penalty"]) == (True, None)
    assert lawn.reason == "Base score: no paste penalty was applied."
    assert [item["score"] for item in details["items"]] == [1 + 4 * s for s in scores(lawn)]
    assert not any(entity["inferred"] for entity in details["entities"])


def test_paste_penalty_scales_a_base_that_other_rows_do_not_move(ask, lawn, lawn_pictures):
    inputs = {"paste_artifact": {"paste_penalty": 0.9, "severity": "moderate"}}
    response = ask(LAWN, lawn_pictures, LAWN_REFERENCES.values(), inputs=inputs)
    assert response.details["base_score"] == lawn.raw_score
    assert response.raw_score == pytest.approx(0.9 * lawn.raw_score)
    assert response.score == pytest.approx(1 + 4 * 0.9 * lawn.raw_score)
    assert (response.reason, response.details["base_only"]) == ("", False)


@pytest.mark.parametrize("penalty", [None, 0, 1.1, "0.9", True])
def test_invalid_paste_penalty_is_an_error(ask, lawn_pictures, penalty):
    response = ask(LAWN, lawn_pictures, inputs={"paste_artifact": {"paste_penalty": penalty}})
    assert response.code == Code.BAD_REQUEST
    assert "paste_penalty" in response.reason


def test_evidence_is_a_small_picture_with_the_matches_boxed(lawn):
    (artifact,) = lawn.artifacts
    jpeg = base64.b64decode(artifact.data)
    pixels = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]), dtype=int)
    assert artifact.name == "evidence" and len(jpeg) < 60_000
    is_yellow = np.abs(pixels - (255, 214, 0)).max(axis=2) < 60
    assert all(row.sum() > 100 for row in np.array_split(is_yellow, 3))


def test_object_of_a_coco_class_is_found_in_its_own_clip(ask, data, folder):
    glass = Path(write_picture(folder / "cup.png", frame_of(data / GLASS, 0.4)[30:480, 290:690]))
    own, other = (scores(ask(clip, [glass], ["object"]))[0] for clip in (GLASS, BOTTLE))
    assert own > 0.5 and own > other + 0.2


def test_subjects_that_never_appear_count_zero(ask, folder, lawn_pictures):
    stripes = flat((40, 110, 20), 320, 180)
    stripes[np.arange(180) // 10 % 2 == 0] += 40
    empty = write_clip(folder / "empty.mp4", [stripes] * 2)
    response = ask(empty, lawn_pictures, LAWN_REFERENCES.values())
    person, thing, scene = scores(response)
    assert (person, thing, response.details["presence"]) == (0, 0, 0)
    assert response.raw_score == pytest.approx(scene / 3)
    assert "Never found: @Image1 (human), @Image2 (object)" in response.reason


def test_pasted_reference_earns_nothing_and_is_charged_once(her, unaltered, data, lawn_pictures):
    picture = Image.open(lawn_pictures[0]).convert("RGB")
    stranger = [frame_of(data / "s2v/singleface_3.mp4", share) for share in (0, 0.9)]
    judged = {"paste_artifact": {"paste_penalty": 0.65}}
    inset, held = (
        her(pasting.inset(stranger, picture, 160), inputs=judged),
        her(pasting.slide(picture, 2)),
    )
    assert held.score == 1 and inset.score < unaltered.score - 1.5
    assert inset.raw_score == inset.details["base_score"]
    for response in (inset, held):
        assert response.details["flags"] == ["copied_reference"]
        assert "copy of @Image1" in response.reason


def test_black_frame_counts_zero(her, her_frames, unaltered):
    response = her([her_frames[0], 0 * her_frames[1]])
    assert response.raw_score < unaltered.raw_score / 2
    assert (response.details["flags"], "flags" in unaltered.details) == (["ruined_frames"], False)


def test_black_bars_do_not_move_the_score(her, her_frames, unaltered):
    barred = [np.pad(frame, ((0, 0), (160, 160), (0, 0))) for frame in her_frames]
    assert her(barred).score == pytest.approx(unaltered.score, abs=0.15)


def test_subject_shown_twice_is_flagged(her, her_frames):
    response = her([np.hstack([frame, frame]) for frame in her_frames])
    assert response.details["flags"] == ["duplicated_subject"]


def test_landscape_declared_human_is_nobodys_fault(ask, lawn_pictures):
    grass = lawn_pictures[2]
    alone, beside = ask(LAWN, [grass], ["human"]), ask(LAWN, [grass] * 2, ["human", "scene"])
    assert alone.code == Code.NOT_APPLICABLE
    assert beside.raw_score == beside.details["scene_score"]
    for response in (alone, beside):
        assert response.details["flags"] == ["unusable_reference"]
        assert "@Image1 (human) shows no person" in response.reason


def test_two_people_take_one_figure_each(ask, folder, portraits, speakers, speakers_later):
    both = write_clip(folder / "both.mp4", [np.hstack(speakers), np.hstack(speakers_later[::-1])])
    alone = write_clip(folder / "alone.mp4", [speakers[1], speakers_later[1]])
    assert min(scores(ask(both, portraits, ["human", "human"]))) > 0.5
    woman, man = scores(ask(alone, portraits, ["human", "human"]))
    assert woman == 0 and man > 0.5


def test_reference_video_stands_for_its_person(ask, folder, speakers):
    card = np.random.default_rng(0).integers(100, 156, speakers[1].shape, dtype=np.uint8)
    video = Path(write_clip(folder / "man.mp4", [card, speakers[1]]))
    own, other = (ask(clip, reference_video_path=video) for clip in (MAN, WOMAN))
    assert scores(own)[0] > scores(other)[0] + 0.3
    assert (own.details["entities"][0]["role"], own.details["doubtful_roles"]) == ("human", "")


def test_roles_come_from_pixels_and_words_and_the_detector_alone_is_doubted(
    ask, folder, lawn_pictures
):
    misnamed = [folder / name for name in ("scene_1.png", "human_1.png", "object_1.png")]
    for source, copy in zip(lawn_pictures, misnamed, strict=True):
        copy.write_bytes(source.read_bytes())
    response = ask(LAWN, misnamed, prompt="The woman in @Image1 sits on the lawn of @Image3.")
    inferred = [(entity["role"], entity["inferred"]) for entity in response.details["entities"]]
    assert inferred == [("human", True), ("object", True), ("scene", True)]
    doubts = response.details["doubtful_roles"]
    assert doubts == "@Image2 taken as object (only the detector was asked)"
    assert response.details["flags"] == ["doubtful_role"]
    assert response.details["doubtful_roles"] in response.reason


def test_two_views_of_one_person_are_grouped(ask, folder, portraits, speakers):
    again = Path(write_picture(folder / "again.png", speakers[0]))
    response = ask(WOMAN, [*portraits, again])
    groups = [entity["references"] for entity in response.details["entities"]]
    assert groups == [["@Image1", "@Image3"], ["@Image2"]]


@pytest.mark.sweep
def test_siglip_knows_a_shirt_from_a_person(ask, lawn_pictures):
    models = LITE["models"] | {"embedder": "google/siglip-base-patch16-224"}
    fetch_weights("entity", models)
    details = ask(LANDSCAPE, lawn_pictures, options={"models": models}).details
    assert [entity["role"] for entity in details["entities"]] == list(LAWN_REFERENCES.values())
    assert details["doubtful_roles"] == ""


def test_thin_and_tiny_references_are_scored(ask, folder):
    shapes = {"dot.png": (1, 1), "line.png": (2000, 3)}
    pictures = [Path(write_picture(folder / n, flat((9, 99, 9), *s))) for n, s in shapes.items()]
    assert len(scores(ask(LANDSCAPE, pictures, ["scene", "scene"]))) == 2


def test_row_without_references_is_skipped(ask):
    assert ask(LAWN).code == Code.NOT_APPLICABLE


@pytest.mark.parametrize("content", [None, b"not a picture"])
def test_unreadable_reference_is_an_error(ask, folder, content):
    picture = folder / f"broken-{bool(content)}.png"
    if content:
        picture.write_bytes(content)
    response = ask(LAWN, [picture])
    assert response.code == Code.BAD_MEDIA
    assert picture.name in response.reason
