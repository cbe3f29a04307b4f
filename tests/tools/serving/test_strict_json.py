import pytest

from metric_tools.serving.strict_json import MAX_DEPTH, loads, truth_taken_for_number


def test_nesting_has_a_limit():
    assert loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(ValueError, match="nested more than"):
            loads("[" * depth + "]" * depth)


def test_key_may_repeat_only_in_another_object():
    assert loads('{"a": {"a": 1}, "b": {"a": 2}}') == {"a": {"a": 1}, "b": {"a": 2}}
    with pytest.raises(ValueError, match="'a' stands twice"):
        loads(r'[{"a": 1, "\u0061": 1}]')


@pytest.mark.parametrize(
    ("given", "read", "place"),
    [
        ({"lines": [{"n": 1}, {"n": True}]}, {"lines": [{"n": 1}, {"n": 1}]}, "lines.1.n"),
        ({"score": False}, {"score": 0.0}, "score"),
        ({"doubtful": True, "unread": True}, {"doubtful": True}, ""),
        ({"score": "4"}, {"score": 4.0}, ""),
    ],
)
def test_truth_value_that_was_read_as_a_number_is_found(given, read, place):
    assert truth_taken_for_number(given, read) == place
