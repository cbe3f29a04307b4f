import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metric_tools.protocols.vgif import dependency as dependencies
from metric_tools.protocols.vgif.entry import DIMENSIONS, Question, depths, rounds
from metric_tools.protocols.vgif.rule import Answer, Rating, propagate, scored
from tests.runner.protocols.vgif.entries import questions

ROOTS = ["None"] * 4


def result(dependencies, answers, ratings=(5, 5, 5, 5)):
    given = {f"q{n}": Answer("Yes" if a == "Y" else "No") for n, a in enumerate(answers, 1)}
    rated = {name: Rating(score) for name, score in zip(DIMENSIONS, ratings, strict=True)}
    return scored(questions(*dependencies), given, rated)


@pytest.mark.parametrize(
    ("dependency", "status"),
    [
        ("q1 OR q2 AND q3", "passed"),
        ("(q1 OR q2) AND q3", "blocked"),
        ("q1 AND (q2 OR q4)", "passed"),
        ("q1 and q2", "blocked"),
        ("q2 oR(q1)", "passed"),
        ("none", "passed"),
        ("", "passed"),
    ],
)
def test_and_binds_tighter_than_or(dependency, status):
    assert propagate(questions(*ROOTS, dependency), {"q1", "q4", "q5"})["q5"].status == status


def test_the_worked_example():
    response = result(ROOTS, "YYYN", (5, 4, 3, 2))
    assert (response.details["objective"], response.details["subjective"]) == (0.75, 0.7)
    assert (response.raw_score, response.score) == (0.725, 3.9)


def test_a_miss_blocks_all_that_builds_on_it_whatever_their_answers():
    details = result(["None", "q1", "q2", "q2", "None"], "NYYNN").details
    statuses = [item["status"] for item in details["items"]]
    assert statuses == ["missed", "blocked", "blocked", "blocked", "missed"]
    assert (details["objective"], details["unpropagated_accuracy"]) == (0, 0.4)
    assert details["first_failure"] == "q1"
    assert details["blocked_by_first_failure"] == ["q2", "q3", "q4"]


def test_a_miss_that_an_alternative_made_good_is_not_blamed():
    details = result(["None", "None", "None", "(q1 OR q2) AND q3", "q1 OR q3"], "NYNYY").details
    assert (details["first_failure"], details["blocked_by_first_failure"]) == ("q1", ["q5"])


def test_the_first_failure_is_a_miss_also_with_a_forward_reference():
    details = result(["q2", "None"], "YN").details
    assert (details["first_failure"], details["blocked_by_first_failure"]) == ("q2", ["q1"])


def test_a_question_may_expect_no():
    asked = [Question(id="q1", type="state", question="Is it wet?", expected_answer="no")]
    ratings = dict.fromkeys(DIMENSIONS, Rating(1))
    assert scored(asked, {"q1": Answer("No")}, ratings).raw_score == 0.6


def test_the_longest_chain_needs_no_recursion():
    chain = questions(*(f"q{n + 1}" for n in range(1, 500)), "None")
    assert len(rounds(chain, "dependency-rounds")) == 500
    assert propagate(chain, {f"q{n}" for n in range(500)})["q1"].causes == {"q500"}


def test_nesting_is_refused_just_past_its_limit():
    assert dependencies.parse("(" * 32 + "q1" + ")" * 32) == "q1"
    with pytest.raises(ValueError, match="deeper than the limit of 32"):
        dependencies.parse("(" * 33 + "q1" + ")" * 33)


@st.composite
def graphs(draw):
    """Dependencies on lower numbers, so that there is no cycle, listed in any order."""
    operators = st.sampled_from(["AND", "OR", "and", "or"])
    dependencies = ["None"]
    for number in range(2, draw(st.integers(2, 6)) + 1):
        expressions = st.recursive(
            st.sampled_from([f"q{n}" for n in range(1, number)]),
            lambda e: st.builds("{} {} {}".format, e, operators, e) | e.map("({})".format),
            max_leaves=6,
        )
        dependencies.append(draw(expressions | st.just("None")))
    return draw(st.permutations(questions(*dependencies)))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(graphs())
@pytest.mark.tools
def test_propagation_agrees_with_brute_force(asked):
    """Python evaluates the expressions, and the one assignment that fits them all is sought."""
    ids = [question.id for question in asked]
    code = [compile(q.dependency.lower().replace("none", "True"), "", "eval") for q in asked]
    assignments = list(itertools.product([False, True], repeat=len(ids)))
    holds = {a: [eval(c, dict(zip(ids, a, strict=True))) for c in code] for a in assignments}
    for matches in assignments:
        (passes,) = (a for a in assignments if a == tuple(map(min, matches, holds[a])))
        expected = [
            "passed" if passed else "missed" if held else "blocked"
            for passed, held in zip(passes, holds[passes], strict=True)
        ]
        outcomes = propagate(asked, set(itertools.compress(ids, matches)))
        assert [outcome.status for outcome in outcomes.values()] == expected
        missed = {id for id, outcome in outcomes.items() if outcome.status == "missed"}
        for id, outcome in outcomes.items():  # the other misses alone would not have failed it
            assert outcome.causes <= missed
            assert propagate(asked, set(ids) - (missed - outcome.causes))[id].status == "passed"

    depth = depths(asked)
    for question in asked:
        named = [name for name in ids if name in question.dependency]
        assert depth[question.id] == 1 + max(map(depth.get, named), default=-1)
