"""`vgif score`: recorded answers make an ordinary run folder, with no judge."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from metric_tools.contract import Code, NonBlank, Response
from metric_tools.protocols.vgif import rule
from metric_tools.protocols.vgif.entry import DIMENSIONS, RATINGS, Entry, Half, Question, yes_or_no
from metric_tools.protocols.vgif.rule import Answer, Rating
from metric_tools.storage.store import file_digest
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.console import warn
from multiref_compass.engine.signals import interrupt_deferred
from multiref_compass.errors import refuse
from multiref_compass.evaluation.finishing import Finished, finishing, write_record
from multiref_compass.files.sheets.records import cell_of, read_records, valid_records
from multiref_compass.manifest.checks import warnings_of
from multiref_compass.manifest.paths import NotAPath, resolve_path
from multiref_compass.manifest.sample import IDENTITY, Identity, Sample, describe
from multiref_compass.manifest.seeds import seed_findings
from multiref_compass.protocols.vgif.entries import half_of, read_entries
from multiref_compass.protocols.vgif.metric import METRICS, NAME, NAMES, caveat, sample_of
from multiref_compass.protocols.vgif.tables import write_diagnostics
from multiref_compass.runs import output
from multiref_compass.runs.record import Record, RunConfig

BACKEND = "recorded answers"


class Recorded(BaseModel):
    """One clip. Any flags or scores beside its answers are ignored, and computed afresh."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    sample_id: NonBlank
    model: NonBlank = Field(validation_alias=AliasChoices("model", "model_name"))
    seed: Annotated[str, StringConstraints(strip_whitespace=True), BeforeValidator(cell_of)] = ""
    video: str | None = Field(None, pattern=r"^[^\x00]*$")
    answers: dict[str, Any] | None = None
    ratings: dict[str, Any] | None = None


def score_recorded(
    entries_path: Path,
    answers_path: Path,
    folder: Path,
    only: Half | None = None,
    *,
    overwrite: bool = False,
) -> Finished:
    entries = read_entries(entries_path)
    clips = _read_clips(answers_path, entries)
    used = {clip.sample_id: entries[clip.sample_id] for clip in clips}
    if len(used) < len(entries):
        warn(f"{answers_path} has answers for {len(used)} of the {len(entries)} entries")
    only = half_of(used.values(), only or _recorded_half(clips, answers_path), entries_path)
    name, samples, records = NAMES[only], [], []
    for row, clip in enumerate(clips, 1):
        video = ""
        with suppress(NotAPath):  # only the report would open it
            video = resolve_path(answers_path.absolute().parent, clip.video or "")
        samples.append(sample_of(used[clip.sample_id], clip.model, clip.seed, video, row, only))
        records.append(_record(name, samples[-1], _response(used[clip.sample_id], clip, only)))
    for warning in warnings_of(seed_findings(samples), answers_path):
        warn(warning)
    config = RunConfig(
        input=str(answers_path.absolute()),
        output=str(folder.absolute()),
        metrics=[name],
        protocol=NAME,
        state="complete",
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={"multiref-compass": version("multiref-compass")},
        caveat=caveat(used.values()),
        settings={"entries": str(entries_path.absolute())},
        manifest_sha256=file_digest(answers_path),
        provenance={name: ReadyBackend(name, METRICS[only], label=BACKEND).info()},
    )
    inputs = [entries_path, answers_path]
    claim = output.claimed(folder, config, samples, inputs, overwrite=overwrite)
    with finishing(folder.absolute(), config) as finish, interrupt_deferred(), claim as draft:
        write_record(draft, config, samples, records)
        finished = finish(draft)
        write_diagnostics(draft)
    return finished


def _recorded_half(clips: list[Recorded], path: Path) -> Half | None:
    """Where no clip has the other. If only some lack it, the judge failed on those."""
    answered = any(clip.answers is not None for clip in clips)
    if answered == any(clip.ratings is not None for clip in clips):
        return None
    lacking = "ratings" if answered else "answers"
    warn(f"{path} has no {lacking}, so the other half is scored, with no combined score")
    return "questions" if answered else "rubric"


def _read_clips(path: Path, entries: Mapping[str, Entry]) -> list[Recorded]:
    clips, problems = [], list[str]()
    places: dict[Identity, str] = {}
    for place, clip in valid_records(read_records(path), Recorded, problems):
        if clip.sample_id not in entries:
            problems.append(f"{place}: no entry has the id '{clip.sample_id}'")
        identity = clip.sample_id, clip.model, clip.seed
        if first := places.get(identity):
            problems.append(f"{place}: {describe(identity)} is already in {first}")
        places.setdefault(identity, place)
        clips.append(clip)
    refuse(path, problems or ([] if clips else ["it has no records"]))
    return clips


def _response(entry: Entry, clip: Recorded, only: Half | None) -> Response:
    """An answer or rating that is missing or unreadable was the judge's failure, not the clip's."""
    faults: list[str] = []
    questions = entry.original_qa_pairs
    answers = {} if only == "rubric" else _answers(questions, clip.answers or {}, faults)
    ratings = {} if only == "questions" else _ratings(clip.ratings or {}, faults)
    if faults:
        return Response.unscored(Code.JUDGE_FAILED, "; ".join(faults))
    if only == "questions":
        return rule.objective_half(questions, answers)
    return rule.subjective_half(ratings) if only else rule.scored(questions, answers, ratings)


def _answers(
    questions: list[Question], given: dict[str, Any], faults: list[str]
) -> dict[str, Answer]:
    known = {question.id for question in questions}
    faults += [f"the entry has no question {id!r}" for id in given if id not in known]
    answers = {}
    for question in questions:
        answer, reason = _with_reason(given.get(question.id), "answer")
        try:
            answers[question.id] = Answer(yes_or_no(answer), reason)
        except ValueError as error:
            faults.append(f"{question.id}: {'no answer' if answer is None else error}")
    return answers


def _ratings(rated: dict[str, Any], faults: list[str]) -> dict[str, Rating]:
    ratings = {}
    for name, short in DIMENSIONS.items():
        score, reason = _with_reason(rated.get(short, rated.get(name)), "score")
        if (digit := str(score).strip().removesuffix(".0")) in RATINGS:
            ratings[name] = Rating(int(digit), reason)
        else:
            cause = f"{repr(score)[:40]} is not a whole number from 1 to 5"
            faults.append(f"{short}: {'no rating' if score is None else cause}")
    return ratings


def _with_reason(given: object, key: str) -> tuple[object, str]:
    if not isinstance(given, dict):
        return given, ""
    # JSON can hold half of an emoji, which UTF-8 cannot.
    return given.get(key), str(given.get("reason") or "").encode(errors="replace").decode()


def _record(name: str, sample: Sample, response: Response) -> Record:
    return Record(
        metric=name,
        backend=BACKEND,
        **sample.model_dump(include={*IDENTITY, "board", "video_path"}),
        **response.model_dump(include=set(Record.model_fields), exclude_none=True),
    )
