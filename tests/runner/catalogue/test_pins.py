import bz2
import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from metric_tools.contract import Unscored
from metric_tools.models.weights import fetch, require_obtainable
from metric_tools.serving.spec import Weights
from multiref_compass.catalogue.backend import with_weights
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import tool
from multiref_compass.files.digests import FileDigests
from multiref_compass.settings import Settings
from tests.servers import served

PINNED, NEWEST = "1" * 40, "2" * 40
LIPS = "speech_lip_synchronization"
FETCH = """
import sys, pathlib
from metric_tools.models.weights import fetch
from metric_tools.serving.spec import Weights
fetch(Weights.model_validate_json(sys.argv[1]), pathlib.Path(sys.argv[2]))
"""


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("name", ["dover", "entity", "speaker", "syncnet"])
def test_every_default_model_of_these_tools_is_pinned(name):
    spec = tool(name).spec
    for weights in map(spec.weights_of, spec.models.values()):
        assert list(weights.sha256) == (weights.files or ["model.safetensors"])


@pytest.fixture
def lip_sync(tmp_path):
    for weights in tool("syncnet").spec.weights:
        path = tmp_path / weights.repo / weights.files[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"placed by hand")
    settings = Settings.without_run(disable_stable_face_filter=True)
    backend = choose_backends([LIPS], load_profile("reference"), settings)[LIPS]
    return lambda: with_weights(backend, tmp_path, FileDigests())


def test_file_that_lacks_its_pin_is_refused_with_the_authors_own_copy(lip_sync):
    assert "joonson/syncnet_python" in lip_sync().unavailable.reason


def test_pin_changes_no_cache_key(lip_sync, monkeypatch):
    models = tool("syncnet").spec.weights
    for weights in models:
        monkeypatch.delitem(weights.sha256, weights.files[0])
    unpinned = lip_sync()
    for weights in models:
        monkeypatch.setitem(weights.sha256, weights.files[0], sha256(b"placed by hand"))
    assert lip_sync().unavailable is None
    assert lip_sync().identity == unpinned.identity


class Hub(BaseHTTPRequestHandler):
    """A repository whose one file was replaced after the pinned commit."""

    def do_GET(self):
        commit = PINNED if f"/resolve/{PINNED}/" in self.path else NEWEST
        self.send_response(200 if "/resolve/" in self.path else 404)
        self.send_header("Content-Length", len(commit))
        self.send_header("ETag", sha256(commit.encode()))
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(commit.encode())

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_new_upload_does_not_break_a_pinned_revision(tmp_path):
    pin = {"w.bin": sha256(PINNED.encode())}
    weights = Weights(name="m", repo="owner/m", files=["w.bin"], sha256=pin, revision=PINNED)
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        env = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        words = [sys.executable, "-c", FETCH, weights.model_dump_json(), tmp_path / "models"]
        process = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        hub.shutdown()
    assert process.returncode == 0, process.stderr
    assert (tmp_path / "models/owner/m/w.bin").read_text() == PINNED


def test_a_file_at_its_makers_is_unpacked_and_held_to_its_pin(tmp_path):
    packed, cache = tmp_path / "w.dat.bz2", tmp_path / "models"
    with served(tmp_path) as makers:
        urls, pin = {"w.dat": f"{makers.url}/w.dat.bz2"}, {"w.dat": sha256(b"right")}
        weights = Weights(name="m", repo="owner/m", files=["w.dat"], urls=urls, sha256=pin)
        with pytest.raises(Unscored, match=f"404.*get w.dat by unpacking {urls['w.dat']} and put"):
            require_obtainable(weights, cache)
        packed.write_bytes(bz2.compress(b"wrong"))
        with pytest.raises(Unscored, match="does not have the pinned SHA-256"):
            fetch(weights, cache)
        assert not (cache / "owner/m/w.dat").exists()
        packed.write_bytes(bz2.compress(b"right"))
        assert (fetch(weights, cache) / "w.dat").read_bytes() == b"right"
