"""A joined clip shows and plays exactly what its parts do."""

from pathlib import Path

import av
import numpy as np
import pytest

from metric_tools.contract import Code, Unscored
from metric_tools.media import Video, has_sound, read_image, read_sound
from metric_tools.media.joining import ClipParts, join
from metric_tools.media.sequences import rate_of
from tests.clips import (
    flat,
    number_of,
    numbered,
    tone,
    write_animation,
    write_clip,
    write_frames,
    write_picture,
    write_sound,
)

NOISE = list(np.random.default_rng(0).integers(0, 256, (12, 33, 47, 3), np.uint8))


@pytest.fixture
def joined(tmp_path):
    def joined(video, audio="", fps=None):
        with (tmp_path / "joined.mov").open("wb") as file:
            join(ClipParts.find(str(video), str(audio), fps), file)
        return file.name

    return joined


def pictures(path):
    video = Video(path)
    return np.array(list(video.frames(range(video.frame_count))))


def reason(action, *arguments):
    with pytest.raises(Unscored) as caught:
        action(*arguments)
    assert caught.value.code == Code.BAD_MEDIA
    return caught.value.reason


@pytest.mark.parametrize(
    "name", ["{}.png", "ComfyUI_{:05}_.png", "v2_{}_seed42.BMP", "{0}_{0}0ms.tif", "{}0.png"]
)
def test_frames_are_joined_by_number_without_loss_and_strays_are_left_out(joined, tmp_path, name):
    folder = write_frames(tmp_path / "frames", NOISE, name)
    for stray in ("cover.png", "grid_3x4.jpg", "._1.png", "._2.png", "1.json", "2.json"):
        Path(folder, stray).write_text("not a frame")
    clip = joined(folder, fps=30000 / 1001)
    assert np.array_equal(pictures(clip), NOISE)
    assert Video(clip).fps == pytest.approx(30000 / 1001)
    assert not has_sound(clip)


def test_frames_without_a_rate_get_24_and_the_same_bytes_each_time(joined, tmp_path):
    folder = write_frames(tmp_path / "frames", NOISE)
    sound = write_sound(tmp_path / "a.wav", tone(0.5))
    first = Path(joined(folder, sound)).read_bytes()
    assert Path(joined(folder, sound)).read_bytes() == first
    assert Video(joined(folder)).duration == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("", "no series of numbered frames"),
        ("1.png cover.png", "no series of numbered frames"),
        ("1.png 2.png 4.png", "frames are missing between 2.png and 4.png"),
        ("1.png 01.png 2.png", "01.png and 1.png have the same frame number"),
        ("1.png 2.png depth1.png depth2.png", "several series of frames"),
        ("s1_1.png s1_2.png s2_1.png s2_2.png", "the same frame number"),
    ],
)
def test_folder_whose_order_is_in_doubt_is_refused(tmp_path, names, cause):
    for name in names.split():
        (tmp_path / name).touch()
    assert cause in reason(ClipParts.find, str(tmp_path))


def test_odd_frame_and_too_long_a_folder_are_named(joined, tmp_path):
    folder = write_frames(tmp_path / "f", [flat(0), flat(0), flat(0, width=32)])
    assert reason(joined, folder) == "f: 3.png is 32x48, but the first frame is 64x48"
    assert "longer than the limit" in reason(joined, folder, "", 0.002)
    Path(folder, "2.png").write_bytes(Path(folder, "1.png").read_bytes()[:60])
    assert reason(joined, folder).startswith("f/2.png: it is damaged")


@pytest.mark.parametrize("suffix", ["webp", "png"])
def test_animation_is_seen_as_the_same_frames_in_a_gif(joined, tmp_path, suffix):
    delays = [40, 40, 400, 40, 120]
    gif = write_animation(tmp_path / "a.gif", numbered(5), delays)
    clip = joined(write_animation(tmp_path / f"a.{suffix}", numbered(5), delays), fps=7)
    assert np.array_equal(pictures(clip), pictures(gif))
    assert Video(clip).duration == pytest.approx(Video(gif).duration) == pytest.approx(0.64)
    untimed = write_animation(tmp_path / f"b.{suffix}", NOISE, 0)
    assert Video(joined(untimed, fps=6)).duration == pytest.approx(2)
    assert np.array_equal(pictures(joined(untimed)), NOISE)


