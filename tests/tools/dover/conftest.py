import json

import pytest

from tests.tools.dover import synthetic


@pytest.fixture(scope="session")
def golden(shared):
    return json.loads((shared / "parity/dover.golden.json").read_text())


@pytest.fixture(scope="session")
def synthetic_cache(venv, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dover-models")
    checkpoint = synthetic.install(venv, shared, folder)
    yield folder
    checkpoint.unlink()  # pytest keeps its folders, and this file is large
