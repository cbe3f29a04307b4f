from pathlib import Path

import numpy as np
import pytest

from metric_tools.dover import rule
from metric_tools.media import Video
from tests.clips import numbered, write_clip
from tests.workers import run_script, serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dover")


@pytest.fixture(scope="module")
def rate(venv, data, folder, synthetic_cache):
    with serving(venv, "dover", [data, folder], synthetic_cache) as ask:
        yield lambda path, **options: ask("visual_quality", options, video_path=path)


@pytest.fixture(scope="module")
def rows(rate, shared, golden):
    """A long clip, whose frames and patches are drawn, and a short one."""
    _, long, short = golden["clips"]["cases"]
    cases = (long, short)
    return [(case, rate(shared / "parity" / case["clip"], seed=case["seed"])) for case in cases]


def test_real_clips_get_upstreams_scores(rows, golden):
    raw, scores = golden["tolerance"]["head_outputs_and_raw"], golden["tolerance"]["scores"]
    for case, row in rows:
        assert row.status == "scored", row.reason
        assert row.details["t"] == pytest.approx(case["technical_raw"], abs=raw)
        assert row.details["t_by_clip"] == pytest.approx(case["technical_per_clip"], abs=raw)
        assert row.raw_score == pytest.approx(case["scores"]["technical"], abs=scores)
        assert row.details["protocol_score"] == row.raw_score
        assert row.details["shown_t"] != row.details["t"]
        assert row.score == pytest.approx(rule.score(rule.quality(row.details["shown_t"])))


def test_row_names_its_resolution(rows, shared):
    for case, row in rows:
        height, width, _ = next(Video(str(shared / "parity" / case["clip"])).frames([0])).shape
        assert row.details["resolution"] == f"{width}x{height}"
        assert "flags" not in row.details


@pytest.mark.sweep
def test_hdr_clip_is_flagged(rate, folder):
    clip = write_clip(folder / "hdr.mp4", numbered(2), options={"color_trc": "arib-std-b67"})
    assert rate(Path(clip)).details["flags"] == ["hdr"]


@pytest.mark.sweep
def test_score_does_not_depend_on_what_was_scored_before(rate, rows, shared):
    (case, first), (_, between) = rows
    again = rate(shared / "parity" / case["clip"], seed=case["seed"])
    assert first.details == again.details != between.details


@pytest.mark.sweep
def test_another_seed_samples_the_clip_afresh(rate, rows, shared):
    case, first = rows[0]
    other = rate(shared / "parity" / case["clip"], seed=2**40 + 1)
    assert other.details["seed"] == 2**40 + 1
    assert other.details["t"] != first.details["t"]


@pytest.mark.sweep
def test_single_small_frame_is_scored(rate, folder):
    clip = write_clip(folder / "still.mp4", [np.zeros((32, 300, 3), np.uint8)])
    assert rate(Path(clip)).status == "scored"


def test_frames_smaller_than_a_patch_are_an_error(rate, folder):
    response = rate(Path(write_clip(folder / "tiny.mp4", [np.zeros((30, 64, 3), np.uint8)])))
    assert response.code == "bad_media"
    assert "under 32 pixels" in response.reason


def test_score_sees_no_bars_and_a_reduced_copy_looks_softer(venv, folder):
    scene = np.random.default_rng(0).integers(40, 220, (360, 640, 1), np.uint8).repeat(3, axis=2)
    pictures = {
        "plain": scene,
        "barred": np.pad(scene, [(48, 48), (80, 80), (0, 0)]),
        "reduced": scene[::2, ::2],
    }
    clips = [write_clip(folder / f"{n}.mp4", [p], options={"qp": "0"}) for n, p in pictures.items()]
    plain, barred, reduced = run_script(venv, "dover", Path(__file__).with_name("shown.py"), *clips)
    assert barred == plain
    assert reduced["detail"] < 0.7 * plain["detail"]


def test_turning_the_network_off_is_refused(rate, data):
    assert rate(data / "ugc/1724.mp4", models={"network": None}).code == "cannot_start"
