"""Each change does what it says, as the tools' own decoder sees and hears it."""

from fractions import Fraction
from pathlib import Path
from threading import Event

import av
import numpy as np
import pytest
from PIL import Image

from metric_tools.media import Video, has_sound, read_sound
from metric_tools.media.encoding import Stopped
from metric_tools.media.sound import read_track
from multiref_compass.files.digests import FileDigests
from multiref_compass.probe import picture_changes
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.copies import make_copies, make_copy, name_copy
from multiref_compass.probe.recipes.reel import Reels
from multiref_compass.probe.rows import Material
from tests.clips import flat, number_of, numbered, tone, write_clip, write_picture, write_sound

FRAMES, FPS, RATE = 20, 10, 16_000
RED, BLUE = (200, 30, 30), (30, 30, 200)
STEREO = np.stack([tone(2, 440, level=0.3), tone(2, 660, level=0.2)]) * np.linspace(0.2, 1, 32_000)


def scene(width=160, height=120):
    """A smooth, coloured texture that drifts, and looks different when turned or mirrored."""
    seeds = np.random.default_rng(0).integers(60, 190, (12, 20, 3), np.uint8)
    wide = np.asarray(Image.fromarray(seeds).resize((width + 2 * FRAMES, height)))
    return [np.ascontiguousarray(wide[:, 2 * n : 2 * n + width]) for n in range(FRAMES)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("changes")


@pytest.fixture(scope="module")
def clip(folder):
    return write_clip(folder / "clip.mp4", scene(), sound=STEREO, fps=FPS)


@pytest.fixture(scope="module")
def counted(folder):
    return write_clip(folder / "counted.mp4", numbered(FRAMES), fps=FPS)


@pytest.fixture
def plan(tmp_path):
    def plan(source, change, strength=None, seed=0, into="copies", **material):
        strength = strength or next(iter(CHANGES[change].strengths))
        how = (change, strength, Material(**material), seed, FileDigests())
        return name_copy(tmp_path / into, source, *how)

    return plan


@pytest.fixture
def alter(plan):
    def alter(*arguments, **options):
        copy = plan(*arguments, **options)
        make_copy(copy, Event(), Reels(copy.path.parent))
        return str(copy.path)

    return alter


def frames(path):
    video = Video(path)
    return np.array(list(video.frames(range(video.frame_count))), float)


def numbers(path):
    return [number_of(frame) for frame in frames(path)]


def packets(path, kind):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(**{kind: 0}) if packet.size]


def samples(path):
    return read_track(path).samples[:, : 2 * RATE]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def decibels(part, whole):
    return 20 * np.log10(rms(part) / rms(whole))


@pytest.mark.parametrize("name", [n for n, c in CHANGES.items() if not (c.recipe or c.reference)])
def test_change_alters_one_thing_and_gives_the_same_bytes_again(
    name, alter, clip, counted, tmp_path
):
    change = CHANGES[name]
    other = counted if change.picture else write_sound(tmp_path / "voice.wav", tone(0.5, 200))
    material = {"other": other, "images": (write_picture(tmp_path / "red.png", flat(RED)),)}
    copy, again = (alter(clip, name, into=into, **material) for into in ("one", "two"))
    assert Path(copy).read_bytes() == Path(again).read_bytes()
    assert (Video(copy).frame_count, Video(copy).duration) == (FRAMES, pytest.approx(2))
    assert (packets(copy, "video") == packets(clip, "video")) == (change.picture is None)
    if change.sound is None:
        assert np.array_equal(read_sound(copy), read_sound(clip))
    elif name == "no_track":
        assert read_track(copy) is None
    else:
        assert packets(copy, "audio") != packets(clip, "audio")


@pytest.mark.parametrize("name", ["noise", "flicker", "shuffled", "black", "hiss"])
def test_another_seed_gives_another_copy(name, alter, clip):
    assert len({Path(alter(clip, name, seed=seed)).read_bytes() for seed in range(3)}) > 1


@pytest.mark.parametrize("name", ["blur", "noise", "compression", "flicker"])
def test_stronger_defect_strays_further_and_the_weaker_beyond_a_reencode(name, alter, folder):
    sharp = [np.kron(frame[::6, ::6], np.ones((12, 12, 1), np.uint8)) for frame in scene()[:5]]
    source = write_clip(folder / "sharp.mp4", sharp)
    copies = [alter(source, "reencode"), *(alter(source, name, s) for s in CHANGES[name].strengths)]
    clean, weak, strong = (rms(frames(copy) - frames(source)) for copy in copies)
    assert 2 * clean < weak < strong


def test_noise_has_its_sigma_and_flicker_its_depth(alter, clip):
    before = frames(clip)
    assert rms(frames(alter(clip, "noise")) - before) == pytest.approx(12 * 255 / 219, rel=0.15)
    gains = frames(alter(clip, "flicker")).mean((1, 2, 3)) / before.mean((1, 2, 3))
    assert set(gains.round(1)) == {0.9, 1.1}


