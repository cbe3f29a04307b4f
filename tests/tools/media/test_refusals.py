"""Files that must not be scored, limits, and names that must not matter."""

import struct
import subprocess
import sys
import zlib
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from metric_tools.contract import Code, Unscored
from metric_tools.media import Video, has_sound, read_image, read_sound
from tests.clips import (
    flat,
    mux,
    number_of,
    numbered,
    picture_track,
    sound_track,
    tone,
    write_clip,
    write_picture,
    write_sound,
    writing,
)

read_reference = partial(read_sound, generated=False)
CLIP_READERS = [Video, read_sound, has_sound]


def refusal(read, path):
    with pytest.raises(Unscored) as caught:
        read(str(path))
    assert caught.value.code == Code.BAD_MEDIA
    name, cause = caught.value.reason.split(": ", 1)
    assert name == Path(path).name
    return cause


def play(path):
    video = Video(path)
    return [number_of(frame) for frame in video.frames(range(video.frame_count))]


def clip_bytes(path, codec="libx264", sound_codec="aac", **options):
    with writing(path, **options) as container:
        pixel_format = "rgb8" if codec == "gif" else "yuv420p"
        packets = picture_track(container, numbered(50), codec=codec, pixel_format=pixel_format)
        if sound_codec:
            packets += sound_track(container, tone(2), codec=sound_codec)
        mux(container, packets)
    assert play(str(path)) == list(range(50))
    return path.read_bytes()


@pytest.mark.parametrize("name", ["a b, c", "http:a:1", "100%d %03d%", "视频 一", "-i 'a'?#*"])
def test_names_are_only_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    clip = write_clip(f"{name}.mkv", numbered(3), sound=tone(0.1), sound_codec="flac")
    assert play(clip) == [0, 1, 2]
    assert read_sound(clip) == pytest.approx(tone(0.1), abs=1e-4)
    assert np.array_equal(read_image(write_picture(f"{name}.png", flat(9))), flat(9))


@pytest.mark.parametrize("read", [*CLIP_READERS, read_image])
def test_absent_and_empty_files_are_named_as_such(tmp_path, read):
    (tmp_path / "empty.mp4").touch()
    assert refusal(read, tmp_path / "empty.mp4") == "the file is empty"
    assert refusal(read, tmp_path / "absent.mp4") == "there is no such file"
    assert refusal(read, tmp_path) == "there is no such file"


@pytest.mark.parametrize("read", [*CLIP_READERS, read_image])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "FFmpeg would draw these lines.\n" * 500),
        ("page.mp4", "<html>403 Forbidden</html>"),
        ("list.mp4", "ffconcat version 1.0\nfile real.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n"),
    ],
    ids=["text", "web page", "concat list", "playlist"],
)
def test_text_and_playlists_are_not_media(tmp_path, read, name, text):
    write_clip(tmp_path / "real.ts", numbered(5), sound=tone(0.2))
    (tmp_path / name).write_text(text)
    assert "supported kind" in refusal(read, tmp_path / name)


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "gif", "avif"])
@pytest.mark.parametrize("read", CLIP_READERS)
def test_still_picture_is_not_a_clip(tmp_path, read, kind):
    cause = refusal(read, write_picture(tmp_path / "a.mp4", flat(9), format=kind))
    assert "still picture" in cause or "not a video" in cause


