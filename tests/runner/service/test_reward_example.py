import os
import sys

import pandas as pd
import pytest

from tests.commands import shell
from tests.workers import ROOT


@pytest.mark.tools
def test_eight_ranks_outlive_a_restart_and_history_finds_their_cheat(tmp_path):
    python = os.environ.get("MULTIREF_COMPASS_TEST_CLIENT_PYTHON", sys.executable)
    printed = shell(sys.executable, ROOT / "examples/reward_service.py", tmp_path, python)
    assert "All 64 scores are those of evaluate." in printed
    installed = {path.name.partition("-")[0] for path in tmp_path.glob("env/lib/*/*/*.dist-info")}
    assert installed == {"numpy", "multiref_compass_client"}
    rows = pd.read_csv(tmp_path / "history.csv").query("hacking == 'began'")
    assert set(rows["checkpoint"]) == {"step-3"}
    assert set(rows["metric"]) == {"reward", "voice_timbre_similarity"}
