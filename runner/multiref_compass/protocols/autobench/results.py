"""The original's result files: QID.jsonl, each one JSON object with a judge's reply."""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import IO

from pydantic import BaseModel, Field, ValidationError

from metric_tools.contract import explain
from metric_tools.protocols.autobench.rule import Mode, Outcome, outcome
from metric_tools.storage.store import write_text
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.records import check_json
from multiref_compass.files.sheets.text import decode
from multiref_compass.runs.ownership import DRAFT, READY, Owner

REPLY = "GPT4o Judge response"  # the format's name for it, whoever the judge is
SWAPPED_REPLY = "swapped judge response"
MAX_BYTES = 4 * 2**20  # of one file; published ones have under 20 KB

_LABEL = "[Overall Judge]"
_FIRST_CRITERION = "[Instruction Following]"
_VERDICT = re.compile(r"\[\[\s*(?:A\s*([<>=])\s*B|B\s*([<>=])\s*A)\s*\]\]")
_MARKS = {"A": "[[A>B]]", "B": "[[B>A]]", "tie": "[[A=B]]"}

OWNER = Owner("`autobench judge`", "--output_dir")


class Result(BaseModel):
    qid: str
    response: str | None = None
    reference: str | None = None
    reply: str | None = Field(None, alias=REPLY)
    # The original records none of these.
    swapped_reply: str | None = Field(None, alias=SWAPPED_REPLY)
    mode: Mode | None = None
    judge: str = ""
    caveat: str = ""


def verdict(reply: str | None, *, swapped: bool = False) -> Outcome:
    """Raises a ValueError unless the reply ends in one plain verdict."""
    if not reply or not reply.strip():
        raise ValueError("the judge's reply is empty")
    _, label, ending = reply.rpartition(_LABEL)
    if not label and _FIRST_CRITERION in reply:
        raise ValueError(f"the judge's reply stops before {_LABEL}")
    better = {
        {">": "A", "<": "B"}.get(forward) or {">": "B", "<": "A"}.get(backward) or "tie"
        for forward, backward in _VERDICT.findall(ending)
    }
    if len(better) != 1:
        raise ValueError(f"the judge's reply has {'several verdicts' if better else 'no verdict'}")
    return outcome(better.pop(), swapped=swapped)


def as_reply(items: Sequence[Mapping[str, str]]) -> str:
    """The mark stands alone after the last label, where no reason can mislead a scorer."""
    sections = [
        f"```[{item['id'].replace('_', ' ').title()}]\n{item['reason']}\n"
        f"Better: {item['verdict']}\n```"
        for item in items
    ]
    return "\n\n".join([*sections, f"```{_LABEL}\n{_MARKS[items[-1]['verdict']]}\n```"])


def read_results(source: Path) -> Iterator[tuple[str, Result | str]]:
    """The name of each file in a folder or zip, and its result or what is wrong with it."""
    if source.is_dir():
        return _read_folder(source / READY if (source / READY).is_dir() else source)
    return _read_zip(source)


def _parsed(name: str, file: IO[bytes]) -> Result | str:
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        return f"it is larger than the limit of {MAX_BYTES >> 20} MB"
    try:
        text = decode(content, Path(name))
        check_json(text, Path(name))
        return Result.model_validate(json.loads(text))
    except ValidationError as error:
        return explain(error)
    except (InputError, ValueError, RecursionError):
        return "it is not one JSON object"


def _read_folder(folder: Path) -> Iterator[tuple[str, Result | str]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not _is_debris(name):
            with path.open("rb") as file:
                yield name, _parsed(name, file)


def _read_zip(path: Path) -> Iterator[tuple[str, Result | str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if not member.is_dir() and not _is_debris(member.filename):
                    with archive.open(member) as file:
                        yield member.filename, _parsed(member.filename, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is neither a folder nor a sound zip file ({error})") from None


def _is_debris(name: str) -> bool:
    parts = PurePath(name).parts
    return any(part.startswith(".") or part in ("__MACOSX", "Thumbs.db") for part in parts)


def earlier_verdicts(folder: Path, qids: Container[str]) -> set[str]:
    """Their qids. Only our own results may be replaced, and anyone's failed ones."""
    judged = {path.stem for path in (folder / READY).glob("*.jsonl")}
    foreign = []
    for name, result in _read_folder(folder):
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
    """`verdicts` are by qid. `earlier_verdicts` must have accepted the folder.

    A reader never meets two runs' together: the new ones are whole in READY before an old one goes,
    and are read there until all are copied.
    """
    _complete_switch(folder)
    (folder / DRAFT).mkdir()
    for qid, result in verdicts.items():
        write_text(folder / DRAFT / f"{qid}.jsonl", json.dumps(result) + "\n")
    (folder / DRAFT).rename(folder / READY)
    _complete_switch(folder)


def _complete_switch(folder: Path) -> None:
    shutil.rmtree(folder / DRAFT, ignore_errors=True)
    if (folder / READY).is_dir():
        for name in dict(_read_folder(folder)):
            (folder / name).unlink()
        for path in (folder / READY).iterdir():
            shutil.copyfile(path, folder / path.name)
        (folder / READY).rename(folder / DRAFT)
        shutil.rmtree(folder / DRAFT)


def _has_verdict(result: Result) -> bool:
    try:
        verdict(result.reply)
    except ValueError:
        return False
    return True
