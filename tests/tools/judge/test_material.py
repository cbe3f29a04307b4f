"""What reaches the server, and how."""

import io
import json
import wave

import av
import numpy as np
import pytest
from PIL import Image

from metric_tools.media import Video, has_sound, read_sound
from tests import clips
from tests.judge_server import ACCESS_TOKEN
from tests.workers import ROOT, run_script

PROMPT = '@Image1 waves. @Image2 says, "Good morning."'
CHECKLIST = {
    "visual": [{"question": "Does someone bow?", "category": "Important Action"}],
    "audio": ["Is a bell heard?"],
    "speech": [{"text": "Good evening."}],
    "temporal": [{"question": "Are there two shots?", "kind": "cuts"}],
}


@pytest.fixture
def full(folder):
    return {
        "prompt": PROMPT,
        "reference_image_paths": [folder / "red.png", folder / "blue.png"],
        "reference_video_path": folder / "person.mp4",
        "inputs": {"checklist": CHECKLIST},
    }


def received(server, tmp_path, index=0):
    path = tmp_path / f"received{index}.mp4"
    path.write_bytes(server.requests[-1].media("video")[index])
    return str(path)


def pixels(jpeg):
    return np.array(Image.open(io.BytesIO(jpeg)))


@pytest.mark.parametrize(
    ("task", "images", "videos", "prompt"),
    [
        ("anatomical_consistency", 0, 1, False),
        ("paste_artifact", 2, 2, True),
        ("detail_preservation", 2, 2, True),
        ("detail_binding", 2, 2, True),
        ("visual_event_sound_alignment", 0, 1, False),
        ("source_correctness", 1, 1, True),
        ("stable_speaking_frontal_face", 0, 1, True),
        ("visual_task_following", 2, 2, False),
        ("audio_task_following", 0, 1, False),
        ("temporal_order_following", 0, 1, False),
        ("speech_content_accuracy", 2, 2, True),
    ],
)
def test_each_rubric_gets_its_material_and_no_name(
    gemini, server, full, task, images, videos, prompt
):
    gemini(task, **full)
    call, *more = server.requests
    assert [PROMPT in call.text for call in more] == [True] * ("event_sound" in task)
    assert (len(call.media("image")), len(call.media("video"))) == (images, videos)
    assert (PROMPT in call.text) is prompt
    assert (call.parts[0][0], call.parts[-1][0]) == ("video", "text")
    assert not any(name in call.text for name in ("acme", ".png", ".mp4", "/tmp"))


def test_references_arrive_behind_their_labels(either, server, full):
    either("detail_binding", **full)
    parts = server.requests[0].parts
    for name, channel in (("@Image1", 0), ("@Image2", 2)):
        _, jpeg = parts[parts.index(("text", f"Reference {name}")) + 1]
        assert pixels(jpeg)[0, 0].argmax() == channel
    assert "Reference @Video1" in server.requests[0].text


def test_an_order_question_brings_the_references_that_it_names(gemini, server, full):
    temporal = [{"question": "Does @Image2 sit, then stand?", "kind": "order"}]
    gemini("temporal_order_following", **full | {"inputs": {"checklist": {"temporal": temporal}}})
    assert [pixels(jpeg)[0, 0].argmax() for jpeg in server.requests[0].media("image")] == [2]


def test_gemini_gets_the_frame_rate_and_only_the_generated_sound(gemini, server, full, tmp_path):
    gemini("detail_binding", options={"fps": 6}, **full)
    call = server.requests[0]
    assert call.raw_parts[0]["videoMetadata"] == {"fps": 6}
    assert call.raw_parts[0]["mediaProcessing"] == "STATIC"
    assert call.headers["x-goog-api-key"] == "sesame-1234"
    assert call.path.endswith("/v1beta/models/model:generateContent")
    sent = [received(server, tmp_path, index) for index in (0, 1)]
    assert [(Video(path).frame_count, has_sound(path)) for path in sent] == [
        (50, True),
        (25, False),
    ]


