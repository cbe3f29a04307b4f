"""A comparison as JUnit XML: a test for each metric's margin, and one for each floor."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from multiref_compass.gate.comparison import Comparison
from multiref_compass.gate.verdict import Verdict
from multiref_compass.gate.verdict_text import NOTHING_GATED, breach_text, change_text, notes_on
from multiref_compass.leaderboard.markup import one_line

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SUITE = "multiref-compass"
OPENING = f'{_DECLARATION}<testsuites name="{_SUITE}"'
# Too little evidence is no pass, and a CI page shows a skipped test as if it were one.
_TAGS = {Verdict.PASS: "", Verdict.REGRESSION: "failure", Verdict.UNDECIDED: "error"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    kind: str
    name: str
    tag: str
    message: str
    lines: Sequence[str] = ()


def write_junit(path: Path, comparison: Comparison) -> None:
    """All text passes through `one_line`, since XML has no way to hold a control character."""
    cases = list(_cases(comparison))
    counts = {key: str(sum(case.tag == tag for case in cases)) for key, tag in _COUNTS.items()}
    totals = {"name": _SUITE, "tests": str(len(cases)), **counts}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    properties = SubElement(suite, "properties")
    facts = [("baseline", comparison.baseline_model), ("candidate", comparison.candidate_model)]
    for name, value in [*facts, *(("caveat", caveat) for caveat in comparison.caveats)]:
        SubElement(properties, "property", name=name, value=one_line(value))
    for case in cases:
        names = {"classname": f"{_SUITE}.{case.kind}", "name": one_line(case.name)}
        test = SubElement(suite, "testcase", names)
        if case.tag:
            result = SubElement(test, case.tag, message=one_line(case.message))
            result.text = "\n".join(map(one_line, case.lines))
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{_DECLARATION}{tostring(root, 'unicode')}\n", encoding="utf-8")


def _cases(comparison: Comparison) -> Iterator[_Case]:
    for name, metric in comparison.metrics.items():
        lines = [change_text(metric), *notes_on(name, metric)]
        yield _Case("margin", name, _TAGS[metric.verdict], metric.reason, lines)
    for name, floor in comparison.floors.items():
        lines = [f"The floor is {floor.floor:g}.", *map(breach_text, floor.under)]
        yield _Case("floor", name, _TAGS[floor.verdict], floor.reason, lines)
    for name, why in comparison.left_out.items():
        yield _Case("left_out", name, "skipped", why)
    if not (comparison.metrics or comparison.floors):
        yield _Case("margin", "all", "error", NOTHING_GATED)
