"""Where the goldens lie, how they are written, and when one holds."""

import json
from pathlib import Path

from metric_tools.serving.spec import tool_spec
from multiref_compass.catalogue.programs import tool_names

FOLDER = Path(__file__).parent
TOLERANCE = 1e-4
DECIMALS = 6
WIDTH = 160  # a list or an object that fits is written on one line
DIFFERENCES_SHOWN = 20


def declared():
    """(tool, task) -> its method version."""
    return {(name, task): v for name in tool_names() for task, v in tool_spec(name).methods.items()}


def path_of(tool, task):
    return FOLDER / tool / f"{task}.v{declared()[tool, task]}.json"


def read(tool, task):
    path = path_of(tool, task)
    assert path.exists(), f"{tool}/{path.name} is missing: `python -m tests.golden.record {tool}`"
    return json.loads(path.read_text(encoding="utf-8"))


def write(tool, task, golden):
    path, text = path_of(tool, task), _laid_out(_rounded(golden))
    path.parent.mkdir(exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text + "\n")
    for superseded in set(path.parent.glob(f"{task}.v*.json")) - {path}:
        superseded.unlink()


def assert_holds(tool, task, observed):
    found = list(differences(read(tool, task), observed))
    assert not found, "\n".join(
        [
            f"{tool}/{path_of(tool, task).name} does not hold:",
            *found[:DIFFERENCES_SHOWN],
            f"If the change is meant, see docs/upgrading.md: {task}'s version rises only if a "
            "score can change.",
        ]
    )


def differences(golden, observed, place=""):
    pair = golden, observed
    if all(isinstance(side, dict) for side in pair):
        for key in golden | observed:
            if key in golden and key in observed:
                yield from differences(golden[key], observed[key], f"{place}/{key}")
            else:
                yield f"{place}/{key} is {'gone' if key in golden else 'new'}"
    elif all(isinstance(side, list) for side in pair):
        if len(golden) != len(observed):
            yield f"{place} has {len(observed)} entries, not {len(golden)}"
        for n, (kept, seen) in enumerate(zip(golden, observed, strict=False)):
            yield from differences(kept, seen, f"{place}/{n}")
    elif not _equal(golden, observed):
        yield f"{place} is {observed!r}, not {golden!r}"


def _equal(golden, observed):
    if {type(golden), type(observed)} <= {int, float}:
        # Rounded, so that one step of a figure that a tool gives to four decimals passes.
        return round(abs(golden - observed), DECIMALS) <= TOLERANCE
    return type(golden) is type(observed) and golden == observed


def _rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), DECIMALS))


def _laid_out(value, indent=""):
    line, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if len(line) <= WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        entries = [f"{json.dumps(key)}: {_laid_out(v, inner)}" for key, v in value.items()]
    else:
        entries = [_laid_out(entry, inner) for entry in value]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(entries) + f"\n{indent}{line[-1]}"
