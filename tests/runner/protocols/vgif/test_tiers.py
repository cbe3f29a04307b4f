import pytest

from tests.commands import records
from tests.runner.protocols.vgif.test_evaluate import KEY, ROUNDS, evaluate

__all__ = ["evaluate"]  # the fixture


@pytest.mark.sweep
@pytest.mark.parametrize(("tier", "jobs"), [("flex", 0), ("batch", 4)])
def test_rounds_go_through_the_gateway_on_a_cheaper_tier(evaluate, server, tmp_path, tier, jobs):
    evaluate(*ROUNDS, "--judge-tier", tier)
    assert records(tmp_path / "run")[0]["raw_score"] == 0.6
    assert [bill.tier for bill in server.bills] == [tier] * 4
    assert len(server.batches.jobs) == jobs and not server.files
    assert {call.headers["authorization"] for call in server.requests} == {f"Bearer {KEY}"}
