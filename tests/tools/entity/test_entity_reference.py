"""The real worker with the `reference` models, in their published layouts with synthetic values."""

import shutil
from pathlib import Path

import pytest

from metric_tools.contract import Code
from tests.clips import write_clip, write_picture
from tests.tools.entity.rows import write_roles
from tests.workers import serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("entity-reference")


@pytest.fixture(scope="module")
def ask(venv, folder, synthetic_cache):
    with serving(venv, "entity", [folder], synthetic_cache) as ask:
        yield ask


@pytest.fixture(scope="module")
def score(ask, folder, marked):
    reference = Path(write_picture(folder / "reference.png", marked))

    def score(frame, *entities):
        response = ask(
            "entity_fidelity",
            {"frames": 2},
            video_path=Path(write_clip(folder / "clip.mp4", [frame] * 2)),
            reference_image_paths=[reference] * max(1, len(entities)),
            reference_json_path=write_roles(folder / "roles.json", *entities),
        )
        assert response.status == "scored", response.reason
        return response

    return score


def test_every_branch_is_scored(score, marked):
    details = score(marked, "human", "object", "scene").details
    branches = [details[f"{role}_score"] for role in ("human", "object", "scene")]
    assert all(0 < branch <= 1 for branch in branches)
    assert details["base_score"] == pytest.approx(sum(branches) / 3)
    assert "by face and body in 2 of 2 frames" in details["items"][0]["reason"]


def test_another_face_scores_lower(score, marked):
    other = marked.copy()
    other[128:384, 416:672] = marked[128:384, 1000:1256]
    same, different = (score(frame, "human").details["entities"][0] for frame in (marked, other))
    assert same["face_similarity"] > 0.95
    assert different["face_similarity"] < same["face_similarity"] - 0.1
    assert different["score"] < same["score"]


def test_hiding_the_face_is_not_rewarded(score, unmarked):
    response = score(unmarked, "human")
    assert (response.score, response.details["presence"]) == (1, 0)
    assert "Never found with a visible face" in response.details["items"][0]["reason"]


def test_cartoon_is_matched_by_its_head_and_needs_no_face(score, unmarked):
    details = score(unmarked, {"role": "human", "references": ["@Image1"], "cartoon": True}).details
    assert details["human_score"] > 0
    assert "by head and body" in details["items"][0]["reason"]


def test_role_that_siglip_cannot_tell_is_doubtful(score, marked):
    response = score(marked)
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


def test_weights_with_a_missing_tensor_are_refused(ask, synthetic_cache):
    folder = shutil.copytree(synthetic_cache / "facebook/dinov2-base", synthetic_cache / "a/cut")
    config = folder / "config.json"
    config.write_text(config.read_text().replace('_layers": 1', '_layers": 2'))
    response = ask("describe", {"models": {"embedder": "a/cut"}})
    assert response.code == Code.WEIGHTS_MISSING
    assert "lack encoder.layer.1" in response.reason