def test_the_protocols_models_are_the_default(gemini, server, full):
    for task in ("anatomical_consistency", "detail_binding"):
        gemini(task, options={"judge": None}, **full)
    assert [c.model for c in server.requests] == ["gemini-3.1-pro-preview", "gemini-3.8-flash"]


def test_tags_are_stripped_and_the_picture_is_untouched(gemini, server, folder, tmp_path):
    def tag(stream):
        stream.metadata["handler_name"] = "acme handler"
        stream.set_display_rotation(90)

    path = folder / "tagged.mp4"
    with clips.writing(path) as container:
        container.metadata["comment"] = "made by acme"
        clips.mux(container, clips.picture_track(container, clips.numbered(20), tag=tag))
    assert all(mark in path.read_bytes() for mark in (b"by acme", b"acme handler", b"x264 - core"))
    gemini(video_path=path)
    (sent,) = server.requests[0].media("video")
    assert b"acme" not in sent
    assert b"x264" not in sent
    before, after = (
        list(Video(p).frames(range(20))) for p in (str(path), received(server, tmp_path))
    )
    assert np.array_equal(before, after)
    assert after[0].shape == (64, 48, 3)


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4", "sound_codec": "pcm_s16le"}),
        ("a.mov", {"sound_codec": "pcm_s16le"}),
        ("a.webm", {"codec": "libvpx", "sound_codec": "libopus"}),
    ],
)
def test_other_formats_become_mp4_with_the_sound_in_step(
    gemini, server, folder, tmp_path, name, codecs
):
    sound = np.concatenate([np.zeros(16_000, np.float32), clips.tone(1)])
    clips.write_clip(folder / name, clips.numbered(40), fps=20, sound=sound, **codecs)
    assert gemini(video_path=folder / name).score == 5
    sent = received(server, tmp_path)
    with av.open(sent) as container:
        assert "mp4" in container.format.name
    assert [clips.number_of(frame) for frame in Video(sent).frames([0, 39])] == [0, 39]
    onsets = [np.argmax(np.abs(read_sound(p)) > 0.2) for p in (sent, str(folder / name))]
    assert onsets[0] == pytest.approx(onsets[1], abs=160)


@pytest.mark.parametrize("damage", ["cut", "zeroed", "text", "absent"])
def test_a_broken_clip_costs_no_call(either, server, folder, damage):
    noise = np.random.default_rng(0).integers(0, 256, (30, 48, 64, 3), np.uint8)
    path = folder / f"{damage}.mp4"
    with clips.writing(path, movflags="+faststart") as container:
        clips.mux(container, clips.picture_track(container, noise))
    whole = path.read_bytes()
    third = len(whole) // 3
    zeroed = whole[:third] + bytes(third) + whole[2 * third :]
    path.write_bytes({"cut": whole[:-third], "zeroed": zeroed}.get(damage, b"not a video"))
    if damage == "absent":
        path.unlink()
    response = either("visual_task_following", video_path=path, prompt=PROMPT)
    assert (response.code, server.requests) == ("bad_media", [])


@pytest.fixture(scope="module")
def large(folder):
    noise = np.random.default_rng(0).integers(0, 256, (16, 480, 720, 3), np.uint8)
    clips.write_clip(folder / "large.mp4", noise, options={"qp": "1", "preset": "ultrafast"})
    assert (folder / "large.mp4").stat().st_size > 9 * 2**20  # two chunks of an upload
    return folder / "large.mp4"


def test_a_large_clip_is_uploaded_once_and_again_when_it_expires(gemini, server, large, tmp_path):
    for model in ("pro", "flash"):
        assert gemini(video_path=large, options={"judge": f"gemini:{model}"}).score == 5
    assert (server.uploads, [call.parts[0][0] for call in server.requests]) == (1, ["file"] * 2)
    (tmp_path / "up.mp4").write_bytes(server.files["files/f1"])
    assert Video(str(tmp_path / "up.mp4")).frame_count == 16

    server.files.clear()
    assert (gemini(video_path=large).score, server.uploads) == (5, 2)


