"""The question file and the answer file: each one JSON object, keyed by qid."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from metric_tools.protocols.autobench.rule import Mode
from metric_tools.storage.store import write_text
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.records import Valid, read_records, valid_records

_QID = re.compile(r"[A-Za-z0-9_@-][A-Za-z0-9_@.-]{0,199}")  # it becomes a file's name
_WORDS = r"\S"


class Question(BaseModel):
    video_id: str
    persona: str
    question: str = Field(pattern=_WORDS)
    selected: str = Field(alias="selected answer", pattern=_WORDS)
    rejected: str = Field(alias="rejected answer", pattern=_WORDS)

    def reference(self, mode: Mode) -> str:
        return self.selected if mode == "selected" else self.rejected

    def answered(self, qid: str, response: str) -> dict[str, str]:
        """The published record of an answer."""
        asked = {"persona": self.persona, "question": self.question}
        return {"video_id": self.video_id, "qid": qid, **asked, "response": response}


class _Answer(BaseModel):
    """Its persona and video are not read: those of the question file count."""

    qid: str | None = None
    question: str | None = None
    response: str | None


def read_questions(path: Path) -> dict[str, Question]:
    questions = _read(path, Question)
    problems, names = [], dict[str, str]()
    for qid in questions:
        if not _QID.fullmatch(qid):
            cure = "use up to 200 letters, digits and @_-. with no dot first"
            problems.append(f"the qid {qid!r} cannot be a file's name; {cure}")
        if names.setdefault(qid.lower(), qid) != qid:  # one file, on macOS and Windows
            problems.append(f"the qids {names[qid.lower()]} and {qid} differ only in case")
    refuse(path, problems)
    return questions


def read_answers(path: Path, questions: Mapping[str, Question]) -> dict[str, str]:
    """The responses to known questions. An empty one is no answer."""
    given = _read(path, _Answer)
    refuse(path, [f"{k} holds the qid {a.qid}" for k, a in given.items() if a.qid not in (None, k)])
    known = {qid: answer for qid, answer in given.items() if qid in questions}
    responses = {qid: a.response for qid, a in known.items() if a.response and a.response.strip()}
    if not responses:
        raise InputError(f"{path} answers none of the questions in the question file")
    quoted = {qid: text.split() for qid in responses if (text := known[qid].question)}
    astray = [qid for qid, words in quoted.items() if words != questions[qid].question.split()]
    cause = "answers another question than the question file's"
    cure = "answer it again, or use the question file that it was made from"
    refuse(path, [f"{qid} {cause}; {cure}" for qid in astray])
    findings = {
        "qids that are not in the question file, and are left out": given.keys() - known.keys(),
        "questions without an answer": questions.keys() - responses.keys(),
    }
    for what, qids in findings.items():
        if qids:
            warn(f"{path}: {what}: {len(qids)}, such as {min(qids)!r}")
    return responses


def write_answers(
    path: Path, questions: Mapping[str, Question], responses: Mapping[str, str]
) -> None:
    """A second run may add to the file, but never replaces an answer."""
    earlier = _read(path, _Answer) if path.exists() else {}
    if any(a.response and a.response != responses.get(qid) for qid, a in earlier.items()):
        raise InputError(
            f"{path} holds other answers, which would be lost; "
            "run again with another --ans_path, which costs no call"
        )
    records = {qid: questions[qid].answered(qid, text) for qid, text in responses.items()}
    write_text(path, json.dumps(records, indent=2) + "\n")


def _read(path: Path, shape: type[Valid]) -> dict[str, Valid]:
    records = list(read_records(path))
    place, whole = records[0] if len(records) == 1 else ("", None)
    if not (place.startswith("line") and isinstance(whole, dict) and whole):
        raise InputError(f"{path} must be one JSON object, with a record under each qid")
    problems: list[str] = []
    values = dict(valid_records(whole.items(), shape, problems))
    refuse(path, problems)
    return values
