"""Nothing is kept under a clip's digest that other bytes made."""

import shutil
import uuid

import pytest

from metric_tools.contract import Sample, Unscored, Usage
from metric_tools.judge.mp4 import anonymous_mp4
from metric_tools.judging import material, stills
from metric_tools.judging import material as sound
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Provider, Reply
from metric_tools.storage.store import Store, file_digest
from tests.clips import numbered, tone, write_clip


class Files:
    """Clips A and B, either of which can be renamed over `path`."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "clip.mp4"
        write_clip(folder / "a.mp4", numbered(10), sound=tone(0.4))
        write_clip(folder / "b.mp4", numbered(50), sound=tone(2, 880))
        with (folder / "a.mp4").open("ab") as file:  # so that no other test has made anything of it
            file.write(b"\0\0\0\x18free" + uuid.uuid4().bytes)
        self.put("a")
        self.clip = material.generated_clip(Sample(video_path=str(self.path)))

    def put(self, name):
        shutil.copy(self.folder / f"{name}.mp4", self.folder / "next").replace(self.path)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


class Digester(Provider):
    """Replies with the digest of what it finds at the clip's path."""

    name, hears, identity = "digester", False, {}

    def __init__(self, folder, afterwards=lambda: None):
        self.folder, self.afterwards = folder, afterwards

    def reply_cache(self):
        return Store(self.folder / "replies")

    def write(self, prompt):
        reply = Reply(file_digest(prompt.clips[0].path))
        self.afterwards()
        return reply

    answer = write


def test_reply_about_another_clip_is_never_asked_for_or_kept(files):
    judge = Judge(Digester(files.folder), Usage())
    files.put("b")
    with pytest.raises(Unscored, match="changed while") as raised:
        judge.write_text([files.clip], "task")
    assert (raised.value.code, judge.usage.calls) == ("bad_media", 0)
    files.put("a")
    assert judge.write_text([files.clip], "task") == files.clip.digest


def test_reply_is_kept_if_the_clip_changes_only_after_it_was_sent(files):
    judge = Judge(Digester(files.folder, lambda: files.put("b")), Usage())
    judge.write_text([files.clip], "task")
    files.put("a")
    assert (judge.write_text([files.clip], "task"), judge.usage.calls) == (files.clip.digest, 1)


READERS = {
    "mp4": lambda clip: anonymous_mp4(clip, sound=True),
    "frames": lambda clip: stills._clip_frames(clip, 4, 64),
    "sound": stills._sound,
    "audibility": sound._as_heard,
}


@pytest.mark.parametrize("read", READERS.values(), ids=list(READERS))
def test_what_is_sent_is_made_only_from_the_hashed_bytes(files, read):
    files.put("b")
    with pytest.raises(Unscored, match="changed while"):
        read(files.clip)
    files.put("a")
    assert read(files.clip)


def test_clip_that_is_swapped_and_restored_during_a_read_is_refused(files):
    with pytest.raises(Unscored, match="changed while"), material.reading(files.clip):
        files.path.rename(files.folder / "aside")  # it keeps the inode from being used again
        files.put("b")
        files.put("a")


def test_sound_of_another_clip_is_not_kept(files):
    with pytest.raises(Unscored, match="changed while"), material.reading(files.clip):
        files.put("b")
        sound.samples_of(files.clip)
    files.put("a")
    with material.reading(files.clip):
        assert len(sound.samples_of(files.clip)) < 16_000
