import pytest

from metric_tools.media import Video, read_sound
from tests.clips import numbered, tone, write_frames, write_sound


def test_judge_sees_a_folders_frames_and_hears_the_sound_beside_it(gemini, server, folder):
    frames = write_frames(folder / "frames", numbered(16))
    sound = write_sound(folder / "beside.wav", tone(2))
    response = gemini(
        "visual_event_sound_alignment", video_path=frames, audio_path=sound, fps=8, prompt="A bell."
    )
    assert response.status != "error", response.reason
    (folder / "sent.mp4").write_bytes(server.requests[0].media("video")[0])
    sent = str(folder / "sent.mp4")
    assert (Video(sent).frame_count, Video(sent).duration) == (16, 2)
    assert read_sound(sent).std() == pytest.approx(tone(2).std(), rel=0.1)
