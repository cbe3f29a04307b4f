import pandas as pd
import pytest

from tests.commands import run


@pytest.fixture
def history(tmp_path):
    def history(*arguments, status=0):
        result = run("history", *arguments, "--output", tmp_path / "out", status=status)
        history.printed = " ".join(result.output.split())
        if status:
            return None
        words = dict.fromkeys(("drop", "standing", "trained_on", "hacking"), "")
        types = dict.fromkeys(words, str)
        return pd.read_csv(tmp_path / "out/history.csv", dtype=types).fillna(words)

    return history
