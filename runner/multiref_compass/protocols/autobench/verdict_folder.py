"""Replaces the verdicts in --output_dir, so that a reader never meets two runs' together.

The new ones are whole in READY before an old one goes, and are read there until all are copied.
"""

import re
import shutil
from collections.abc import Container, Mapping
from pathlib import Path

from multiref_compass.protocols.autobench import results
from multiref_compass.protocols.autobench.results import Result
from multiref_compass.runs.ownership import DRAFT, READY, Owner

OWNER = Owner("`autobench judge`", "--output_dir")


def earlier_verdicts(folder: Path, qids: Container[str]) -> set[str]:
    """Their qids. Only our own results may be replaced, and anyone's failed ones."""
    judged = {path.stem for path in (folder / READY).glob("*.jsonl")}
    foreign = []
    for name, result in results.read_folder(folder):
        if isinstance(result, Result):
            has_verdict = _has_verdict(result)
            removable = bool(result.judge and result.mode) or not has_verdict
            judged.update([name.removesuffix(".jsonl")] * has_verdict)
        else:
            removable = name.removesuffix(".jsonl") in qids
        if not removable or not re.fullmatch(r"[^/]+\.jsonl", name):
            foreign.append(name)
    OWNER.refuse_foreign(folder, foreign, harm="scored with the new verdicts")
    return judged


def replace_verdicts(folder: Path, verdicts: Mapping[str, Mapping[str, object]]) -> None:
    """`verdicts` are by qid. `earlier_verdicts` must have accepted the folder."""
    _complete_switch(folder)
    (folder / DRAFT).mkdir()
    for qid, result in verdicts.items():
        results.write(folder / DRAFT, qid, result)
    (folder / DRAFT).rename(folder / READY)
    _complete_switch(folder)


def _complete_switch(folder: Path) -> None:
    shutil.rmtree(folder / DRAFT, ignore_errors=True)
    if (folder / READY).is_dir():
        for name in dict(results.read_folder(folder)):
            (folder / name).unlink()
        for path in (folder / READY).iterdir():
            shutil.copyfile(path, folder / path.name)
        (folder / READY).rename(folder / DRAFT)
        shutil.rmtree(folder / DRAFT)


def _has_verdict(result: Result) -> bool:
    try:
        results.verdict(result.reply)
    except ValueError:
        return False
    return True
