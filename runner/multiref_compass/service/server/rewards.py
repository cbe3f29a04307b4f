"""Scores each request as a job of its own, so that no row's score or failure touches another's."""

import threading
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from metric_tools.contract import LOWEST_SCORE, Code, Unscored
from multiref_compass.console import say, warn
from multiref_compass.cost.budget import is_paid
from multiref_compass.engine.weights import ready_backends
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.asking import prompt_key
from multiref_compass.manifest.loose_rows import SOURCE
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.cache import require_writable
from multiref_compass.runs.record import Record
from multiref_compass.service.clip_table import clip_columns
from multiref_compass.service.scorer import ClipScorer
from multiref_compass.service.server.intake import CLIP, UNNAMED, Intake, Sources
from multiref_compass.service.server.messages import Outcome, RewardRequest
from multiref_compass.service.server.safe_files import Refused
from multiref_compass.service.warm import Answers

INTAKES_AT_ONCE = 4  # so that the first clips of a burst reach the workers before the last


@dataclass
class Entry:
    """One request's part of the reply."""

    results: dict[str, dict[str, float]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    rows: dict[str, Any] = field(default_factory=dict)

    def fail(self, names: list[str], code: str, reason: str, outcome: Outcome = "error") -> None:
        self.errors |= dict.fromkeys(names, f"{code}: {reason}")
        self.outcomes |= dict.fromkeys(names, outcome)


class Rewards:
    def __init__(self, options: Mapping[str, Any]) -> None:
        """Gets the weights. Raises InputError for a metric that is named and cannot be scored."""
        self.scorer = ClipScorer(options)
        self._intakes = threading.Semaphore(INTAKES_AT_ONCE)
        try:
            self.names = _served(self.scorer)
        except BaseException:
            self.scorer.close()
            raise

    def score(self, request: RewardRequest, sources: Sources) -> Entry:
        """Never raises."""
        entry, asked = Entry(), list(dict.fromkeys(request.required_rewards or self.names))
        unknown = [name for name in asked if name not in self.names]
        entry.fail(unknown, Code.BAD_REQUEST, f"the rewards are {', '.join(self.names)}")
        if names := [name for name in asked if name in self.names]:
            try:
                self._score(request, sources, names, entry)
            except (Refused, Unscored) as fault:
                entry.fail(names, fault.code, str(fault))
            except (InputError, OSError) as error:
                entry.fail(names, Code.TOOL_FAILED, str(error))
            except Exception:
                say(traceback.format_exc())
                entry.fail(names, Code.TOOL_FAILED, "this was not foreseen; see the service's log")
        return entry

    def _score(
        self, request: RewardRequest, sources: Sources, names: list[str], entry: Entry
    ) -> None:
        with self.scorer.runner.call() as folder:
            intake = Intake(sources, folder)
            with self._intakes:
                try:
                    sample = intake.sample(request, self.scorer.own_columns)
                except InputError as error:
                    raise Refused(str(error).replace(f"{SOURCE}: row 1: ", "")) from None
            answers = self.scorer.run([sample], names, folder)
            if sample.video_path and not Path(sample.video_path).is_file():
                raise Unscored(Code.TOOL_FAILED, "the service's copy of the clip was deleted")
        for record in answers.records if intake.damage else ():
            if record.code == Code.OUTPUT_MISSING:
                record.status, record.code, record.reason = "error", Code.BAD_MEDIA, intake.damage
        entry.rows = _table_row(answers, names, self.scorer.job.caveat)
        for name in names:
            [record], [task] = answers.of(name), answers.plan.rows[name]
            outcome = _outcome(record, sample, is_planned=bool(task and task.decided))
            if outcome in ("scored", "withheld"):
                figures = {"score": record.score or LOWEST_SCORE, "raw_score": record.raw_score}
                entry.results[name] = {key: v for key, v in figures.items() if v is not None}
                entry.outcomes[name] = outcome
            else:
                entry.fail([name], record.code or Code.TOOL_FAILED, record.reason, outcome)


def _outcome(record: Record, sample: Sample, *, is_planned: bool) -> Outcome:
    """`is_planned`: the row's prompt and references decided it, and no tool saw the clip."""
    if record.status == "scored":
        return "scored"
    if record.code == Code.NOT_APPLICABLE:
        return "not_applicable" if is_planned else "unscorable"
    others = set(sample.files()) - {sample.video_path}
    is_the_clips = not others or (CLIP in record.reason and not any(CLIP in p for p in others))
    if record.code == Code.OUTPUT_MISSING or (record.code == Code.BAD_MEDIA and is_the_clips):
        return "withheld"
    return "error"


def _table_row(answers: Answers, names: list[str], caveat: str) -> dict[str, Any]:
    row = {key: cells[0] for key, cells in clip_columns(answers, names, caveat).items()}
    if row["sample_id"] == UNNAMED:  # `history` pairs the clips of one prompt by their id
        row["sample_id"] = prompt_key(answers.samples[0]) or UNNAMED
    return row | {"video_path": ""}


def _served(scorer: ClipScorer) -> list[str]:
    """What cannot run is said now, and not to a trainer that has already begun."""
    job = scorer.job
    covered = [name for name in job.metrics if job.backends[name].program]
    needed = {task for name in covered for task in (name, *job.backends[name].metric.steps)}
    ready = ready_backends(job, needed, FileDigests(), lambda _: False, download=True)
    names = []
    for name in job.metrics:
        backends = [ready[task] for task in (name, *ready[name].metric.steps)]
        obstacle = next(filter(None, (b.unavailable or b.blocked for b in backends)), None)
        if obstacle and name not in job.optional:
            raise InputError(f"{name} cannot be served: {obstacle.reason}")
        if obstacle and name in covered:
            warn(f"{name} is not served: {obstacle.reason}")
        if not obstacle:
            names.append(name)
            if job.settings.max_cost is None and any(map(is_paid, backends)):
                raise InputError(
                    f"{name} calls a paid judge; add --max-cost USD, the most that this service "
                    "may spend until it is stopped"
                )
    if not names:
        raise InputError("none of these metrics can be served; choose others, or another --profile")
    require_writable(job.settings.result_cache, for_replies=False)
    return names
