from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image

from metric_tools.contract import Unscored
from metric_tools.media import Video
from tests.clips import flat, mux, number_of, numbered, picture_track, write_clip, writing

X265 = "log-level=none:pools=none:frame-threads=1"
OPEN_GOP = {"x264-params": "keyint=24:open-gop=1:scenecut=0:bframes=3:b-adapt=0"}
KINDS = {
    "b-frames.mp4": {"options": {"g": "30"}},
    "open-gop.mp4": {"options": OPEN_GOP},
    "open-gop.mkv": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "intra-refresh.mkv": {"options": {"x264-params": "keyint=24:intra-refresh=1:bframes=0"}},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": f"{X265}:keyint=24:scenecut=0"}},
    "vp8.webm": {"codec": "libvpx", "options": {"g": "30", "deadline": "realtime"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "30", "cpu-used": "8"}},
    "prores.mov": {"codec": "prores_ks", "pixel_format": "yuv422p10le"},
    "h264.avi": {"options": OPEN_GOP},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mpeg4-b-frames.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "animated.gif": {"codec": "gif", "pixel_format": "rgb8"},
}


def all_frames(path):
    video = Video(path)
    return list(video.frames(range(video.frame_count)))


def numbers(frames):
    return [number_of(frame) for frame in frames]


@pytest.mark.parametrize("name", KINDS)
def test_seeking_and_decoding_through_give_the_same_right_frames(tmp_path, name):
    video = Video(write_clip(tmp_path / name, numbered(220), **KINDS[name]))
    assert (video.frame_count, video.duration, video.fps) == pytest.approx((220, 8.8, 25))
    through = list(video.frames(range(220)))
    assert numbers(through) == list(range(220))
    for indices in [[0, 219], [119, 119, 217], *([index] for index in range(94, 98))]:
        assert np.array_equal(list(video.frames(indices)), [through[i] for i in indices])


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("fps", [Fraction(30000, 1001), Fraction(25, 2), Fraction(1, 2), 240])
def test_odd_frame_rates_keep_their_times(tmp_path, fps, suffix):
    video = Video(write_clip(tmp_path / f"a.{suffix}", numbered(40), fps=fps))
    assert video.duration == pytest.approx(40 / fps, abs=0.002)
    assert numbers(video.frames_at(float(i / Fraction(fps)) for i in range(40))) == list(range(40))


def test_variable_rate_is_sampled_evenly_in_time(tmp_path):
    times = [5 + i / 25 for i in range(10)] + [6, 6.96]
    video = Video(write_clip(tmp_path / "a.mkv", numbered(12), times=times))
    assert (video.duration, video.fps) == pytest.approx((2, 6))
    assert numbers(video.frames_at([-1, 0.05, 0.99, 1, 1.95, 1.96, 9])) == [0, 1, 9, 10, 10, 11, 11]
    assert numbers(video.frames(range(12))) == [2, 6, 9, 9, 9, 9, 10, 10, 10, 10, 10, 10]


def test_gif_frames_last_as_long_as_they_say(tmp_path):
    first, *rest = map(Image.fromarray, numbered(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 700, 200])
    video = Video(str(tmp_path / "a.gif"))
    assert video.duration == pytest.approx(1)
    assert numbers(video.frames_at([0.09, 0.1, 0.79, 0.8])) == [0, 1, 1, 2]


def test_frames_that_an_edit_list_hides_are_not_shown(tmp_path):
    times = [(i - 7) / 25 for i in range(30)]
    path = write_clip(tmp_path / "a.mp4", numbered(30), times=times)
    assert numbers(all_frames(path)) == list(range(7, 30))


def test_clip_copied_from_inside_an_open_gop_starts_at_its_first_whole_frame(tmp_path):
    with writing(tmp_path / "a.mkv") as container:
        options = {"x264-params": OPEN_GOP["x264-params"] + ":keyint=22"}
        mux(container, picture_track(container, numbered(60), options=options)[10:])
    assert numbers(all_frames(str(tmp_path / "a.mkv"))) == list(range(22, 60))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_display_matrix_turns_and_mirrors(tmp_path, turns, mirrored):
    picture = flat(0)
    picture[:16, :32] = 255

    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    (shown,) = all_frames(write_clip(tmp_path / "a.mp4", [picture], tag=tag))
    expected = np.rot90(picture, turns)[:, :: -1 if mirrored else 1]
    assert np.array_equal(shown > 127, expected > 127)


