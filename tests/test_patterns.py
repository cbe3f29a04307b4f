"""Up to Python 3.11.4, a possessive repeat of a group loses its place, and matches nothing."""

import re

from tests.workers import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    sources = [*ROOT.glob("metric_tools/**/*.py"), *ROOT.glob("runner/**/*.py")]
    assert POSSESSIVE_GROUP.search("(?:a(?!b))*+")
    found = [path for path in sources if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))]
    assert not found, "write (?>(?:...)*) in place of (?:...)*+"
