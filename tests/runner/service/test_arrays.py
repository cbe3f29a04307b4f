"""The layouts and ranges that the client and `Scorer` take."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import multiref_compass_client
from metric_tools.media import Video
from metric_tools.media.encoding import encoded_rgb, write_tracks
from metric_tools.media.sound import read_track
from multiref_compass.service import arrays
from multiref_compass.service.arrays import as_columns
from multiref_compass.service.raw_clips import join
from tests.workers import run_script

FRAMES = np.arange(5 * 6 * 8 * 3).reshape(5, 6, 8, 3).astype(np.uint8)
SOUND = np.random.default_rng(0).uniform(-1, 1, (2, 100)).astype(np.float32)


def sent(video, **more):
    file = as_columns({"video": video, "fps": 8} | more)["video_path"]
    return np.load(io.BytesIO(b"".join(file.chunks)))


def test_scorer_and_client_share_one_file():
    client = Path(multiref_compass_client.__file__).with_name("arrays.py")
    assert client.samefile(arrays.__file__)


@pytest.mark.parametrize(
    ("video", "more"),
    [
        (FRAMES, {}),
        (FRAMES.transpose(0, 3, 1, 2), {}),
        (FRAMES.transpose(3, 0, 1, 2)[None], {}),
        (np.asfortranarray(FRAMES), {"value_range": (-1, 1)}),
        (FRAMES.transpose(2, 1, 3, 0), {"layout": "WHCT"}),
        ((FRAMES / 255).astype(np.float16), {}),
        (FRAMES / 127.5 - 1, {"value_range": (-1, 1)}),
        (FRAMES.astype(np.int64), {"value_range": [0, 255]}),
        (list(map(Image.fromarray, FRAMES)), {"layout": "CTHW"}),
        (list(FRAMES.transpose(0, 3, 1, 2) / 255), {}),
    ],
)
def test_usual_forms_give_the_same_frames(video, more):
    assert np.array_equal(sent(video, **more), FRAMES)


def test_stated_range_holds_for_a_washed_out_clip_and_clips_an_overshoot():
    frames = np.resize([0.2, 1.2], (4, 2, 2, 3))
    assert set(sent(frames, value_range=(-1, 1)).flat) == {153, 255}


def test_few_wild_values_are_clipped_only_in_a_stated_range():
    frames = FRAMES / 255
    frames[0, 0, 0, :2] = -9, 9
    assert list(sent(frames, value_range=(0, 1))[0, 0, 0]) == [0, 255, 2]
    with pytest.raises(ValueError, match="from -9 to 9"):
        sent(frames)


def test_references_may_be_stacked_or_come_as_parquet_gives_a_list():
    names = np.array(["a.png", "b.png"], object)
    assert as_columns({"reference_images": names}) == {"reference_image_paths": list(names)}
    for key, each in (("reference_images", FRAMES[0]), ("reference_videos", FRAMES)):
        listed = [each, each // 2]
        stacked = np.moveaxis(np.stack(listed), -1, -3)
        assert as_columns({key: stacked}) == as_columns({key: listed})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"video": np.zeros((3, 3, 8, 8), np.uint8)}, "video: .* may be TCHW or CTHW; .* layout"),
        ({"video": np.zeros((2, 5, 8, 8, 3), np.uint8)}, r"\(2, 5, 8, 8, 3\) is not THWC"),
        ({"video": FRAMES, "layout": "TCHW"}, "is not TCHW"),
        ({"video": FRAMES, "layout": "BCHW"}, "no order of"),
        ({"video": FRAMES / 127.5 - 1}, "from -1 to 1, not from 0 to 1; .* value_range"),
        ({"video": FRAMES * 1.0}, "from 0 to 255, not from 0 to 1"),
        ({"video": FRAMES / 127.5 - 1, "value_range": (0, 1)}, "not from 0 to 1"),
        ({"video": FRAMES / 255, "value_range": "unit"}, "give black and white"),
        ({"video": FRAMES.astype(np.int64)}, "int64 has no agreed range"),
        ({"video": FRAMES, "fps": None}, "give it as fps"),
        ({"video": [FRAMES[0], FRAMES[0, :5]]}, "differ in size"),
        ({"video": FRAMES, "video_path": "a.mp4"}, "only one"),
        ({"video": 7}, "int is not a path"),
        ({"audio": SOUND}, "audio: .* audio_sample_rate"),
        ({"audio": (SOUND * 32767, 16_000)}, "full scale is 1"),
        ({"audio": (SOUND.astype(np.int32), 16_000)}, "int32 has no agreed"),
        ({"audio": (np.zeros((50, 50)), 16_000)}, "one sound's samples"),
        ({"audio": (SOUND, 16)}, "no sample rate"),
        ({"reference_audio": SOUND, "audio_sample_rate": 16_000}, "give a pair"),
        ({"reference_images": np.zeros((3, 8, 3), np.uint8)}, "may be HWC or CHW"),
        ({"reference_images": FRAMES[0] - 1.0, "value_range": (-1, 255)}, "reference_range"),
        ({"reference_images": FRAMES[0] * np.nan}, "reference_images: it holds NaN"),
    ],
)
def test_ambiguous_array_is_refused_by_name(row, cause):
    with pytest.raises(ValueError, match=cause):
        as_columns({"fps": 8} | row)


@pytest.mark.parametrize("sound", [SOUND, SOUND.T, SOUND[None], SOUND.astype(np.float64)])
def test_samples_are_kept_as_they_are(sound, tmp_path):
    file = as_columns({"audio": sound, "audio_sample_rate": np.int64(44_100)})["audio_path"]
    (tmp_path / "a.wav").write_bytes(b"".join(file.chunks))
    track = read_track(str(tmp_path / "a.wav"))
    assert track.rate == 44_100 and np.array_equal(track.samples, SOUND)


@pytest.mark.parametrize("height", [1, 18])
def test_frames_of_any_width_are_joined_without_loss(tmp_path, height):
    for width in (*range(1, 10), *range(28, 37)):
        frames = np.random.default_rng(width).integers(0, 256, (2, height, width, 3), np.uint8)
        np.save(tmp_path / "a.npy", frames)
        video = Video(str(join(tmp_path / "a.npy", None, 8, tmp_path / "a.mov")))
        assert np.array_equal(list(video.frames([0, 1])), frames), width


@pytest.mark.parametrize("fps", [24, 30_000 / 1001, 7, 0.5])
def test_uncompressed_frames_give_the_file_that_the_encoder_would(tmp_path, fps):
    np.save(tmp_path / "a.npy", np.asfortranarray(FRAMES))
    picture = encoded_rgb(((frame, 1 / fps) for frame in FRAMES), "rawvideo", {}, "rgb24")
    write_tracks(encoded := io.BytesIO(), "mov", [picture])
    assert (
        join(tmp_path / "a.npy", None, fps, tmp_path / "a.mov").read_bytes() == encoded.getvalue()
    )


@pytest.mark.parametrize("width", [200, 201])
@pytest.mark.parametrize(("rate", "trailer"), [(192_000, 0), (8000, 2**22)])
def test_frames_are_joined_in_their_own_file_though_the_sound_overtakes_them(
    tmp_path, width, rate, trailer
):
    random = np.random.default_rng(0)
    frames = random.integers(0, 256, (16, 150, width, 3), np.uint8)
    sound = random.uniform(-1, 1, (2, 2 * rate)).astype(np.float32)
    columns = as_columns({"video": frames, "fps": 8, "audio": (sound, rate)})
    npy, wav = tmp_path / "a.npy", tmp_path / "a.wav"
    npy.write_bytes(b"".join(columns["video_path"].chunks) + bytes(trailer))
    wav.write_bytes(b"".join(columns["audio_path"].chunks))
    inode, clip = npy.stat().st_ino, join(npy, wav, 8, tmp_path / "a.mov")
    assert clip.stat().st_ino == inode and not npy.exists()
    assert clip.stat().st_size < 1.1 * (frames.nbytes + sound.nbytes)
    assert np.array_equal(list(Video(str(clip)).frames(range(16))), frames)
    assert np.array_equal(read_track(str(clip)).samples, sound)


def test_empty_or_diverged_output_is_withheld():
    with pytest.warns(UserWarning, match="withheld"):
        columns = as_columns({"video": [], "audio": (SOUND * np.inf, 16_000), "fps": 8})
    assert columns["video_path"] is None and not any(columns["audio_path"].chunks[-1])


@pytest.mark.tools
def test_torch_tensors_give_what_arrays_do(venv):
    script = Path(__file__).with_name("with_torch.py")
    found = run_script(venv, "audiobox", script, Path(arrays.__file__).resolve())
    assert found == dict.fromkeys(
        ["float32", "bfloat16", "uint8", "sound", "rate", "picture"], True
    )
