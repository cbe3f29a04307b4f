"""`autobench judge`: a run of the metric `autobench`, and the original's result files from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from metric_tools.contract import Code, Response
from metric_tools.protocols.autobench.rule import Mode
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.judges import require_judge
from multiref_compass.catalogue.metrics import Metric
from multiref_compass.catalogue.profiles import Choice, Profile
from multiref_compass.console import say
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.signals import interrupt_deferred
from multiref_compass.errors import InputError
from multiref_compass.evaluation.finishing import Finished
from multiref_compass.evaluation.running import run_job
from multiref_compass.leaderboard.metric import metric_caveat
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.autobench import answering, results
from multiref_compass.protocols.autobench.benchmark import Question
from multiref_compass.protocols.autobench.results import OWNER, earlier_verdicts, replace_verdicts
from multiref_compass.protocols.autobench.videos import FrameLimit, question_samples
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.record import Record
from multiref_compass.settings import Settings

NAME = "autobench"
METRIC = Metric(
    group="autobench",
    summary="VideoAutoBench: points won against a reference answer",
    fields=[*answering.METRIC.fields, "persona", "reference", "mode", "swap"],
    judge=answering.METRIC.judge,
    paper_scale="raw_score",
    columns=["swapped_points", "length_ratio"],
    notes=["outcome", "swapped_outcome"],
)
_UNANSWERED = Response.unscored(Code.OUTPUT_MISSING, "the answer file has no answer to it")


@dataclass(frozen=True)
class Contest:
    """One model's answers against one of the two sets of references."""

    questions: Mapping[str, Question]
    responses: Mapping[str, str]
    mode: Mode
    swap: bool


def judge_job(contest: Contest, settings: Settings, *, whole_video: bool) -> Job:
    """The model is named after its answer file, `settings.input`.

    Its answers enter as a supplied step: as fields of the samples, they would make
    `compare` take two models' runs for runs on different questions.
    """
    require_judge(settings)
    profile = Profile(metrics={NAME: METRIC}, backends={NAME: Choice(label=contest.mode)})
    backends = choose_backends([NAME], profile, settings)
    metric = METRIC.model_copy(update={"steps": [answering.TASK]})
    backends[NAME] = replace(backends[NAME], metric=metric)
    backends[answering.TASK] = Backend(answering.TASK, Metric(), label="given")

    def answer(sample: Sample) -> Response:
        text = contest.responses.get(sample.sample_id)
        return Response(status="done", output={"response": text}) if text else _UNANSWERED

    viewing = FrameLimit.of(settings, whole_video=whole_video)
    asked = question_samples(contest.questions, settings.input.stem, viewing)
    samples = [_with_opponent(sample, contest) for sample in asked]
    supplied = {answering.TASK: answer}
    return Job(samples, [NAME], backends, settings, supplied, NAME, viewing.caveat)


def _with_opponent(sample: Sample, contest: Contest) -> Sample:
    question = contest.questions[sample.sample_id]
    opponent = {"persona": question.persona, "reference": question.reference(contest.mode)}
    rules = {"mode": contest.mode, "swap": contest.swap}
    return sample.model_copy(update={"extra": sample.extra | opponent | rules})


def judge_answers(
    prepared: PreparedJob, contest: Contest, folder: Path
) -> tuple[Finished, dict[str, str]]:
    """`folder` gets a file for each verdict. The dict says, by qid, why an answer has none."""
    run_folder = prepared.job.settings.output
    if run_folder.resolve().is_relative_to(folder.resolve()):
        raise InputError("--run_dir must lie outside --output_dir, which holds verdicts alone")
    run_folder.mkdir(parents=True, exist_ok=True)
    with OWNER.holding(folder, lock=run_folder / ".verdicts.lock"):
        earlier = earlier_verdicts(folder, contest.questions)  # refusals come before any call
        if (lost := earlier - contest.responses.keys()) and not prepared.job.settings.overwrite:
            raise InputError(
                f"this run would delete {len(lost)} of the verdicts in {folder}, since it has "
                f"no answer to {min(lost)}. "
                "To go on, choose another --output_dir, or add --overwrite"
            )
        run = run_job(prepared)
        verdicts, failures = {}, {}
        for record in open_run(run.folder).records():
            if record.metric != NAME or record.sample_id not in contest.responses:
                continue
            if record.status == "scored":
                verdicts[record.sample_id] = _result(run, record, contest)
            else:
                failures[record.sample_id] = record.reason
        earlier = earlier_verdicts(folder, contest.questions)
        _refuse_to_lose(len(earlier), len(verdicts), run, folder)
        with interrupt_deferred():
            replace_verdicts(folder, verdicts)
    return run, failures


def _refuse_to_lose(earlier: int, made: int, run: Finished, folder: Path) -> None:
    kept = f"{folder} still holds the earlier verdicts"
    if earlier > made and run.config.state == "interrupted":
        say(f"{kept}; run again to resume")
        raise KeyboardInterrupt
    if earlier and not made:
        raise InputError(f"no answer could be judged, so {kept}; {run.folder} has the reasons")


def _result(run: Finished, record: Record, contest: Contest) -> dict[str, object]:
    qid, info = record.sample_id, run.config.provenance[NAME]
    question = contest.questions[qid]
    result: dict[str, object] = {
        **question.answered(qid, contest.responses[qid]),
        "reference": question.reference(contest.mode),
        results.REPLY: results.as_reply(record.details["items"]),
        "mode": contest.mode,
        "judge": record.judge,
        "caveat": metric_caveat(info, [run.config.caveat]).strip(),
    }
    if contest.swap:
        result[results.SWAPPED_REPLY] = results.as_reply(record.details["swapped"])
    return result
