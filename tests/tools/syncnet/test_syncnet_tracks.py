import numpy as np
import pytest

from metric_tools.syncnet.tracks import FaceTrack, candidates, link


def boxes(*lefts, side=100):
    return np.array([[left, 0, left + side, side] for left in lefts], float).reshape(-1, 4)


def lefts_of(tracks):
    return [track.boxes[:, 0].tolist() for track in tracks]


def test_five_misses_are_bridged_in_a_straight_line():
    seen = [boxes(0), *[boxes()] * 5, boxes(12), boxes()]
    assert lefts_of(link(enumerate(seen))) == [[0, 2, 4, 6, 8, 10, 12]]


def test_a_sixth_miss_ends_the_track():
    tracks = link(enumerate([boxes(0), *[boxes()] * 6, boxes(0)]))
    assert [track.frames for track in tracks] == [range(1), range(7, 8)]


def test_frames_that_were_not_searched_are_not_misses():
    assert lefts_of(link([(0, boxes(0)), (10, boxes(10))])) == [list(range(11))]


def test_a_miss_stands_for_the_frames_that_were_not_searched():
    assert len(link([(0, boxes(0)), (10, boxes()), (20, boxes(0))])) == 2


@pytest.mark.parametrize(("jump", "count"), [(53, 1), (54, 2)])  # IoU 0.307 and 0.299
def test_a_jump_starts_another_track(jump, count):
    assert len(link(enumerate([boxes(0), boxes(jump)]))) == count


def test_the_best_overlap_is_matched_first_and_one_to_one():
    assert lefts_of(link(enumerate([boxes(0, 40), boxes(30, 45)]))) == [[0, 30], [40, 45]]
    assert lefts_of(link(enumerate([boxes(0, 40), boxes(30)]))) == [[0], [40, 30]]


@pytest.mark.parametrize(
    ("frames", "side", "window", "scored"),
    [
        (range(200), 64, range(50, 100), range(50, 100)),
        (range(200), 63, range(50, 100), None),
        (range(60, 200), 64, range(50, 100), range(60, 100)),
        (range(61, 200), 64, range(50, 100), None),
        (range(200), 64, range(50, 70), range(50, 70)),
        (range(200), 64, range(50, 69), None),
        (range(30), 64, range(50, 100), None),
    ],
)
def test_a_candidate_is_long_and_large_enough(frames, side, window, scored):
    found = candidates([FaceTrack(frames, boxes(*frames, side=side))], window)
    assert [track.frames for track in found] == ([scored] if scored else [])
    if scored:
        assert found[0].boxes[2, 0] == scored[2]


def test_smoothing_removes_a_jolt_of_two_frames():
    jolted = FaceTrack(range(20), boxes(*[0] * 9, 30, 30, *[0] * 9))
    assert lefts_of(candidates([jolted], range(20))) == [[0] * 20]
