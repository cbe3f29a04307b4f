"""A VGIF question's dependency: other questions' ids, joined by AND, OR and parentheses."""

import re
from collections import deque
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

MAX_NESTING = 32  # of parentheses; published entries use none
MAX_LENGTH = 4000  # characters

_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")
_RESERVED = ("AND", "OR", "NOT", "NONE")


@dataclass(frozen=True)
class Gate:
    operator: str  # AND or OR
    terms: tuple["Gate | str", ...]


Expression = Gate | str


def is_id(word: str) -> bool:
    return bool(_ID.fullmatch(word)) and word.upper() not in _RESERVED


def parse(text: str) -> Expression:
    """Raises a ValueError that says what is wrong. AND binds tighter than OR."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than the limit of {MAX_LENGTH} characters")
    if text.strip().upper() in ("", "NONE"):
        return Gate("AND", ())
    words = deque(re.findall(r"[()]|[^\s()]+", text))
    expression = _gate("OR", words, 0)
    if words:
        raise ValueError(f"'{words[0][:40]}' stands where AND or OR should")
    return expression


def _gate(operator: str, words: deque[str], nesting: int) -> Expression:
    terms = []
    while True:
        terms.append(_gate("AND", words, nesting) if operator == "OR" else _term(words, nesting))
        if not words or words[0].upper() != operator:
            return terms[0] if len(terms) == 1 else Gate(operator, tuple(terms))
        words.popleft()


def _term(words: deque[str], nesting: int) -> Expression:
    if not words:
        raise ValueError("it ends where a question's id should stand")
    word = words.popleft()
    if word != "(":
        if not is_id(word):
            raise ValueError(f"'{word[:40]}' stands where a question's id should")
        return word
    if nesting == MAX_NESTING:
        raise ValueError(f"its parentheses nest deeper than the limit of {MAX_NESTING}")
    inner = _gate("OR", words, nesting + 1)
    if not words:
        raise ValueError("a parenthesis is not closed")
    if (word := words.popleft()) != ")":
        raise ValueError(f"'{word[:40]}' stands where AND or OR should")
    return inner


def named(expression: Expression) -> list[str]:
    """Each id once, in written order."""
    if isinstance(expression, str):
        return [expression]
    return list(dict.fromkeys(id for term in expression.terms for id in named(term)))


def obstacles(expression: Expression, passed: Container[str]) -> set[str]:
    """The ids that make the expression false; none if it holds."""
    if isinstance(expression, str):
        return set() if expression in passed else {expression}
    found = [obstacles(term, passed) for term in expression.terms]
    return set() if expression.operator == "OR" and not all(found) else set().union(*found)


def depths(parents: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """0 without parents, else one more than the deepest. Parents come before their children."""
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise ValueError(f"a cycle: {' -> '.join(error.args[1])}") from None
    depth: dict[str, int] = {}
    for id in order:
        depth[id] = 1 + max((depth[parent] for parent in parents.get(id, ())), default=-1)
    return depth