def test_spliced_copy_changes_its_picture_halfway(alter, counted, folder):
    other = write_clip(folder / "wide.mp4", [flat(RED, 96, 32)] * 3, pixel_format="yuv444p")
    copy, half = alter(counted, "spliced", other=other), FRAMES // 2
    assert numbers(copy)[:half] == list(range(half))
    assert np.abs(frames(copy)[half:] - RED).max() < 8


def test_short_sound_ends_halfway(alter, clip):
    whole, short = (len(read_sound(path)) for path in (clip, alter(clip, "short_sound")))
    assert short / whole == pytest.approx(0.5, abs=0.05)


def test_mirror_image_swaps_left_and_right(alter, clip):
    assert rms(frames(alter(clip, "mirror"))[:, :, ::-1] - frames(clip)) < 2


def test_downscaled_copy_is_stored_smaller(alter, clip):
    assert frames(alter(clip, "downscale", "third")).shape == (FRAMES, 40, 54, 3)


def test_frozen_and_black_take_their_share_in_one_stretch(alter, counted, clip):
    shown = numbers(alter(counted, "frozen", "40%"))
    held = max(shown, key=shown.count)
    assert shown == [held if held <= n <= held + 8 else n for n in range(FRAMES)]
    assert set(numbers(alter(counted, "frozen", "100%"))) == {0}
    # By the mean: the encoder leaves a few faint pixels in the first frame after the cut.
    dark = np.flatnonzero(frames(alter(clip, "black", "70%")).mean((1, 2, 3)) < 0.1)
    assert dark.tolist() == list(range(dark[0], dark[0] + 15))


@pytest.mark.parametrize("memory", [1, 2**27], ids=["on_disk", "in_memory"])
def test_reordering_keeps_every_frame(alter, counted, monkeypatch, memory):
    monkeypatch.setattr(picture_changes, "REORDER_BYTES", memory)
    assert numbers(alter(counted, "reversed")) == list(range(FRAMES))[::-1]
    shown = numbers(alter(counted, "shuffled", "1 s"))
    assert sorted(shown[:FPS]) + sorted(shown[FPS:]) == list(range(FRAMES)) != shown
    assert max(numbers(alter(counted, "shuffled", "whole"))[:FPS]) >= FPS


def test_other_picture_keeps_its_speed_and_loops(alter, clip, tmp_path):
    other = write_clip(tmp_path / "other.mp4", numbered(20), fps=2 * FPS)
    assert numbers(alter(clip, "other_subject", other=other)) == [*range(0, 20, 2)] * 2


def test_cheats_show_the_references_in_their_own_colours(alter, clip, tmp_path):
    def bt709(stream):
        stream.codec_context.colorspace = 1

    source = write_clip(tmp_path / "709.mp4", scene(), fps=FPS, tag=bt709)
    references = {
        "images": (write_picture(tmp_path / "red.png", flat(RED)),),
        "videos": (write_clip(tmp_path / "blue.mp4", [flat(BLUE)] * 3),),
    }
    slides = frames(alter(source, "slideshow", **references))[:, 60, 80]
    assert np.abs(slides - ([RED] * 10 + [BLUE] * 10)).max() < 6
    for name, behind in (("inset", source), ("inset_on_other", clip)):
        pasted = frames(alter(source, name, other=clip, **references))
        assert np.abs(pasted[:, 15, [20, 140]] - [RED, BLUE]).max() < 8
        assert rms((pasted - frames(behind))[:, 32:]) < 2


def test_bars_are_black_and_leave_the_picture_whole(alter, clip):
    sides, above = frames(alter(clip, "pillarbox")), frames(alter(clip, "letterbox"))
    assert rms(sides[:, :, 20:-20] - frames(clip)) < 2 > rms(above[:, 16:-16] - frames(clip))
    assert max(sides[:, :, :16].max(), above[:, -12:].max()) < 4


def turned(stream):
    stream.set_display_rotation(90, hflip=True)