def test_an_upload_that_fails_is_an_error(gemini, server, large):
    server.upload_ends = "FAILED"
    assert (gemini(video_path=large).code, server.requests) == ("judge_failed", [])


def test_a_gateway_gets_a_bearer_key_and_large_clips_inline(gemini, server, base_url, large):
    server.has_files_api = False
    options = {"base_url": f"{base_url}/v1beta/"}
    assert gemini(video_path=large, options=options, secrets={"bearer": "gate"}).score == 5
    (call,) = server.requests
    assert (call.headers["authorization"], call.parts[0][0]) == ("Bearer gate", "video")
    assert call.path.count("v1beta") == 1


def test_a_setting_that_the_server_does_not_know_is_dropped(gemini, openai, server):
    server.faults = [(400, {"error": {"message": 'Unknown name "mediaProcessing"'}}, {})]
    assert gemini().score == 5
    assert "mediaProcessing" not in server.requests[-1].raw_parts[0]
    server.faults = [(400, {"error": {"message": "Unsupported", "param": "temperature"}}, {})]
    assert openai().score == 5
    assert "temperature" not in server.requests[-1].body


@pytest.fixture(scope="module")
def private_key(venv):
    return run_script(venv, "judge", ROOT / "tests/tools/judge/new_private_key.py")


@pytest.fixture
def service_account(server, private_key):
    account = {"project_id": "lab", "client_email": "judge@lab.test", "private_key": private_key}
    return {"service_account": json.dumps(account | {"token_uri": server.token_uri})}


def test_vertex_trades_a_service_account_for_a_token(gemini, server, service_account, large):
    response = gemini(secrets=service_account, options={"location": "eu-1"}, video_path=large)
    assert (response.score, server.uploads) == (5, 0)
    (call,) = server.requests
    assert "/v1beta1/projects/lab/locations/eu-1/publishers/google/" in call.path
    assert call.headers["authorization"] == f"Bearer {ACCESS_TOKEN}"


def test_a_rejected_service_account_stops_the_run(gemini, server, service_account):
    server.token_status = 400
    assert (gemini(secrets=service_account).code, server.requests) == ("credentials", [])


@pytest.mark.parametrize("secrets", [{}, {"service_account": "{}"}, {"api_key": "two\nlines"}])
def test_gemini_without_usable_credentials_makes_no_call(gemini, server, secrets):
    assert (gemini(secrets=secrets).code, server.requests) == ("credentials", [])


def test_a_server_of_ones_own_gets_timed_frames_and_needs_no_key(openai, server):
    assert openai(secrets={}).score == 5
    (call,) = server.requests
    numbers = [clips.number_of(pixels(jpeg)) for jpeg in call.media("image")]
    assert numbers == [3, 9, 15, 21, 28, 34, 40, 46]
    assert ("text", "1.88 s") in call.parts
    assert not call.media("audio")


def test_a_model_that_hears_gets_the_generated_sound_as_its_own_part(openai, server, full):
    openai("detail_binding", options={"hears": True}, **full)
    (sound,) = server.requests[0].media("audio")
    with wave.open(io.BytesIO(sound)) as file:
        assert file.getnframes() / file.getframerate() == pytest.approx(2, abs=0.1)


def test_frames_thin_out_to_meet_the_image_limit(openai, server, full):
    openai("detail_binding", options={"max_images": 8}, **full)
    images = server.requests[0].media("image")
    assert len(images) == 8
    assert [clips.number_of(pixels(jpeg)) for jpeg in images[:5]] == [5, 15, 25, 35, 45]


def test_references_are_never_dropped_to_meet_the_image_limit(openai, server, full):
    response = openai("detail_binding", options={"max_images": 4}, **full)
    assert (response.code, server.requests) == ("bad_request", [])
    assert "at least 5 images" in response.reason
