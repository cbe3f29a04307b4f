"""Turns a prompt into its checklist by rules, since a small model cannot write a sound one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from metric_tools.contract import Sample
from metric_tools.local_judge import vocabulary
from metric_tools.local_judge.clauses import Clause, shots_of
from metric_tools.protocols.multiref.checklist import Category, Checklist, TemporalItem, VisualItem
from metric_tools.protocols.multiref.dialogue import wanted_lines

MAX_VISUAL, MAX_AUDIO = 10, 3  # the protocol's counts
# Where a prompt asks for more than fits, the categories that weigh most are kept.
PRIORITY: list[Category] = [
    "Important Action",
    "Wearing Requirement",
    "Basic Requirement",
    "Other Detail",
]


def checklist_by_rules(sample: Sample) -> Checklist:
    shots = shots_of(sample.prompt)
    clauses = [clause for shot in shots for clause in shot]
    visual = dict.fromkeys(item for c in clauses if c.sense == "seen" for item in _visual(c.text))
    audio = dict.fromkeys(
        f'Is the sound as described: "{c.text}"?' for c in clauses if c.sense == "heard"
    )
    temporal = dict.fromkeys([*_shot_items(shots), *(i for s in shots for i in _order_items(s))])
    return Checklist(
        visual=_weightiest(list(visual)),
        audio=list(audio)[:MAX_AUDIO],
        speech=wanted_lines(sample),
        temporal=list(temporal),
    )


def _visual(clause: str) -> Iterator[VisualItem]:
    for outfit in vocabulary.OUTFIT.finditer(clause):
        worn = next(filter(None, outfit.groups()))
        yield VisualItem(question=f"Is someone wearing {worn}?", category="Wearing Requirement")
    rest = _undressed(clause)
    if not vocabulary.NOTHING_LEFT.fullmatch(rest):
        yield VisualItem(question=f'Does the clip show this: "{rest}"?', category=_category(rest))


def _category(clause: str) -> Category:
    if vocabulary.STAGING.search(clause):
        return "Other Detail"
    if vocabulary.ACTION.search(clause):
        return "Important Action"
    return "Other Detail" if vocabulary.SETTING.search(clause) else "Basic Requirement"


def _undressed(clause: str) -> str:
    """An outfit has its own item, and must not be rated twice."""
    return " ".join(vocabulary.OUTFIT.sub(" ", clause).split())


def _weightiest(items: Sequence[VisualItem]) -> list[VisualItem]:
    """Each category's first item stays, or a long prompt would be rated on its actions alone."""
    firsts = {item.category: item for item in reversed(items)}.values()
    ranked = sorted(items, key=lambda item: (item not in firsts, PRIORITY.index(item.category)))
    return [item for item in items if item in ranked[:MAX_VISUAL]]


def _shot_items(shots: Sequence[Sequence[Clause]]) -> Iterator[TemporalItem]:
    if len(shots) < 2:
        return
    yield TemporalItem(question=f"Is the clip cut into {len(shots)} shots?", kind="cuts")
    seen = ([_undressed(c.text) for c in shot if c.sense == "seen"] for shot in shots)
    openings = [texts[0] for texts in seen if texts]
    for opening in openings:
        yield TemporalItem(question=f'Is there a shot that shows "{opening}"?', kind="shot")
    for earlier, later in pairwise(openings):
        yield _order(earlier, later)


def _order_items(clauses: Sequence[Clause]) -> Iterator[TemporalItem]:
    """Only order that words state counts, and only between events that are seen."""
    for one, other in pairwise(clauses):
        if other.comes and one.sense == other.sense == "seen":
            earlier, later = (one, other) if other.comes == "later" else (other, one)
            yield _order(_undressed(earlier.text), _undressed(later.text))


def _order(earlier: str, later: str) -> TemporalItem:
    return TemporalItem(question=f'Does "{earlier}" come before "{later}"?', kind="order")
