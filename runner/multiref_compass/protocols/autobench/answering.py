"""`autobench answer`: the tested model answers each question. It is never sent the persona."""

from collections.abc import Mapping
from pathlib import Path

from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.judges import require_judge
from multiref_compass.catalogue.metrics import Judging, Metric
from multiref_compass.catalogue.profiles import Profile
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.evaluation.running import Outputs, run_steps
from multiref_compass.protocols.autobench.benchmark import Question, write_answers
from multiref_compass.protocols.autobench.videos import FIELDS, FrameLimit, question_samples
from multiref_compass.settings import Settings

TASK = "autobench_answer"
METRIC = Metric(fields=[*FIELDS, "prompt"], judge=Judging(tier="pro"))


def answer_job(questions: Mapping[str, Question], settings: Settings, *, whole_video: bool) -> Job:
    """The tested model is `settings.judge`, since it is reached as a judge is."""
    require_judge(settings)
    backends = choose_backends([TASK], Profile(metrics={TASK: METRIC}), settings)
    viewing = FrameLimit.of(settings, whole_video=whole_video)
    samples = question_samples(questions, settings.judge, viewing)
    return Job(samples, [TASK], backends, settings, protocol="autobench")


def answer_questions(
    prepared: PreparedJob, questions: Mapping[str, Question], path: Path
) -> Outputs:
    outputs = run_steps(prepared)
    if responses := {sample.sample_id: made["response"] for sample, made in outputs.made}:
        write_answers(path, questions, responses)
    return outputs
