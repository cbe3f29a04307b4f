import numpy as np
import pytest

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.speaker import findings
from metric_tools.speaker.given_track import kept
from tests.clips import tone
from tests.tools.speaker.replays import carried, disguised
from tests.workers import ROOT

MEDIA = ROOT / "examples/media"
SECONDS = 4


@pytest.fixture(scope="module")
def track():
    return read_sound(str(MEDIA / "references/woman.wav"), generated=False)[: SECONDS * SAMPLE_RATE]


def test_track_is_kept_through_codecs_and_small_offsets(track, tmp_path):
    for name, sound in carried(track, tmp_path).items():
        assert kept(sound, track, SECONDS).share >= 0.9, name


def test_changed_or_other_sound_is_not_the_track(track):
    others = disguised(track) | {
        "same voice": read_sound(str(MEDIA / "faithful/demo_board1_001.mp4")),
        "a second late": np.pad(track, (SAMPLE_RATE, 0)),
        "a tone": tone(SECONDS),
    }
    for name, sound in others.items():
        assert kept(sound, track, SECONDS).share <= 0.25, name


@pytest.mark.parametrize("start", [0.9, 1.2, 1.45, 2.1])
def test_lost_part_is_found_where_it_starts(track, start):
    sound, first = track.copy(), round(start * SAMPLE_RATE)
    sound[first : first + SAMPLE_RATE] = tone(1)
    found = kept(sound, track, SECONDS)
    [finding] = findings.of_track(found)
    assert (finding.start, finding.end) == pytest.approx((start, start + 1), abs=0.26)
    assert finding.start == pytest.approx(start, abs=0.2)
    assert finding.cost == pytest.approx(4 * (1 - found.share), abs=1e-3)


def test_only_what_the_picture_has_room_for_is_owed(track):
    half = track[: len(track) // 2]
    assert kept(half, track, SECONDS / 2).share == 1
    assert kept(half, track, SECONDS).share < 0.7


def test_sound_that_is_added_after_the_track_ends_is_not_kept(track):
    half = track[: len(track) // 2]
    assert kept(np.pad(half, (0, len(half))), half, SECONDS).share == 1
    assert kept(track, half, SECONDS).share < 0.7
