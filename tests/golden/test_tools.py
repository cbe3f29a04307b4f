"""The tools that run a model give what their goldens hold."""

import pytest

from tests.golden import files
from tests.golden.observing import REMOTE_JUDGE, observing
from tests.workers import SYNTHETIC

pytestmark = pytest.mark.tools


@pytest.mark.parametrize("tool", sorted({tool for tool, _ in files.declared()} - {REMOTE_JUDGE}))
def test_the_goldens_hold(venv, request, subtests, tool):
    models = request.getfixturevalue("reference_models") if tool in SYNTHETIC else None
    with observing(venv, tool, models) as observe:
        for task in (task for name, task in files.declared() if name == tool):
            with subtests.test(task):
                files.assert_holds(tool, task, observe(task))
