import pytest

from tests.tools.syncnet import synthetic


@pytest.fixture(scope="session")
def one_face_models(venv, shared, tmp_path_factory):
    cache = tmp_path_factory.mktemp("models")
    synthetic.install(venv, shared, cache)
    return cache