@pytest.mark.parametrize(("degrees", "shape"), [(0, (48, 96, 3)), (90, (96, 48, 3))])
def test_pixels_are_made_square_before_turning(tmp_path, degrees, shape):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(degrees)

    shown = all_frames(write_clip(tmp_path / "a.mp4", numbered(6), tag=tag))[5]
    assert (shown.shape, number_of(np.rot90(shown, -degrees // 90))) == (shape, 5)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("matrix", "kr", "kb"),
    [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593), (2, 0.299, 0.114)],
    ids=["BT.709", "BT.601", "BT.2020", "untagged"],
)
def test_colour_follows_the_tags(tmp_path, matrix, kr, kb, full_range, bits):
    colour = (40, 200, 90)
    r, g, b = np.divide(colour, 255)
    y = kr * r + (1 - kr - kb) * g + kb * b
    black, luma, chroma = (0, 255, 255) if full_range else (16, 219, 224)
    levels = [
        black + luma * y,
        *(128 + chroma / 2 * (c - y) / (1 - k) for c, k in [(b, kb), (r, kr)]),
    ]
    pixel_format, dtype = ("yuv420p", np.uint8) if bits == 8 else ("yuv420p10le", np.uint16)
    frame = av.VideoFrame(64, 48, pixel_format)
    for plane, level in zip(frame.planes, levels, strict=True):
        np.frombuffer(plane, dtype)[:] = round(level * 2 ** (bits - 8))

    def tag(stream):
        for target in (frame, stream.codec_context):
            target.colorspace, target.color_range = matrix, 2 if full_range else 1

    options = {"qp": "0"}
    path = write_clip(
        tmp_path / "a.mp4", [frame], pixel_format=pixel_format, tag=tag, options=options
    )
    assert np.abs(all_frames(path)[0] - np.array(colour)).max() <= 3


@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 2), (33, 17), (3840, 2160)])
def test_lone_frame_of_any_size_is_repeated(tmp_path, width, height):
    frames, options = [flat((200, 100, 50), width, height)], {"preset": "ultrafast"}
    video = Video(write_clip(tmp_path / "a.mp4", frames, pixel_format="yuv444p", options=options))
    assert (video.frame_count, video.duration, video.even_indices(2)) == (1, 0.04, [0, 0])
    first, second = video.frames([0, 0])
    assert first is second
    assert first.shape == (height, width, 3)
    assert first[-1, -1].tolist() == pytest.approx([200, 100, 50], abs=3)


def test_packet_without_a_picture_leaves_the_last_one_on_screen(tmp_path):
    with writing(tmp_path / "a.webm") as container:
        packets = picture_track(container, numbered(6), codec="libvpx")
        memoryview(packets[3])[0] &= ~0x10  # VP8's show_frame bit
        mux(container, packets)
    assert numbers(all_frames(str(tmp_path / "a.webm"))) == [0, 1, 2, 2, 4, 5]


def test_frames_keep_one_size_when_the_stream_changes_it(tmp_path):
    with writing(tmp_path / "a.ts") as container, writing(tmp_path / "b.ts") as other:
        packets = picture_track(container, numbered(30), times=np.arange(30) / 25)
        packets += picture_track(other, numbered(30, 128, 96), times=np.arange(30, 60) / 25)
        for packet in packets:
            packet.stream = container.streams[0]
        mux(container, packets)
    frames = all_frames(str(tmp_path / "a.ts"))
    assert {frame.shape for frame in frames} == {(48, 64, 3)}
    assert numbers(frames) == [*range(30), *range(30)]


@pytest.mark.parametrize(
    ("name", "other"), [("cover.mp4", Disposition.attached_pic), ("angles.mkv", Disposition(0))]
)
def test_default_picture_is_shown_whatever_precedes_it(tmp_path, name, other):
    with writing(tmp_path / name) as container:
        packets = picture_track(container, [flat(255)], codec="mjpeg", pixel_format="yuvj420p")
        packets += picture_track(container, numbered(5))
        container.streams[0].disposition = other
        container.streams[1].disposition = Disposition.default
        mux(container, packets)
    assert numbers(all_frames(str(tmp_path / name))) == list(range(5))


@pytest.mark.parametrize("indices", [[3, 2], [-1], [5]])
def test_indices_out_of_order_or_range_are_the_callers_mistake(tmp_path, indices):
    with pytest.raises(ValueError, match="ascending"):
        list(Video(write_clip(tmp_path / "a.mp4", numbered(5))).frames(indices))


def test_hour_long_video_is_sampled_without_decoding_the_rest(tmp_path):
    path, options = tmp_path / "a.mp4", {"g": "10", "preset": "ultrafast"}
    with writing(path) as container:
        loop = picture_track(container, numbered(100), fps=4, options=options)
        for index in range(14_400):
            model = loop[index % 100]
            packet = av.Packet(bytes(model))
            packet.stream, packet.is_keyframe = model.stream, model.is_keyframe
            packet.pts, packet.dts, packet.time_base = index, index, Fraction(1, 4)
            container.mux(packet)
    with av.open(path) as container:
        between = container.streams.video[0].index_entries[55].pos
    with path.open("r+b") as file:
        file.seek(between)
        file.write(b"\xff" * 8)
    video = Video(str(path), max_seconds=3600)
    indices = video.even_indices(128)
    assert numbers(video.frames(indices)) == [index % 100 for index in indices]
    with pytest.raises(Unscored, match="damaged"):
        list(video.frames(range(100)))


def assert_stored_frames(path, step):
    video = Video(str(path))
    ours = video.frames(range(0, video.frame_count, step))
    with av.open(path, metadata_errors="ignore") as container:
        for index, frame in enumerate(container.decode(video=0)):
            if index % step == 0:
                assert np.array_equal(next(ours), frame.to_ndarray(format="rgb24")), (path, index)
    assert video.frame_count == index + 1


def test_real_clip_with_a_dropped_frame_gives_its_stored_frames(data):
    assert_stored_frames(data / "ugc/1724.mp4", step=10)


def test_real_clip_with_a_data_stream_and_odd_metadata_is_read(data):
    video = Video(str(data / "s2v/lawn_source.mp4"))
    assert (video.frame_count, video.fps) == (95, pytest.approx(29.97))
    with av.open(video.path, metadata_errors="ignore") as container:
        first = next(container.decode(video=0)).to_ndarray(format="rgb24")
    assert np.array_equal(next(video.frames([0])), first)


@pytest.mark.sweep
def test_every_real_clip_gives_its_stored_frames(data):
    clips = sorted(data.rglob("*.mp4"))
    assert clips
    for path in clips:
        assert_stored_frames(path, step=101)