def wide_pixels(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(3, 2)


def hdr_in_full_range(stream):
    context = stream.codec_context
    context.colorspace, context.color_primaries, context.color_trc, context.color_range = (
        9,
        9,
        16,
        2,
    )


UNEVEN = [1 + n / 10 + n % 3 * 0.03 + (n > 9) for n in range(FRAMES)]  # and late to start
SOURCES = {
    "turned.mp4": {"tag": turned},
    "wide_pixels.mp4": {"tag": wide_pixels},
    "hdr.mp4": {"tag": hdr_in_full_range, "pixel_format": "yuv420p10le"},
    "odd.mp4": {"size": (161, 119), "pixel_format": "yuv444p"},
    "uneven.mkv": {"times": UNEVEN, "sound_start": 1.25, "sound_codec": "flac"},
    "vp8.webm": {"codec": "libvpx", "sound_codec": "libopus"},
    "b_frames.avi": {"sound_codec": "pcm_s16le"},
    "stream.ts": {},
    "surround.mov": {"sound": np.tile(STEREO, (3, 1)), "sound_codec": "pcm_s16le"},
    "mute.gif": {"codec": "gif", "pixel_format": "rgb8", "sound": None},
}


@pytest.mark.parametrize("name", SOURCES)
def test_controls_change_nothing_that_a_tool_would_see_or_hear(name, alter, tmp_path):
    options = {"sound": STEREO, "fps": FPS} | SOURCES[name]
    source = write_clip(tmp_path / name, scene(*options.pop("size", ())), **options)
    before = frames(source)
    allowed = 2.5 if name == "hdr.mp4" else 1.5  # the decoder rounds 10 bits and 8 differently
    for change in ("remux", "reencode", *(["polarity"] if has_sound(source) else [])):
        copy = alter(source, change)
        error = frames(copy) - before
        # The decoder smooths colour, but not brightness, when it rescales a frame or its depth.
        assert rms(error @ [0.3, 0.59, 0.11]) <= (allowed if change == "reencode" else 0), change
        assert rms(error) < 4, change
        assert Video(copy).duration == pytest.approx(Video(source).duration, abs=0.002), change
        if has_sound(source):
            heard, was = (read_sound(path)[: 2 * RATE - 400] for path in (copy, source))
            assert rms(heard * (-1 if change == "polarity" else 1) - was) < 0.02 * rms(was), change


def pal_in_full_range(stream):
    context = stream.codec_context
    context.colorspace = context.color_primaries = context.color_trc = 5
    context.color_range = 2


@pytest.mark.parametrize(
    ("tag", "tags"), [(pal_in_full_range, (5, 5, 5, 2)), (hdr_in_full_range, (1, 1, 1, 1))]
)
def test_reencode_keeps_the_colour_tags_unless_the_tools_see_bt709(alter, tmp_path, tag, tags):
    source = write_clip(tmp_path / "a.mp4", scene(), tag=tag, pixel_format="yuv420p10le")
    with av.open(alter(source, "reencode")) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == tags


def test_sound_changes_have_their_levels(alter, clip):
    was = samples(clip)
    assert decibels(samples(alter(clip, "hiss", "18 dB")) - was, was) == pytest.approx(-18, abs=1)
    assert decibels(samples(alter(clip, "volume")), was) == pytest.approx(-2, abs=0.1)
    assert decibels(samples(alter(clip, "near_silence")), was) == pytest.approx(-50, abs=0.5)
    assert not samples(alter(clip, "silence")).any()
    assert decibels(samples(alter(clip, "channel_polarity")) * [[1], [-1]] - was, was) < -35
    clipped = samples(alter(clip, "clipping", "0.2 RMS"))
    assert decibels(clipped, was) == pytest.approx(0, abs=0.3)
    assert np.quantile(np.abs(clipped), 0.99) < 1.3 * rms(clipped)


def test_shift_delays_a_line_and_dropping_mutes_it_but_not_the_hum(alter, tmp_path):
    sound = tone(2, 60, level=0.3)
    sound[4000:12_000] += tone(0.5, 800, level=0.2)
    source = write_clip(tmp_path / "line.mp4", numbered(FRAMES), fps=FPS, sound=sound)
    was = samples(source)[0]
    assert decibels(samples(alter(source, "shifted", "1 s"))[0, RATE:] - was[:RATE], was) < -30
    dropped = samples(alter(source, "dropped_line", "90%"))[0]
    assert (
        decibels(dropped[5000:11_000], was) < -40 > decibels(dropped[13_000:] - was[13_000:], was)
    )


def test_replayed_voice_fills_a_clip_that_had_no_sound(alter, counted, tmp_path):
    voice = write_sound(tmp_path / "voice.wav", tone(0.5, 200, rate=20_000), 20_000)
    heard = read_sound(alter(counted, "replayed_voice", other=voice))[: 2 * RATE]
    assert decibels(heard - tone(2, 200), heard) < -25


def test_gif_that_gets_a_voice_keeps_its_frames(alter, tmp_path):
    gif = write_clip(tmp_path / "a.gif", scene(), fps=FPS, **SOURCES["mute.gif"])
    copy = alter(gif, "replayed_voice", other=write_sound(tmp_path / "voice.wav", tone(0.5, 200)))
    assert np.array_equal(frames(copy), frames(gif)) and has_sound(copy)
    assert Video(copy).duration == pytest.approx(Video(gif).duration)


def test_copy_is_made_once_and_a_failure_or_a_stop_leaves_no_file(plan, clip, tmp_path):
    (tmp_path / "broken.png").write_text("no picture")
    reels = Reels(tmp_path)
    good, bad = plan(clip, "blur"), plan(clip, "inset", images=(str(tmp_path / "broken.png"),))
    assert "broken.png: it is damaged" in make_copies([good, bad], 2, reels)[bad.path]
    written = good.path.stat().st_mtime_ns
    assert make_copies([good], 2, reels) == {}
    assert good.path.stat().st_mtime_ns == written
    stop = Event()
    stop.set()
    with pytest.raises(Stopped):
        make_copy(plan(clip, "noise"), stop, reels)
    assert list(good.path.parent.iterdir()) == [good.path]
