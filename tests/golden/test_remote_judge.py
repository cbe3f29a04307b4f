"""The remote judge sends and scores what its goldens hold. Needs no torch, weights or data."""

import pytest

from tests.golden import files
from tests.golden.observing import REMOTE_JUDGE, observing


@pytest.fixture(scope="module")
def observe(venv):
    with observing(venv, REMOTE_JUDGE) as observe:
        yield observe


@pytest.mark.parametrize("task", [task for tool, task in files.declared() if tool == REMOTE_JUDGE])
def test_the_golden_holds(observe, task):
    files.assert_holds(REMOTE_JUDGE, task, observe(task))
