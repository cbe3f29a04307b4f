"""Cuts a prompt into passages, each with its lines. A field of JSON or YAML is one passage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from metric_tools.protocols.multiref.dialogue import labels, marks, vocabulary
from metric_tools.protocols.multiref.dialogue.found import Found, without_directions
from metric_tools.protocols.multiref.dialogue.quotations import QUOTE, quoted_lines
from metric_tools.protocols.multiref.dialogue.speakers import speaker_named
from metric_tools.protocols.multiref.dialogue.structure import Node, parts, with_turns_indented
from metric_tools.protocols.multiref.dialogue.unquoted import (
    sectioned_lines,
    tagged_lines,
    unquoted_lines,
)

_WORDS = {"text", "content", "words", "script", "value", "message", "sentence", "quote", "内容"}
_SPEAKER = ("speaker", "who", "by", "character", "name", "role", "id", "说话人", "角色")
MOST_LISTED = 100  # lines that are searched for repeats, so that the time stays linear
_HEADING = re.compile(
    r"(?:(?<!\w)|(?<=\\n))(?:Dialogue|DIALOGUE|对白|对话|台词) ?[:：]\s*?(?:\\n|\n|<)"
)
_TURN = re.compile(
    r"(?m)(?:^|(?<=[.!?] )|(?<=[。！？]))"
    r"(@\w{1,9}|<[^<>\n]{1,80}>|[A-Z][\w.]{0,20}(?: [A-Z\d]\w{0,20})?|[\u4e00-\u9fff]{1,4})"
    r"(?: ?\([^()]{0,80}\))?(?:: (?![a-z])|：)"
)


@dataclass(frozen=True)
class Passage:
    text: str
    lines: list[Found]  # in order, and apart from each other
    key: str = ""  # of the field whose value this is
    lists_speech: bool = False  # that field is one such as `dialogue`


@lru_cache(maxsize=64)  # each metric asks about the same prompt
def passages(prompt: str) -> Sequence[Passage]:
    prompt = with_turns_indented(marks.unescaped(prompt))
    read = [
        passage
        for part in parts(prompt)
        for passage in ([_prose(part)] if isinstance(part, str) else _fields(part))
        if passage.text.strip()
    ]
    # A prompt that has tags for its speech uses quotation marks for other things.
    tagged = [replace(passage, lines=tagged_lines(passage.text)) for passage in read]
    chosen = tagged if any(passage.lines for passage in tagged) else read
    return _once(chosen, has_heading=bool(_HEADING.search(prompt)))


def _once(read: list[Passage], *, has_heading: bool) -> list[Passage]:
    """Some formats tell the story with its lines, and then list those again under "Dialogue"."""
    told: list[str] = []
    listed: list[tuple[Passage, Found]] = []
    for passage in read:
        heading = _HEADING.search(passage.text)
        is_turn = has_heading and passage.key and labels.kind_of(passage.key) != "setting"
        for line in passage.lines:
            if passage.lists_speech or is_turn or (heading and line.start >= heading.end()):
                listed.append((passage, line))
            else:
                told.append(_letters(line.text))
    repeats = set()
    for passage, line in listed[:MOST_LISTED]:
        runs = (slice(n, n + size) for size in (1, 2, 3) for n in range(len(told[:MOST_LISTED])))
        if run := next((r for r in runs if "".join(told[r]) == _letters(line.text)), None):
            del told[run]
            repeats.add((id(passage), line))
    return [replace(p, lines=[n for n in p.lines if (id(p), n) not in repeats]) for p in read]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _prose(text: str, key: str = "") -> Passage:
    text = marks.with_plain_marks(text)
    plain = marks.with_inner_marks_hidden(text)
    lines: list[Found] = []
    found = [*unquoted_lines(plain), *quoted_lines(plain), *sectioned_lines(plain)]
    for line in sorted(found, key=lambda line: line.start):
        if not lines or line.start >= lines[-1].end:
            lines.append(replace(line, text=marks.shown(line.text)))
    return Passage(text, lines, key)


def _fields(parent: Node, inherited: labels.Kind = "unknown") -> Iterator[Passage]:
    """`inherited` is the kind of the key above, which the items of a list take for their own."""
    values = {labels.plain(node.key): node.text for node in parent.children}
    kinds = [labels.kind_of(node.key) if node.key else inherited for node in parent.children]
    speaker = next(filter(None, (speaker_named(values.get(key, "")) for key in _SPEAKER)), "")
    is_speech = inherited == "speech" or labels.kind_of(values.get("type", "")) == "speech"
    if is_speech or "speaker" in values:
        kinds = _within_speech(parent.children, kinds, by_name=inherited == "speech")
    among_settings = "setting" in kinds
    for node, kind in zip(parent.children, kinds, strict=True):
        if inherited == "unspoken" and labels.plain(node.key) != "lyrics":
            kind = "unspoken"
        named = speaker_named(node.key) or speaker or speaker_named(parent.key)
        if node.text:
            yield _field(node, kind, named, among_settings=among_settings)
        yield from _fields(node, kind)


def _within_speech(nodes: list[Node], kinds: list[labels.Kind], by_name: bool) -> list[labels.Kind]:
    """Speech is `{speaker: Anna, text: Hi, tone: warm}`, or else by name: `{Anna: Hi}`."""
    keys = [labels.plain(node.key) for node in nodes]
    kinds = ["speech" if key in _WORDS else kind for key, kind in zip(keys, kinds, strict=True)]
    if "speech" in kinds or not by_name:
        return kinds
    return [
        "speech" if kind in ("person", "unknown") and key not in (*_SPEAKER, "voice") else kind
        for key, kind in zip(keys, kinds, strict=True)
    ]


def _field(node: Node, kind: labels.Kind, speaker: str, *, among_settings: bool) -> Passage:
    key, text = node.key, node.text
    if kind == "speech":
        lines = [
            replace(n, text=marks.shown(n.text), speaker=n.speaker or speaker, quoted=False)
            for n in _said(marks.with_inner_marks_hidden(text))
        ]
        return Passage(text, lines, key, lists_speech=True)
    prose = _prose(text, key)
    if kind == "unspoken":  # but prose may go on after it: Music: piano. She says, "Hi."
        stop = None if node.quoted else re.search(r"[.!?] |。", text)
        return Passage(text, [n for n in prose.lines if stop and n.start > stop.start()], key)
    is_turn = node.quoted and kind in ("person", "unknown") and key.istitle() and not among_settings
    if not key or (prose.lines and not is_turn):  # in a turn, a quotation is part of the line
        return prose
    if node.quoted and labels.is_spoken(key, text, among_settings=among_settings):
        return Passage(text, [Found(0, len(text), text, speaker_named(key), quoted=True)], key)
    if node.quoted or kind not in ("person", "unknown"):
        return prose
    return _prose(f"{key}: {text}")  # perhaps a turn in a screenplay


def _said(value: str) -> list[Found]:
    """The value of `dialogue` is the words themselves, or names who says which."""
    quote = QUOTE.search(value)
    if quote and re.search(r"(?:^|[,:，：)\]]|\bsays?) ?$", value[: quote.start()][-10:]):
        whole = Found(*quote.span(), "".join(filter(None, quote.groups())).strip())
        lines = quoted_lines(value) or [whole]
        return [line for line in lines if line is not whole or labels.holds_words(line.text)]
    names = list(_TURN.finditer(value))
    if not names or names[0].start():
        if not vocabulary.is_personal(value.partition(":")[0]) and unquoted_lines(value):
            return _prose(value).lines
        names = []
    starts = [name.end() for name in names] or [0]
    ends = [*(name.start() for name in names[1:]), len(value)]
    speakers = [speaker_named(name[1]) for name in names] or [""]
    lines = [
        Found(start, end, without_directions(re.sub(r"(?i)\(no [^()]*\)", "", value[start:end])), s)
        for start, end, s in zip(starts, ends, speakers, strict=True)
    ]
    return [line for line in lines if labels.holds_words(line.text)]
