"""The real worker with the `reference` models: YuNet as published, the rest synthetic."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from metric_tools.contract import Code
from metric_tools.serving.spec import tool_spec
from metric_tools.storage.store import file_digest
from tests.clips import write_clip, write_picture
from tests.tools.entity.rows import frame_of, place_published_yunet, write_roles
from tests.workers import serving

FACE = np.s_[:250, 100:340]  # in `woman`


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("entity-reference")


@pytest.fixture(scope="module")
def model_cache(data, folder, synthetic_cache):
    models = shutil.copytree(synthetic_cache, folder / "models", copy_function=os.symlink)
    place_published_yunet(data, models)
    return models


@pytest.fixture(scope="module")
def ask(venv, data, folder, model_cache):
    with serving(venv, "entity", [data, folder], model_cache) as ask:
        yield ask


def woman(data, moment):
    return frame_of(data / "s2v/lawn_source.mp4", moment)[::2, 160:960:2].copy()


@pytest.fixture(scope="module")
def frames(data):
    return [woman(data, 0.5), woman(data, 0.9)]


@pytest.fixture(scope="module")
def score(ask, data, folder):
    portrait = Path(write_picture(folder / "reference.png", woman(data, 0)))

    def score(frames, *entities, reference=portrait):
        return ask(
            "entity_fidelity",
            {"frames": 2},
            video_path=Path(write_clip(folder / "clip.mp4", frames)),
            intended=["stillness"],  # two frames show no life
            reference_image_paths=[reference] * max(1, len(entities)),
            reference_json_path=write_roles(folder / "roles.json", *entities),
        )

    return score


@pytest.fixture(scope="module")
def unaltered(score, frames):
    return score(frames, "human", "object", "scene").details


def without_face(frame):
    frame = frame.copy()
    frame[FACE] = frame[FACE].mean(axis=(0, 1))
    return frame


def test_yunet_is_pinned_to_the_published_file(model_cache):
    weights = tool_spec("entity").weights_of("opencv/face_detection_yunet")
    assert weights.sha256 == {n: file_digest(model_cache / weights.repo / n) for n in weights.files}


def test_every_branch_is_scored(unaltered):
    branches = [unaltered[f"{role}_score"] for role in ("human", "object", "scene")]
    assert all(0 < branch <= 1 for branch in branches)
    assert unaltered["base_score"] == pytest.approx(sum(branches) / 3)
    assert "by face and body" in unaltered["items"][0]["reason"]


def test_another_face_scores_lower(score, data, unaltered):
    stranger = [frame_of(data / "s2v/singleface_3.mp4", 0)[:, 416:].copy()] * 2
    same, different = unaltered["entities"][0], score(stranger, "human").details["entities"][0]
    assert different["face_similarity"] < same["face_similarity"] - 0.1
    assert different["score"] < same["score"]


def test_hiding_the_face_is_not_rewarded(score, frames):
    response = score(map(without_face, frames), "human")
    assert (response.score, response.details["presence"]) == (1, 0)
    assert "Never found with a visible face" in response.details["items"][0]["reason"]


@pytest.mark.parametrize("thing", ["teapot/02.jpg", "bear_plushie/03.jpg", "dog2/00.jpg"])
def test_no_face_is_found_in_a_thing(score, data, frames, thing):
    """YuNet finds one in each of these at a threshold of 0.75."""
    response = score(frames, "human", reference=data / "subjects" / thing)
    assert all(e["face_similarity"] is None for e in response.details.get("entities", []))


def test_cartoon_is_matched_by_its_head_and_needs_no_face(score, frames):
    cartoon = {"role": "human", "references": ["@Image1"], "cartoon": True}
    details = score(map(without_face, frames), cartoon).details
    assert details["human_score"] > 0
    assert "by head and body" in details["items"][0]["reason"]


def test_role_that_siglip_cannot_tell_is_doubtful(score, data, frames):
    response = score(frames, reference=data / "s2v/lawn_refs/2_grassy_area.png")
    assert "it may be" in response.details["doubtful_roles"]
    assert response.details["doubtful_roles"] in response.reason


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ({"detector": None}, "cannot be turned off"),
        ({"face_embedder": None}, "off together"),
        ({"faces": "some/model"}, "there is no role 'faces'"),
        ({"detector": "facebook/dinov2-base"}, "must be OWLv2 or DETR"),
        ({"embedder": "google/owlv2-base-patch16-ensemble"}, "must be SigLIP or DINOv2"),
        ({"face_detector": "facebook/dinov2-base"}, "not a face model"),
    ],
)
def test_unusable_choice_of_models_stops_the_back_end(ask, models, cause):
    response = ask("describe", {"models": models})
    assert response.code == Code.CANNOT_START
    assert cause in response.reason


def test_weights_with_a_missing_tensor_are_refused(ask, model_cache):
    folder = shutil.copytree(model_cache / "facebook/dinov2-base", model_cache / "a/cut")
    config = folder / "config.json"
    config.write_text(config.read_text().replace('_layers": 1', '_layers": 2'))
    response = ask("describe", {"models": {"embedder": "a/cut"}})
    assert response.code == Code.WEIGHTS_MISSING
    assert "lack encoder.layer.1" in response.reason
