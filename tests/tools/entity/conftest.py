import pytest

from tests.tools.entity import synthetic, yunet
from tests.tools.entity.rows import frame_of


@pytest.fixture(scope="session")
def synthetic_cache(venv, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("entity-models")
    checkpoint = synthetic.install(venv, shared, folder)
    yield folder
    checkpoint.unlink()  # pytest keeps its folders, and this file is large


@pytest.fixture(scope="session")
def marked(data):
    """1280x720, so twice the face detector's scale; the marker is its cell (8, 1)."""
    frame = frame_of(data / "s2v/lawn_source.mp4", 0)
    frame[64:128, 512:576] = yunet.MARKER
    return frame
