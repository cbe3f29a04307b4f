import io
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from metric_tools.contract import Unscored
from metric_tools.media import Video
from metric_tools.protocols.autobench.sequence import frame_indices, interleave, read_cues
from metric_tools.protocols.autobench.video import LongVideo, shown
from tests.clips import flat, mux, number_of, numbered, picture_track, write_clip, writing

TIMES = [0, 2, 4, 6, 8]
BROKEN_SLICE = b"\0\0\0\1\x41\x80\x01"  # of H.264, with a type that does not exist


def cue(start, end, text="a"):
    return {"timestamp": [start, end], "text": text}


def sequence(offset, cues, **options):
    parts = interleave(TIMES, read_cues(cues, offset, 10), 10, **options)
    return " ".join(part if isinstance(part, str) else f"F{TIMES[part]}" for part in parts)


THREE_CUES = [cue(101.0, 103.0), cue(104.0, 106.0, "b"), cue(105.7, 105.9, "c")]


@pytest.mark.parametrize(
    ("offset", "cues", "expected"),
    [
        (100, THREE_CUES, "F0 F2 a F4 c F6 F8"),
        (0, [cue(1.0, 3.0)], "F0 F2 a F4 F6 F8"),
        (0, [cue(1.0, None)], "F0 F2 F4 a F6 F8"),
        (3660, [{"start": "1:01:01.000", "end": "01:01:03.0", "line": "a"}], "F0 F2 a F4 F6 F8"),
        # The original takes a whole number for a missing end, and shifts the end that it supplies.
        (0, [cue(1.0, 3)], "F0 F2 a F4 F6 F8"),
        (100, [cue(101.0, None)], "F0 F2 F4 a F6 F8"),
    ],
)
def test_subtitles_stand_where_the_protocol_puts_them(offset, cues, expected):
    assert sequence(offset, cues) == expected


def test_the_whole_video_keeps_cues_between_frames_but_none_outside_it():
    cues = [cue(90.0, 95.0, "before"), *THREE_CUES, cue(111.0, 115.0, "after")]
    assert sequence(100, cues, whole=True) == "F0 F2 a F4 b c F6 F8"


@pytest.mark.parametrize(
    ("duration", "fps", "count", "last"),
    [(10.5, 30, 10, 279), (190.16, 25, 128, 4699), (3600, 30, 128, 107_061), (0.5, 30, 1, 0)],
)
def test_frames_are_the_protocol_s(duration, fps, count, last):
    indices = frame_indices(duration, fps, 128)
    assert (len(indices), indices[0], indices[-1]) == (count, 0, last)


def test_the_whole_video_has_frames_up_to_its_end():
    assert frame_indices(250, 1, 128)[-1] == 127
    assert frame_indices(250, 1, 128, whole=True)[-1] == 248


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture.jpeg)))


@pytest.mark.tools
def test_an_hour_is_sampled_by_seeking_and_in_little_memory(tmp_path):
    """Every stretch without a wanted frame is garbage, so decoding straight through would fail."""
    fps, stretch, path = 5, 20, tmp_path / "hour.mp4"
    wanted = frame_indices(3600, fps, 128)
    needed = {index // stretch + near for index in wanted for near in (0, 1)}
    with writing(path) as container:
        options = {"g": str(stretch), "sc_threshold": "0", "preset": "ultrafast"}
        packets = picture_track(container, numbered(3600 * fps), fps=fps, options=options)
        for index, packet in enumerate(packets):
            if index // stretch not in needed:
                packet.update(BROKEN_SLICE.ljust(packet.size, b"\xff"))
        mux(container, packets)
    with pytest.raises(Unscored, match="damaged"):
        list(Video(str(path), 3600).frames(range(wanted[1])))

    shown(LongVideo(video_path=str(path), duration=1))  # libraries import on first use
    tracemalloc.start()
    frames = shown(LongVideo(video_path=str(path), duration=3600))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [number_of(pixels(frame)) for frame in frames] == wanted
    assert peak < 3600 * fps * flat(0).nbytes / 50


def test_frames_keep_their_shape(tmp_path):
    path = write_clip(tmp_path / "wide.mp4", [flat(9, 1024, 256)] * 2)
    (frame,) = shown(LongVideo(video_path=path, duration=0.08))
    assert pixels(frame).shape == (128, 512, 3)


def test_a_wrong_record_or_subtitle_file_is_an_error(tmp_path):
    path = write_clip(tmp_path / "v.mp4", numbered(50))
    with pytest.raises(Unscored, match=r"it lasts 2\.0 s, but its record says 60 s"):
        shown(LongVideo(video_path=path, duration=60))
    (tmp_path / "v.json").write_text('[{"start": 1, "text": "a"}]')
    with pytest.raises(Unscored, match=r"v\.json: it is not a JSON list of"):
        shown(LongVideo(video_path=path, duration=2, subtitle_path=str(tmp_path / "v.json")))
