"""`vgif score`: recorded answers make an ordinary run folder, with no judge."""

from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from metric_tools.contract import Code, NonBlank, Response, explain
from metric_tools.protocols.vgif import rule
from metric_tools.protocols.vgif.entry import DIMENSIONS, RATINGS, Entry, yes_or_no
from metric_tools.protocols.vgif.rule import Answer, Rating
from metric_tools.storage.store import file_digest
from multiref_compass.backends.backend import ReadyBackend
from multiref_compass.console import warn
from multiref_compass.errors import refuse
from multiref_compass.evaluation.finishing import Finished, finish
from multiref_compass.files.sheets.documents import read_records
from multiref_compass.manifest.reader import resolve_path, write_manifest
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.vgif.entries import read_entries
from multiref_compass.protocols.vgif.metric import METRIC, NAME, caveat, sample_of
from multiref_compass.runs import contents, output
from multiref_compass.runs.folder import RESULTS, SAMPLES
from multiref_compass.runs.record import Record, RunConfig

BACKEND = "recorded answers"


class Recorded(BaseModel):
    """One clip. Any flags or scores beside its answers are ignored, and computed afresh."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    sample_id: NonBlank
    model: NonBlank = Field(validation_alias=AliasChoices("model", "model_name"))
    video: str | None = Field(None, pattern=r"^[^\x00]*$")
    answers: dict[str, Any] | None = None
    ratings: dict[str, Any] | None = None


def score_recorded(entries_path: Path, answers_path: Path, folder: Path) -> Finished:
    entries = read_entries(entries_path)
    clips = _read_clips(answers_path, entries)
    used = {clip.sample_id: entries[clip.sample_id] for clip in clips}
    if len(used) < len(entries):
        warn(f"{answers_path} has answers for {len(used)} of the {len(entries)} entries")
    samples, records = [], []
    for row, clip in enumerate(clips, 1):
        video = resolve_path(answers_path.absolute().parent, clip.video or "")
        samples.append(sample_of(used[clip.sample_id], clip.model, video, row))
        records.append(_record(samples[-1], _response(used[clip.sample_id], clip)))
    config = RunConfig(
        input=str(answers_path.absolute()),
        output=str(folder.absolute()),
        metrics=[NAME],
        protocol=NAME,
        state="complete",
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={"multiref-compass": version("multiref-compass")},
        caveat=caveat(used.values()),
        settings={"entries": str(entries_path.absolute())},
        manifest_sha256=file_digest(answers_path),
        provenance={NAME: ReadyBackend(NAME, METRIC, label=BACKEND).info()},
    )
    with output.claimed(folder, config, samples, [entries_path, answers_path]):
        output.write_lines(folder / SAMPLES, samples)
        output.write_lines(folder / RESULTS, records)
        write_manifest(folder / contents.MANIFEST, samples)
        return finish(folder.absolute(), config)


def _read_clips(path: Path, entries: Mapping[str, Entry]) -> list[Recorded]:
    clips, problems = [], []
    places: dict[tuple[str, str], str] = {}
    for place, record in read_records(path):
        try:
            clip = Recorded.model_validate(record)
        except ValidationError as error:
            problems.append(f"{place}: {explain(error)}")
            continue
        if clip.sample_id not in entries:
            problems.append(f"{place}: no entry has the id '{clip.sample_id}'")
        if first := places.get((clip.sample_id, clip.model)):
            problems.append(f"{place}: {clip.sample_id}, {clip.model} is already in {first}")
        places.setdefault((clip.sample_id, clip.model), place)
        clips.append(clip)
    refuse(path, problems or ([] if clips else ["it has no records"]))
    return clips


def _response(entry: Entry, clip: Recorded) -> Response:
    """An answer or rating that is missing or unreadable was the judge's failure, not the clip's."""
    questions, given, rated = entry.original_qa_pairs, clip.answers or {}, clip.ratings or {}
    known = {question.id for question in questions}
    faults = [f"the entry has no question {id!r}" for id in given if id not in known]
    answers, ratings = {}, {}
    for question in questions:
        answer, reason = _with_reason(given.get(question.id), "answer")
        try:
            answers[question.id] = Answer(yes_or_no(answer), reason)
        except ValueError as error:
            faults.append(f"{question.id}: {'no answer' if answer is None else error}")
    for name, short in DIMENSIONS.items():
        score, reason = _with_reason(rated.get(short, rated.get(name)), "score")
        if (digit := str(score).strip().removesuffix(".0")) in RATINGS:
            ratings[name] = Rating(int(digit), reason)
        else:
            cause = f"{repr(score)[:40]} is not a whole number from 1 to 5"
            faults.append(f"{short}: {'no rating' if score is None else cause}")
    if faults:
        return Response.unscored(Code.JUDGE_FAILED, "; ".join(faults))
    return rule.scored(questions, answers, ratings)


def _with_reason(given: object, key: str) -> tuple[object, str]:
    if not isinstance(given, dict):
        return given, ""
    # JSON can hold half of an emoji, which UTF-8 cannot.
    return given.get(key), str(given.get("reason") or "").encode(errors="replace").decode()


def _record(sample: Sample, response: Response) -> Record:
    return Record(
        metric=NAME,
        backend=BACKEND,
        **sample.model_dump(include={"sample_id", "model_name", "board", "video_path"}),
        **response.model_dump(include=set(Record.model_fields), exclude_none=True),
    )