@pytest.mark.parametrize("read", [Video, read_sound])
def test_sound_alone_is_not_a_clip(tmp_path, read):
    path = write_sound(tmp_path / "a.mp4", tone(1), codec="aac")
    assert refusal(read, path) == "it has no picture"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("index-last.mp4", {}),
        ("index-first.mp4", {"movflags": "faststart"}),
        ("fragmented.mp4", {"movflags": "empty_moov+delay_moov+skip_trailer"}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx", "sound_codec": "libopus"}),
        ("a.avi", {"codec": "mpeg4", "sound_codec": "pcm_s16le"}),
        ("a.gif", {"codec": "gif", "sound_codec": None}),
    ],
)
def test_clip_cut_anywhere_is_refused_by_every_reader(tmp_path, name, options):
    path = tmp_path / name
    whole = clip_bytes(path, **options)
    for length in [*range(1, len(whole) - 9, len(whole) // 15), len(whole) - 9]:
        path.write_bytes(whole[:length])
        for read in CLIP_READERS:
            assert "cut short" in refusal(read, path), length


@pytest.mark.parametrize("read", CLIP_READERS)
def test_cut_is_seen_in_a_live_recording_and_in_a_zero_filled_download(tmp_path, read):
    live = clip_bytes(tmp_path / "live.mkv", live="1")
    (tmp_path / "live.mkv").write_bytes(live[: len(live) // 2])
    assert "cut short" in refusal(read, tmp_path / "live.mkv")
    whole = clip_bytes(tmp_path / "a.mkv")
    (tmp_path / "a.mkv").write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    assert "cut short" in refusal(read, tmp_path / "a.mkv")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_trailer_after_a_whole_clip_is_ignored(tmp_path, name):
    (tmp_path / name).write_bytes(clip_bytes(tmp_path / name) + b"written by a phone")
    assert play(str(tmp_path / name)) == list(range(50))


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac")])
def test_cut_reference_sound_is_refused(tmp_path, name, codec):
    path = Path(write_sound(tmp_path / name, tone(3), codec=codec))
    whole = path.read_bytes()
    for length in range(20, len(whole) - 9, len(whole) // 10):
        path.write_bytes(whole[:length])
        assert "cut short" in refusal(read_reference, path)


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_cut_picture_is_refused(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    path = Path(write_picture(tmp_path / f"a.{suffix}", noise))
    path.write_bytes(path.read_bytes()[:-200])
    assert "cut short" in refusal(read_image, path)


def test_picture_of_floats_is_refused(tmp_path):
    path = write_picture(tmp_path / "a.tiff", Image.new("F", (4, 4), 0.5))
    assert "black and white" in refusal(read_image, path)


@pytest.mark.parametrize("header", ["honest", "lying", "silent"])
def test_length_limit_does_not_rest_on_the_header(tmp_path, header):
    path = tmp_path / "a.mkv"
    with writing(path, live=str(int(header == "silent"))) as container:
        mux(container, picture_track(container, numbered(601), fps=1))
    if header == "lying":
        stated, claimed = (struct.pack(">d", milliseconds) for milliseconds in (601_000, 2000))
        assert stated in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(stated, claimed))
    for read in CLIP_READERS:
        assert refusal(read, path) == "it lasts longer than the limit of 600 s"
    assert Video(str(path), max_seconds=601).frame_count == 601


def test_sound_stamped_far_in_the_future_is_refused_not_padded(tmp_path):
    with writing(tmp_path / "a.mkv", live="1") as container:
        packets = picture_track(container, numbered(5))
        mux(container, packets + sound_track(container, tone(0.2), start=1_000_000))
    assert "limit of 600 s" in refusal(read_sound, tmp_path / "a.mkv")


def test_frame_count_is_limited_too(tmp_path):
    path = write_clip(tmp_path / "a.mp4", numbered(241), fps=1000)
    assert "limit of 240 frames" in refusal(partial(Video, max_seconds=1), path)


def png_claiming(side, path):
    png = bytearray(Path(write_picture(path, flat(9))).read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    path.write_bytes(png)
    return path


@pytest.mark.parametrize("side", [8200, 100_000])
def test_huge_picture_is_refused_from_its_header(tmp_path, side):
    assert "limit" in refusal(read_image, png_claiming(side, tmp_path / "a.png"))


PLAY_AND_WEIGH = """
import re, sys
from metric_tools.contract import Unscored
from metric_tools.media import Video
for path in sys.argv[1:]:
    try:
        video = Video(path)
        outcome = sum(1 for _ in video.frames(range(video.frame_count)))
    except Unscored as error:
        outcome = error.code.value
    print(outcome, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_grows_neither_with_length_nor_with_a_frame_past_the_limit(tmp_path):
    frame = av.VideoFrame.from_ndarray(np.zeros((720, 640), np.uint8), format="yuv420p")
    short, long = (
        write_clip(tmp_path / f"{count}.mp4", [frame] * count, options={"preset": "ultrafast"})
        for count in (20, 200)
    )
    # Only the last frame's own header gives its size, 16000x16000.
    huge = Path(
        write_clip(tmp_path / "a.avi", numbered(30), codec="mjpeg", pixel_format="yuvj420p")
    )
    before, _, after = huge.read_bytes().rpartition(struct.pack(">BHH", 8, 48, 64))
    huge.write_bytes(before + struct.pack(">BHH", 8, 16_000, 16_000) + after)

    words = subprocess.check_output(
        [sys.executable, "-c", PLAY_AND_WEIGH, short, long, huge], text=True
    ).split()
    assert words[::2] == ["20", "200", "bad_media"]
    assert int(words[-1]) - int(words[1]) < 20_000  # kB; the long clip's frames add up to 184 MB


def test_huge_frames_are_refused_before_decoding(tmp_path):
    path = Path(write_clip(tmp_path / "a.avi", numbered(2), codec="mjpeg", pixel_format="yuvj420p"))
    whole = path.read_bytes()
    for layout, real, huge in [
        (">BHH", (8, 48, 64), (8, 9000, 9000)),
        ("<II", (64, 48), (9000, 9000)),
    ]:
        whole = whole.replace(struct.pack(layout, *real), struct.pack(layout, *huge))
    path.write_bytes(whole)
    assert "limit" in refusal(Video, path)


def test_pixel_shape_cannot_stretch_a_frame_past_the_limit(tmp_path):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(255)

    path = write_clip(tmp_path / "a.mp4", [flat(9, 640, 480)], tag=tag)
    assert refusal(Video, path).startswith("it is 163200x480; the limit")
