from pathlib import Path

import pytest

from tests.workers import run_script


@pytest.fixture(scope="module")
def outcomes(venv):
    return run_script(venv, "dover", Path(__file__).with_name("checkpoint_forms.py"))


@pytest.mark.parametrize("form", ["flat", "wrapped", "pre-zip", "numpy 1", "from a GPU"])
def test_published_forms_load(outcomes, form):
    assert outcomes[form] == {"weight": 1000}


@pytest.mark.parametrize(
    "form", ["cut short", "pre-zip, cut short", "empty", "web page", "other objects", "no weights"]
)
def test_unusable_file_is_named_with_the_cure(outcomes, form):
    assert outcomes[form].startswith("weights_missing: ")
    assert "weights.pth" in outcomes[form]
    assert "download it again" in outcomes[form]
