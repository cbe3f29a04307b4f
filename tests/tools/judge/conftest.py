import uuid
from functools import partial
from pathlib import Path

import pytest

from tests.clips import flat, numbered, tone, write_clip, write_picture
from tests.judge_server import JudgeServer
from tests.workers import serving


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Files that the shared worker can read."""
    folder = tmp_path_factory.mktemp("judge")
    write_clip(folder / "acme-v2.mp4", numbered(50), sound=tone(2))
    write_clip(folder / "mute.mp4", numbered(50))
    write_clip(folder / "person.mp4", numbered(25), sound=tone(1))
    write_picture(folder / "red.png", flat((255, 0, 0)))
    write_picture(folder / "blue.png", flat((0, 0, 255)))
    return folder


@pytest.fixture(scope="session")
def worker(venv, folder, tmp_path_factory):
    with serving(venv, "judge", [folder], reply_cache=tmp_path_factory.mktemp("replies")) as ask:
        yield ask


@pytest.fixture
def server():
    with JudgeServer() as server:
        yield server


@pytest.fixture
def base_url(server):
    """The path keeps tests apart in the worker's caches, even if a port is used again."""
    return f"{server.url}/{uuid.uuid4().hex}"


def asker(worker, folder, base_url, judge):
    def ask(task="anatomical_consistency", options=None, secrets=None, inputs=None, **sample):
        options = {"judge": judge, "base_url": base_url} | (options or {})
        secrets = {"api_key": "sesame-1234"} if secrets is None else secrets
        sample.setdefault("video_path", Path(folder, "acme-v2.mp4"))
        return worker(task, options=options, inputs=inputs, secrets=secrets, **sample)

    ask.judge = judge
    return ask


@pytest.fixture
def connect(worker, folder, base_url):
    return partial(asker, worker, folder, base_url)


@pytest.fixture
def gemini(connect):
    return connect("gemini:model")


@pytest.fixture
def openai(connect):
    return connect("openai:model")


@pytest.fixture(params=["gemini", "openai"])
def either(request):
    return request.getfixturevalue(request.param)
