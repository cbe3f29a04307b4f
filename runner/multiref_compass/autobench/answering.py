"""`autobench answer`: the tested model answers each question. It is never sent the persona."""

from collections.abc import Mapping
from pathlib import Path

from multiref_compass.autobench.benchmark import Question, write_answers
from multiref_compass.autobench.videos import FIELDS, Viewing, question_samples
from multiref_compass.backends import choose_backends
from multiref_compass.catalogue import Judging, Metric
from multiref_compass.profiles import Profile
from multiref_compass.settings import Settings
from multiref_compass.study import Outputs, Study

TASK = "autobench_answer"
METRIC = Metric(fields=[*FIELDS, "prompt"], judge=Judging(tier="pro", family="AUTOBENCH"))


def answer_study(
    questions: Mapping[str, Question], settings: Settings, *, whole_video: bool, dry: bool = False
) -> Study:
    """The tested model is `settings.judge`, since it is reached as a judge is."""
    backends = choose_backends([TASK], Profile(metrics={TASK: METRIC}), settings)
    viewing = Viewing.of(settings, whole_video=whole_video)
    samples = question_samples(questions, settings.judge, viewing)
    return Study(samples, [TASK], backends, settings, protocol="autobench", dry=dry)


def answer_questions(study: Study, questions: Mapping[str, Question], path: Path) -> Outputs:
    outputs = study.outputs()
    if responses := {sample.sample_id: made["response"] for sample, made in outputs.made}:
        write_answers(path, questions, responses)
    return outputs
