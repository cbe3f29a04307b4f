import json
import random

import pytest

from metric_tools.serving.framing import Malformed, messages

TEXTS = ["", "{", "}", '"}', "\\", '\\"', "[{", "a\nb", "\n}\n{", "猫", "\u2028", " : "]
GARBAGE = [
    b"{",
    b"}",
    b"[",
    b"]",
    b'"',
    b"\\",
    b":",
    b",",
    b" ",
    b"\n",
    b"\xff",
    b"\x00",
    b"x",
    b"1",
]


def value(rng, depth=0):
    kind = rng.randrange(4 if depth < 3 else 2)
    if kind < 2:
        return rng.choice(TEXTS if kind else [0, -1.5, True, None])
    items = [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {rng.choice(TEXTS): item for item in items}


def written(rng, message):
    indent = rng.choice([None, None, 1, 2, 4, "\t"])
    text = json.dumps(message, indent=indent, ensure_ascii=rng.random() < 0.5) + "\n"
    return (
        rng.choice(["", "\ufeff"]).encode()
        + text.replace("\n", rng.choice(["\n", "\r\n"])).encode()
    )


def broken(rng):
    text = written(rng, {"broken": value(rng), "more": value(rng)}).rstrip()
    cut, noise = rng.randrange(len(text)), b"".join(rng.choices(GARBAGE, k=rng.randrange(12)))
    return rng.choice([text[:cut], text[cut:], text[:cut] + noise + text[cut:], noise]) + b"\n"


def arrivals(lines):
    """Each message, with the number of lines that had been read when it came."""
    read = 0

    def source():
        nonlocal read
        for line in lines:
            read += 1
            yield line

    return [(message, read) for message in messages(source())]


@pytest.mark.parametrize("share_broken", [0, 0.5])
@pytest.mark.parametrize("seed", range(5))
def test_every_good_message_arrives_with_its_last_line(seed, share_broken):
    rng, lines, expected = random.Random(seed), [], []
    for number in range(400):
        if rng.random() < share_broken:
            lines += broken(rng).splitlines(keepends=True)
        else:
            message = {"options": value(rng), "id": number, "sample": value(rng)}
            lines += written(rng, message).splitlines(keepends=True)
            expected.append((message, len(lines)))
    got = arrivals(lines)
    if share_broken:
        got = [(m, read) for m, read in got if isinstance(m, dict) and "id" in m]
    assert got == expected


@pytest.mark.parametrize(
    "text",
    [
        b"hello",
        b"{oops",
        b'{"a": "cut',
        b'{"a": "\xff"}',
        b"[",
        b'{"a": 1} {"a": 2}',
        b'{\n  "a": {\n}',
        b'{\n  "a": 1,\n}',
        pytest.param(b'{"a":' * 100_000, id="deep"),
        pytest.param(b'{"a": ' + b"9" * 100_000 + b"}", id="long number"),
    ],
)
def test_message_beyond_repair_is_reported_once_and_at_once(text):
    lines = text.split(b"\n")
    (bad, read), good = arrivals([*lines, b'{"id": 1}'])
    assert isinstance(bad, Malformed)
    assert (read, good) == (len(lines), ({"id": 1}, len(lines) + 1))


@pytest.mark.parametrize("rest", [[], [b'{"id": 1}'], [b'   {"id": 1}']])
def test_unfinished_message_is_reported_when_something_else_follows(rest):
    bad, *good = messages([b"{", b'  "a": 1,', *rest])
    assert isinstance(bad, Malformed)
    assert good == [{"id": 1}] * len(rest)


@pytest.mark.parametrize(
    "text",
    ['{"a": [1,\n2],\n"b": {}}', '  {\n    "a": [\n      {}\n    ]\n  }', '{\n "a":\n {\n }\n}'],
)
def test_hand_written_layouts_are_read(text):
    lines = text.encode().split(b"\n")
    assert arrivals([*lines, b""]) == [(json.loads(text), len(lines))]


def test_huge_message_is_not_parsed_again_at_every_line():
    # Each line ends in a brace. Parsing the whole at each would read 12 GB, for minutes.
    count = 50_000
    (message,) = messages([b'{"a": [{}', *[b'  ,{"b":1}'] * count, b"]}"])
    assert message == {"a": [{}, *[{"b": 1}] * count]}
