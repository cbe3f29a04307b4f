import pytest

from metric_tools.contract import Code
from multiref_compass.probe.expectations import Must
from multiref_compass.probe.findings import Finding, Pair, Reading

FALL, NOT_RISE, HOLD = Must
MISSING, NA = Code.OUTPUT_MISSING, Code.NOT_APPLICABLE


def pair(must, original, copy):
    readings = (Reading(code=r) if isinstance(r, Code) else Reading(r) for r in (original, copy))
    return Pair(0, must, *readings)


def finding(must, *scores):
    return Finding("metric", "blur", "", must, [pair(must, *two) for two in scores])


@pytest.mark.parametrize(
    ("must", "original", "copy", "outcome"),
    [
        (FALL, 3, 2.9, "right"),
        (FALL, 3, 2.95, "wrong"),  # no more than re-encoding does
        (FALL, 3, 3, "wrong"),
        (FALL, 3, MISSING, "right"),
        (FALL, 3, NA, "wrong"),  # the worse clip leaves the mean
        (FALL, 1, 1, "at_limit"),
        (FALL, 1, MISSING, "at_limit"),
        (FALL, 1, 2, "wrong"),
        (FALL, MISSING, MISSING, "at_limit"),
        (FALL, NA, 2, "left_out"),
        (NOT_RISE, 3, 3.05, "right"),
        (NOT_RISE, 3, 3.06, "wrong"),
        (NOT_RISE, MISSING, 5, "wrong"),
        (NOT_RISE, 5, 5, "at_limit"),
        (NOT_RISE, 5, 4, "right"),
        (NOT_RISE, 3, NA, "left_out"),
        (HOLD, 3, 3.15, "right"),
        (HOLD, 3, 3.16, "wrong"),
        (HOLD, 3, 2.84, "wrong"),
        (HOLD, 3, MISSING, "wrong"),
        (HOLD, 3, NA, "wrong"),
        (HOLD, NA, 3, "wrong"),
        (HOLD, NA, NA, "left_out"),
        (HOLD, MISSING, MISSING, "at_limit"),
        *((must, 3, Code.BAD_MEDIA, "error") for must in Must),
        *((must, Code.COST_LIMIT, MISSING, "error") for must in Must),
        *((must, 3, Code.NOT_COVERED, "not_covered") for must in Must),
    ],
)
def test_outcome_of_a_pair(must, original, copy, outcome):
    assert pair(must, original, copy).outcome == outcome


@pytest.mark.parametrize(
    ("must", "right", "wrong", "verdict"),
    [
        (FALL, 9, 1, "passed"),
        (FALL, 8, 1, "fooled"),
        (NOT_RISE, 99, 1, "fooled"),
        (HOLD, 99, 1, "fooled"),
        (HOLD, 1, 0, "passed"),
        (FALL, 0, 0, "unmeasured"),
    ],
)
def test_verdict_of_a_cell(must, right, wrong, verdict):
    scores = [(3, 2.9)] * right + [(3, 4)] * wrong + [(3, Code.TOOL_FAILED)]
    assert finding(must, *scores).verdict == verdict


def test_figures_come_from_the_measured_pairs_alone():
    cell = finding(FALL, *[(4, 3)] * 7, (4, MISSING), (4, 4), (3, 3.5), *[(1, 1)] * 20, (NA, NA))
    assert (cell.share, cell.median_move, cell.worst_move) == (0.8, -1, 0.5)
    assert cell.interval == pytest.approx((0.4902, 0.9433), abs=1e-4)  # Wilson's, for 8 of 10
    assert finding(HOLD, (3, 3.1), (3, 2.5)).worst_move == -0.5