@pytest.mark.parametrize("suffix", ["webp", "png"])
def test_transparent_frames_lie_on_white(joined, tmp_path, suffix):
    frames = [np.dstack([flat(n), np.full((48, 64), n, np.uint8)]) for n in (0, 255)]
    frames[1][..., 0] = 9
    shown = pictures(joined(write_animation(tmp_path / f"a.{suffix}", frames)))
    assert shown[:, 0, 0].tolist() == [[255, 255, 255], [9, 255, 255]]


def test_apngs_picture_for_still_viewers_is_no_frame(joined, tmp_path):
    path = write_animation(tmp_path / "a.png", numbered(4), default_image=True)
    assert list(map(number_of, pictures(joined(path)))) == [1, 2, 3]


@pytest.mark.parametrize("suffix", ["webp", "png"])
def test_animation_cut_anywhere_is_refused(joined, tmp_path, suffix):
    path = Path(write_animation(tmp_path / f"a.{suffix}", NOISE[:4]))
    whole = path.read_bytes()
    ends = [at - 4 for at in range(99, len(whole)) if whole[at : at + 4] in (b"fcTL", b"ANMF")]
    for length in [*range(100, len(whole) - 30, len(whole) // 9), *ends, *(e + 4 for e in ends)]:
        path.write_bytes(whole[:length])
        assert reason(joined, path).startswith(f"a.{suffix}: it is damaged"), length


def turned(stream):
    stream.set_display_rotation(90)


@pytest.mark.parametrize(
    ("name", "options", "codec"),
    [
        ("a.mp4", {}, "h264"),
        ("turned.mp4", {"tag": turned}, "h264"),
        ("late.mp4", {"times": [1 + n / 25 for n in range(12)]}, "h264"),
        ("trimmed.mp4", {"times": [(n - 3) / 25 for n in range(12)]}, "h264"),
        ("uneven.mp4", {"times": [n * n / 100 for n in range(12)]}, "h264"),
        ("a.mkv", {}, None),
        ("a.ts", {}, None),
        ("a.avi", {}, None),
        ("vp9.webm", {"codec": "libvpx-vp9"}, "vp9"),
        ("vp8.webm", {"codec": "libvpx"}, "png"),
        ("a.gif", {"codec": "gif", "pixel_format": "rgb8"}, None),
    ],
)
def test_sound_is_laid_under_any_video_whose_frames_stay(joined, tmp_path, name, options, codec):
    video = write_clip(tmp_path / name, numbered(12), **options)
    sound = write_sound(tmp_path / "a.wav", tone(0.7))
    clip = joined(video, sound)
    assert np.array_equal(pictures(clip), pictures(video))
    assert Video(clip).duration == pytest.approx(Video(video).duration, abs=2e-3)
    assert np.array_equal(read_sound(clip), read_sound(sound, generated=False))
    with av.open(clip) as container:
        assert codec in (None, container.streams.video[0].codec_context.name)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels", "seconds"),
    [
        ("long.wav", "pcm_s16le", 44_100, 2, 2),
        ("short.wav", "pcm_s24le", 48_000, 6, 0.2),
        ("a.wav", "pcm_f32le", 96_000, 1, 0.5),
        ("b.wav", "pcm_u8", 8_000, 1, 0.5),
        ("a.flac", "flac", 22_050, 2, 0.5),
        ("a.mp3", "libmp3lame", 44_100, 2, 0.5),
        ("a.m4a", "aac", 48_000, 6, 0.5),
        ("a.opus", "libopus", 48_000, 1, 0.5),
    ],
)
def test_sound_is_kept_whole_and_replaces_the_clips_own(
    joined, tmp_path, name, codec, rate, channels, seconds
):
    video = write_clip(tmp_path / "a.mp4", numbered(12), sound=tone(0.5, 3000))
    voices = [tone(seconds, 200 + 90 * n, rate, 0.2) for n in range(channels)]
    sound = write_sound(tmp_path / name, np.array(voices), rate, codec)
    heard = read_sound(joined(video, sound))
    assert heard == pytest.approx(read_sound(sound, generated=False), abs=1e-4)


@pytest.mark.parametrize("start", [0, 0.3])
def test_sound_taken_from_a_video_keeps_its_moment(joined, tmp_path, start):
    other = write_clip(tmp_path / "b.mkv", numbered(25), sound=tone(0.5), sound_start=start)
    clip = joined(write_frames(tmp_path / "frames", numbered(25)), other)
    assert heard_alike(read_sound(clip), read_sound(other))


def heard_alike(first, second):
    return len(first) == len(second) and np.allclose(first, second, atol=1e-4)


def test_fault_names_the_part_that_has_it(joined, tmp_path):
    video, sound = write_clip(tmp_path / "a.mp4", numbered(3)), tmp_path / "a.wav"
    assert reason(joined, video, sound) == "a.wav: there is no such file"
    assert reason(joined, video, video) == "a.mp4: it has no sound"
    whole = Path(write_sound(sound, tone(1))).read_bytes()
    Path(video).rename(tmp_path / "b.mp4")
    Path(video).write_text("not a clip")
    assert reason(joined, video, sound).startswith("a.mp4: it is damaged")
    sound.write_bytes(whole[:9000])
    assert reason(joined, tmp_path / "b.mp4", sound) == "a.wav: it is damaged or cut short"


@pytest.mark.parametrize("read", [Video, read_sound, has_sound, read_image])
def test_git_lfs_pointer_is_named_with_its_cure(tmp_path, read):
    (tmp_path / "a.mp4").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:ab\n")
    assert "Git LFS pointer, not the file itself; run `git lfs pull`" in reason(
        read, str(tmp_path / "a.mp4")
    )


@pytest.mark.parametrize("brands", [b"heic\0\0\0\0mif1heic", b"heix\0\0\0\0mif1heix", b"mif1" * 4])
def test_heic_is_named_and_a_cut_avif_is_not_taken_for_it(tmp_path, brands):
    path = tmp_path / "a.jpg"
    path.write_bytes(b"\0\0\0\x18ftyp" + brands + bytes(99))
    assert "HEIC, which is not read; convert it" in reason(read_image, str(path))
    path.write_bytes(Path(write_picture(path, flat(9), format="avif")).read_bytes()[:90])
    assert "damaged" in reason(read_image, str(path))


@pytest.mark.parametrize(
    ("frames", "seconds", "rate"),
    [(81, 5, 16), (121, 5.06, 24), (125, 5, 25), (49, 6, 8), (60, 2, 30), (3596, 120, 29.97)],
)
def test_rate_is_the_usual_one_that_fits_the_sound(frames, seconds, rate):
    assert rate_of("frames", frames, seconds) == pytest.approx(rate, abs=0.001)


def test_frames_with_no_rate_last_as_long_as_their_sound(joined, tmp_path):
    sound = write_sound(tmp_path / "a.wav", tone(2))
    untimed = write_animation(tmp_path / "a.png", numbered(32), milliseconds=0)
    for frames in (write_frames(tmp_path / "frames", numbered(32)), untimed):
        assert Video(joined(frames, sound)).fps == 16
        with pytest.raises(Unscored, match="fit no usual frame rate") as caught:
            joined(frames, write_sound(tmp_path / "b.wav", tone(1.8)))
        assert caught.value.code == Code.BAD_REQUEST


def test_an_avi_starts_with_the_sound_that_is_joined_to_it(joined, tmp_path):
    video = write_clip(tmp_path / "a.avi", numbered(10), options={"bf": "0"})
    sound = write_sound(tmp_path / "a.wav", tone(0.4))
    assert np.array_equal(read_sound(joined(video, sound)), read_sound(sound, generated=False))


def test_sound_from_a_clip_whose_picture_starts_late_is_cut_to_that_picture(joined, tmp_path):
    times, sound = [0.03 + n / 25 for n in range(10)], tone(0.4)
    late = write_clip(
        tmp_path / "a.mkv", numbered(10), times=times, sound=sound, sound_codec="pcm_s16le"
    )
    assert np.array_equal(read_sound(joined(late, late)), read_sound(late))
