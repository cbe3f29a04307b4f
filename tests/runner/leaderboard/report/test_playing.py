"""Every clip that can be scored is seen and heard in the page."""

import shutil

import pytest

from multiref_compass.leaderboard.report import write_report
from tests.clips import numbered, tone, write_animation, write_clip, write_frames, write_sound
from tests.run_folders import write_run

HEVC = {"codec": "libx265", "options": {"x265-params": "log-level=none:pools=none"}}
VIDEOS = {
    "plain.mp4": {},
    "plain.webm": {"codec": "libvpx-vp9", "sound_codec": "libopus"},
    "hevc.mp4": HEVC,
    "ten-bit.mp4": {"pixel_format": "yuv444p10le"},
    "prores.mov": {"codec": "prores", "pixel_format": "yuv422p10le", "sound_codec": "pcm_s16le"},
    "mpeg4.mp4": {"codec": "mpeg4"},
    "alac.mov": {"sound_codec": "alac"},
    "ffv1.mkv": {"codec": "ffv1", "sound_codec": "flac"},
    "a.avi": {"codec": "mjpeg", "pixel_format": "yuvj420p", "sound_codec": "pcm_s16le"},
    "a.ts": {},
}
PLAY = """async video => {
    video.scrollIntoView();
    video.src ||= video.dataset.url;
    video.muted = true;
    await video.play();
    await new Promise(wake => (video.onended = wake));
    return [video.videoWidth, video.webkitAudioDecodedByteCount > 0];
}"""


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path / "cache"))


def run_of(folder, rows, **config):
    scores = {"visual_quality": {model: [3] for model in rows}}
    write_run(folder, scores, sample=lambda _, model: rows[model], **config)
    return folder


@pytest.mark.parametrize("bundled", [False, True])
def test_every_form_of_clip_plays_with_its_sound(reader, tmp_path, bundled):
    media = tmp_path / "media"
    frames = {"video_path": write_frames(media / "frames", numbered(8, width=65))}
    sound = {"audio_path": write_sound(media / "a.wav", tone(0.3))}
    rows = {
        name: {"video_path": write_clip(media / name, numbered(8), sound=tone(0.3), **options)}
        for name, options in VIDEOS.items()
    }
    rows["beside"] = {"video_path": write_clip(media / "silent.mp4", numbered(8))} | sound
    rows["frames"] = frames | sound
    silent = ("a.gif", "a.webp", "a.png")
    rows |= {name: {"video_path": write_animation(media / name, numbered(8))} for name in silent}
    rows["plain.mp4"]["reference_video_path"] = [rows["hevc.mp4"]["video_path"]]
    folder = run_of(tmp_path / "run", rows)
    page = write_report(folder, bundle=tmp_path / "bundle" if bundled else None)
    assert len(list(tmp_path.glob("cache/playable/*.mp4"))) == len(rows) - 2
    if bundled:
        shutil.rmtree(media), shutil.rmtree(tmp_path / "cache")
        assert str(tmp_path) not in page.read_text()

    reader.open(page.parent, "sample", id="p0", model="plain.mp4")
    played = [video.evaluate(PLAY) for video in reader.page.locator(".screen > video").all()]
    seen = dict(zip(reader.texts(".clip h2"), played, strict=True))
    assert seen == {name: [64, name not in silent] for name in rows}
    assert reader.page.locator(".references video").evaluate(PLAY) == [64, True]
    assert "A copy for the browser. The scores are of hevc.mp4." in reader.texts(".copy")
    assert len(reader.texts(".copy")) == len(rows) - 2


def test_clip_without_a_copy_is_never_a_blank_player(reader, tmp_path, capsys):
    clip = write_clip(tmp_path / "hevc.mp4", numbered(8), sound=tone(0.3), **HEVC)
    (tmp_path / "cache").touch()
    write_report(run_of(tmp_path / "run", {"a": {"video_path": clip}}))
    assert "lacks playable copies" in capsys.readouterr().err
    reader.open(tmp_path / "run", "sample", id="p0")
    reader.page.wait_for_function(
        "() => document.querySelector('.absent') || document.querySelector('video').videoWidth"
    )
    assert reader.texts(".absent") in ([], ["hevc.mp4 is missing, or this browser cannot show it."])


def test_copy_is_made_once_and_again_when_its_clip_changes(tmp_path):
    def copies():
        write_report(tmp_path / "run")
        return {path.stat().st_mtime_ns for path in tmp_path.glob("cache/playable/*.mp4")}

    clip = write_animation(tmp_path / "a.gif", numbered(3))
    run_of(tmp_path / "run", {"a": {"video_path": clip}})
    assert copies() == copies() != set()
    write_animation(clip, numbered(4))
    assert len(copies()) == 2


def test_damaged_copy_is_made_again_and_the_making_is_announced(tmp_path, capsys):
    clip = write_animation(tmp_path / "a.gif", numbered(3))
    write_report(run_of(tmp_path / "run", {"a": {"video_path": clip}}))
    assert "making 1 playable copies" in capsys.readouterr().err
    [copy] = tmp_path.glob("cache/playable/*.mp4")
    size = copy.stat().st_size
    copy.write_bytes(copy.read_bytes()[: size // 2])
    write_report(tmp_path / "run")
    assert copy.stat().st_size == size
