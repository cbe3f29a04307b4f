import wave
from pathlib import Path

import av
import numpy as np
import pytest
from av.stream import Disposition

from metric_tools.contract import Code, Unscored
from metric_tools.media import SAMPLE_RATE, has_sound, read_sound
from tests.clips import (
    mux,
    numbered,
    picture_track,
    sound_track,
    tone,
    write_clip,
    write_sound,
    writing,
)


def beep(at, rate=48_000):
    """Two seconds of silence, but for a fifth of one."""
    sound = np.zeros(2 * rate, np.float32)
    sound[round(at * rate) :][: rate // 5] = tone(0.2, 1000, rate)
    return sound


def onset(samples):
    return np.argmax(np.abs(samples) > 0.2) / SAMPLE_RATE


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * SAMPLE_RATE / len(samples)


@pytest.mark.parametrize(("picture_start", "sound_start"), [(0, 0), (0, 0.4), (0.4, 0), (3, 3.2)])
@pytest.mark.parametrize(
    ("suffix", "codec"), [("mp4", "aac"), ("mkv", "libopus"), ("mov", "pcm_s24le"), ("ts", "aac")]
)
def test_sound_plays_with_the_frame_that_it_belongs_to(
    tmp_path, suffix, codec, picture_start, sound_start
):
    path = write_clip(
        tmp_path / f"a.{suffix}",
        numbered(50),
        times=picture_start + np.arange(50) / 25,
        sound=beep(1),
        rate=48_000,
        sound_codec=codec,
        sound_start=sound_start,
    )
    assert has_sound(path)
    assert onset(read_sound(path)) == pytest.approx(1 + sound_start - picture_start, abs=0.002)


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "aac"), ("avi", "pcm_s16le")])
def test_reordered_frames_do_not_shift_the_sound(tmp_path, suffix, codec):
    path = write_clip(
        tmp_path / f"a.{suffix}", numbered(50), sound=beep(1), rate=48_000, sound_codec=codec
    )
    assert onset(read_sound(path)) == pytest.approx(1, abs=0.002)


def test_sound_that_an_edit_list_hides_is_not_played(tmp_path):
    times = np.arange(-10, 40) / 25
    path = write_clip(
        tmp_path / "a.mp4", numbered(50), times=times, sound=beep(1), rate=48_000, sound_start=-0.4
    )
    assert onset(read_sound(path)) == pytest.approx(0.6, abs=0.002)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("m4a", "aac"),
        ("opus", "libopus"),
        ("webm", "libopus"),
        ("mp3", "libmp3lame"),
        ("flac", "flac"),
    ],
)
def test_priming_samples_of_a_reference_are_dropped(tmp_path, suffix, codec):
    path = write_sound(tmp_path / f"a.{suffix}", beep(1), 48_000, codec)
    assert onset(read_sound(path, generated=False)) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_gap_is_silence_and_later_sound_keeps_its_time(tmp_path, suffix):
    with writing(tmp_path / f"a.{suffix}") as container:
        packets = picture_track(container, numbered(50))
        sound = sound_track(container, beep(1), 48_000)
        mux(container, packets + [p for p in sound if not 0.2 < p.pts * p.time_base < 0.7])
    assert onset(read_sound(str(tmp_path / f"a.{suffix}"))) == pytest.approx(1, abs=0.002)


def test_16_bit_mono_is_returned_sample_for_sample(tmp_path):
    sound = np.random.default_rng(0).integers(-32768, 32768, 5000) / 32768
    samples = read_sound(write_sound(tmp_path / "a.wav", sound), generated=False)
    assert samples.dtype == np.float32
    assert np.array_equal(samples, sound)


@pytest.mark.parametrize("count", [2, 3, 6, 11])
def test_unlabelled_channels_count_equally(tmp_path, count):
    channels = np.zeros((48_000, count), np.int16)
    channels[:, -1] = tone(1, rate=48_000) * 32768
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((count, 2, 48_000, 0, "NONE", ""))
        file.writeframes(channels.tobytes())
    samples = read_sound(str(tmp_path / "a.wav"), generated=False)
    assert samples[100:-100] == pytest.approx(tone(1)[100:-100] / count, abs=0.001)


def test_surround_sound_keeps_the_centre_and_drops_the_subwoofer(tmp_path):
    channels = np.zeros((6, 16_000))
    channels[2], channels[3] = tone(1, 440, level=0.1), tone(1, 60, level=0.9)
    assert pitch(read_sound(write_sound(tmp_path / "a.wav", channels), generated=False)) == 440


@pytest.mark.parametrize("default", [0, 1])
def test_default_track_is_the_one_that_plays(tmp_path, default):
    with writing(tmp_path / "a.mkv") as container:
        packets = picture_track(container, numbered(25))
        for hertz in (300, 900):
            packets += sound_track(container, tone(1, hertz), codec="flac")
        container.streams.audio[default].disposition = Disposition.default
        mux(container, packets)
    assert pitch(read_sound(str(tmp_path / "a.mkv"))) == (300, 900)[default]


def test_change_of_rate_and_channels_keeps_pitch_and_length(tmp_path):
    mono = write_sound(tmp_path / "a.aac", tone(1, 300, 48_000), 48_000, "aac")
    stereo = write_sound(tmp_path / "b.aac", [tone(1, 900, 32_000)] * 2, 32_000, "aac")
    (tmp_path / "c.aac").write_bytes(Path(mono).read_bytes() + Path(stereo).read_bytes())
    samples = read_sound(str(tmp_path / "c.aac"), generated=False)
    assert len(samples) == sum(len(read_sound(p, generated=False)) for p in (mono, stereo))
    assert (pitch(samples[4000:12_000]), pitch(samples[-12_000:-4000])) == (300, 900)


def test_change_of_format_within_a_clip_keeps_the_sound_in_step(tmp_path):
    with writing(tmp_path / "a.mkv") as container, writing(tmp_path / "b.mkv") as other:
        packets = picture_track(container, numbered(100))
        packets += sound_track(container, np.zeros(48_000), 48_000, "ac3")
        later = sound_track(other, [beep(1, 32_000)] * 2, 32_000, "ac3", start=1.1)
        for packet in later:
            packet.stream = container.streams.audio[0]
        mux(container, packets + later)
    samples = read_sound(str(tmp_path / "a.mkv"))
    assert onset(samples) == pytest.approx(2.1, abs=0.002)
    assert pitch(samples[-32_000:]) == pytest.approx(1000, abs=1)


def test_missing_track_skips_a_generated_clip_but_fails_a_reference(tmp_path):
    path = write_clip(tmp_path / "a.mp4", numbered(5))
    assert not has_sound(path)
    for generated, code in [(True, Code.OUTPUT_MISSING), (False, Code.BAD_MEDIA)]:
        with pytest.raises(Unscored) as caught:
            read_sound(path, generated=generated)
        assert caught.value.code == code


@pytest.mark.parametrize(
    "name",
    [
        "t2av/1-ovi.mp4",
        "talking/demo1_video.mp4",
        "talking/demo1_audio.wav",
        "speakers/533/533-1066-0003.flac",
    ],
)
def test_real_track_is_what_ffmpeg_converts_it_to(data, name):
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    with av.open(data / name) as container:
        frames = [*container.decode(audio=0), None]
        expected = np.hstack([out.to_ndarray()[0] for f in frames for out in resampler.resample(f)])
    assert np.array_equal(read_sound(str(data / name), generated=False) * 32768, expected)
