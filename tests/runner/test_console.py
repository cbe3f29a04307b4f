from multiref_compass.console import aligned


def test_wide_characters_align_and_text_stays_as_it_is():
    rows = [("模型", "007", ""), ("  a", "1e3", "note")]
    assert aligned(rows) == "模型  007\n  a   1e3  note"
    assert aligned([("模型", "4.0 "), ("a", "10.0*")], " ", figures=True) == "模型  4.0\na    10.0*"
    assert aligned([]) == ""
