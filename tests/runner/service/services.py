"""A service on the loopback, in a thread of this process or as the command."""

import base64
import json
import os
import re
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from multiref_compass.cli import serve
from multiref_compass.service.server.serving import service
from tests import commands

TOKEN = "a-token-for-the-loopback-service"


def flags(toy, *more):
    chosen = ("--profile", toy.folder / "toy.yaml", "--metrics", "toy", "--runtime", toy.runtime)
    return [*map(str, (*chosen, "--port", 0, *more))]


def variables(toy, token=""):
    return {
        "MULTIREF_COMPASS_CACHE_ROOT": str(toy.folder / "root"),
        "MULTIREF_COMPASS_TOKEN": token,
    }


@contextmanager
def serving(toy, *more, token=""):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables(toy, token).items():
            patch.setenv(name, value)
        with service(**serve.command.make_context("serve", flags(toy, *more)).params) as ready:
            thread = threading.Thread(target=ready.run)
            thread.start()
            try:
                yield Caller(ready.url, toy)
            finally:
                ready.server.should_exit = True
                (toy.folder / "gate").touch()
                thread.join()


@contextmanager
def started(*arguments, variables=None):
    """Yields the process, with its `url`."""
    process = commands.start("serve", *arguments, variables=variables)
    try:
        said = ""
        while not (found := re.search(r"serving .* at (\S+)", said)):
            line = process.stdout.readline()
            assert line, said
            said += line
        process.url = found[1]
        yield process
    finally:
        process.terminate()
        process.said = said + process.communicate()[0]


def b64(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def request(clip=None, rewards=None, prompt="A cat.", path=None, **metadata):
    video = {"video_b64": b64(clip)} if path is None else {"video_path": os.fspath(path)}
    return {
        "history": [{"text": prompt} | video],
        "required_rewards": rewards,
        "metadata": metadata,
    }


class Caller:
    def __init__(self, url, toy):
        self.url, self.toy, self.root = url, toy, toy.folder / "root"

    def connect(self):
        return closing(HTTPConnection(self.url.removeprefix("http://"), timeout=120))

    def call(self, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        with self.connect() as connection:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return SimpleNamespace(status=reply.status, headers=reply.headers, body=reply.read())

    def score(self, *requests, **headers):
        reply = self.call("POST", "/score", {"requests": list(requests)}, **headers)
        assert reply.status == 200, reply.body
        return SimpleNamespace(**json.loads(reply.body))

    def error(self, one):
        reply = self.score(one)
        assert reply.results == [{}] and set(reply.outcomes[0].values()) == {"error"}
        return reply.errors[0]["toy"]

    def files_held(self):
        return [path for path in self.root.glob("scorers/*/media/**/*") if path.is_file()]

    def open_gates(self):
        """The toy's `wait` looks beside its clip, which is the service's copy."""
        for clip in self.root.glob("scorers/*/media/*/*/generated-clip.mp4"):
            clip.with_name("gate").touch()

    def logs(self):
        return "".join(log.read_text() for log in self.root.glob("scorers/*/logs/*"))
