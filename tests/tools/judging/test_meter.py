from metric_tools.judging.meter import usage_of
from metric_tools.judging.provider import Reply


def test_a_text_with_no_output_count_is_unknown_only_where_it_is_billed():
    reply = Reply("{}", input_tokens=900)  # as from a local model, whose answer is read off
    billed, local = usage_of(reply), usage_of(reply, is_billed=False)
    assert (billed.input_tokens, billed.estimated_calls) == (0, 1)
    assert (local.input_tokens, local.estimated_calls) == (900, 0)
