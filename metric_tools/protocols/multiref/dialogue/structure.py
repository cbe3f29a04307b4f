"""Finds the JSON and YAML in a prompt.

Prompts are typed by hand and no generator parses them, so many have a trailing comma, a missing
brace or prose around them. A strict parser would refuse those.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from metric_tools.protocols.multiref.dialogue import labels, marks
from metric_tools.protocols.multiref.dialogue.vocabulary import SPEECH_CUE

DEEPEST = 30  # what lies deeper is read as part of this level


@dataclass
class Node:
    key: str = ""  # empty for an item of a list
    text: str = ""
    quoted: bool = False  # by choice, which in JSON it never is
    children: list["Node"] = field(default_factory=list)


_STRING = r""""(?>(?:[^"\\]|\\.)*)"|“[^“”]*+”|'(?>(?:[^'\\\n]|\\.|''|(?<=\w)'(?=\w))*)'"""
_JSON_START = re.compile(
    r"""(?:\[\s*+)?\{\s*+(?:["'“][^"'“”\n]{1,80}["'”]\s*+:|[a-z_]{1,40}: ?["'\[{])"""
)
_TOKEN = re.compile(rf"{_STRING}|//[^\n]*|[\[\]{{}}:,]|[^\s\[\]{{}}:,][^\n\[\]{{}}:,]*", re.DOTALL)
_SCALAR = re.compile(rf"({_STRING}),?(?:\s+#.*)?", re.DOTALL)
_ROW = re.compile(
    r"(?P<indent>[ \t]*+)(?P<dash>[-*•](?: ++|$))?"
    r"""(?:[*"']{0,2}(?P<key>[@\w][\w/-]{0,40}(?: [\w/-]{1,40}){0,2}(?: ?\([^()]{0,80}\))?)"""
    r"""[*"']{0,2}(?::\**(?: ++|$)|：))?(?P<value>.*)"""
)

_HEADING = re.compile(r"(?:#+ ++|(?=.*[:：*]\s*$))\**(\w[\w -]{0,30}?)[*:： ]*")


def with_turns_indented(prompt: str) -> str:
    """A heading such as "## Dialogue" becomes a key, and the turns under it become its fields."""
    lines, place, has_turns = prompt.split("\n"), None, False
    for n, line in enumerate(lines):
        row, heading = _ROW.match(line.rstrip()), _HEADING.fullmatch(line.rstrip())
        if heading and labels.kind_of(heading[1]) == "speech":
            place, name, has_turns = n, heading[1], False
        elif place is not None and row and not row["indent"] and _is_a_turn(row):
            lines[place], lines[n], has_turns = f"{name}:", f"  {line}", True
        elif line.strip() or has_turns:
            place = None
    return "\n".join(lines)


def _is_a_turn(row: re.Match[str]) -> bool:
    return bool(row["key"] and row["value"]) and labels.kind_of(row["key"]) in ("person", "unknown")


def parts(prompt: str) -> Iterator[str | Node]:
    """The prompt as stretches of prose, and as a tree for each stretch that is structured."""
    position = 0
    while start := _JSON_START.search(prompt, position):
        before = prompt[position : start.start()]
        # In YAML, an object may be the value of a key: `dialogue: {speaker: "A", text: "Hi"}`.
        key = re.search(r"(?m)^[ \t]*(\w+): *\Z", before[-80:])
        yield from _outlines(before[: -len(key.group())] if key else before)
        tree, position = _json(prompt, start.start())
        tree.key = key[1] if key else ""
        yield Node(children=[tree])
    yield from _outlines(prompt[position:])


def _json(text: str, start: int) -> tuple[Node, int]:
    """The value that opens at `start`, and where it ends."""
    top = Node()
    stack, key, last = [top], "", None
    for token in _TOKEN.finditer(text, start):
        word = token.group()
        siblings = stack[min(len(stack) - 1, DEEPEST)].children
        if word in ("{", "["):
            stack.append(Node(key))
            siblings.append(stack[-1])
        elif word in ("}", "]"):
            stack.pop()
            if len(stack) == 1:
                return top.children[0], token.end()
        elif word == ":" and last:
            key, last = siblings.pop().text, None
            continue
        elif word not in (",", ":") and not word.startswith("//"):
            siblings.append(last := Node(key, _unquoted(word.strip())))
            key = ""
            continue
        key, last = "", None
    return top.children[0], len(text)


def _unquoted(value: str) -> str:
    if not re.fullmatch(_STRING, value, re.DOTALL):
        return value
    try:
        text = str(json.loads(value, strict=False))
    except ValueError:
        text = re.sub(r"""\\(["'])|'(')""", r"\1\2", value[1:-1])
    return text.encode(errors="replace").decode()  # an escape may name half a surrogate pair


def _outlines(text: str) -> Iterator[str | Node]:
    """An outline is two lines or more: a key, and then keys, items of a list or indented lines."""
    prose: list[str] = []
    rows: list[re.Match[str]] = []
    for line in [*text.split("\n"), None]:
        row = None if line is None else _ROW.match(line.rstrip())
        keyed = row and row["key"] and not (" " in row["key"] and _ends_in_a_verb(row["key"]))
        if row and (keyed or (rows and (row["indent"] or row["dash"] or not row.group()))):
            rows.append(row)
            continue
        if sum(bool(row.group()) for row in rows) > 1:
            yield "\n".join(prose)
            yield _outline(rows)
            prose = []
        else:
            prose += [row.string for row in rows]
        prose += [] if line is None else [line]
        rows = []
    yield "\n".join(prose)


def _ends_in_a_verb(key: str) -> bool:
    return any(cue.start() and cue.group().endswith("s") for cue in SPEECH_CUE.finditer(key))


def _outline(rows: list[re.Match[str]]) -> Node:
    top = Node()
    stack = [(-1.0, top)]
    values: list[tuple[Node, list[str]]] = []
    for row in filter(re.Match.group, rows):
        # A list may stand at the indent of its key, and yet belongs to it.
        indent = len(row["indent"]) + (0.5 if row["dash"] else 0)
        opens = row["key"] or row["dash"]
        if values and indent > stack[-1][0]:
            so_far = values[-1][1]
            in_block = re.fullmatch(r"[|>][+-]?", so_far[0])
            if in_block or (so_far[0] and not opens):
                so_far.append(("\n" if in_block and row["key"] else " ") + row.group().strip())
                continue
        while indent <= stack[-1][0] or len(stack) > DEEPEST:
            stack.pop()
        if row["dash"] and row["key"]:
            stack[-1][1].children.append(item := Node())
            stack.append((indent, item))
            indent = row.end("dash")
        stack[-1][1].children.append(node := Node(row["key"] or ""))
        stack.append((indent, node))
        values.append((node, [row["value"]]))
    for node, pieces in values:
        _fill(node, re.sub(r"^[|>][+-]?\s", "", "".join(pieces)).strip())
    return top


def _fill(node: Node, value: str) -> None:
    if scalar := _SCALAR.fullmatch(value) or _SCALAR.fullmatch(
        marks.with_inner_marks_hidden(value)
    ):
        node.text, node.quoted = marks.shown(_unquoted(scalar[1])), True
    elif re.match(r"""\[\s*["'\]]|\{\w+: """, value):
        node.children += _json(value, 0)[0].children
    else:
        node.text = value
