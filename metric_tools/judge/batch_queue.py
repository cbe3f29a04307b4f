"""Gathers one account's calls into batch jobs, and tells the runner when their replies are in."""

import json
import random
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn

import filelock

from metric_tools.contract import Code, Notice, Unscored, Usage
from metric_tools.judge.batch_service import BatchService, Call, Ended
from metric_tools.judge.journal import Job, Journal
from metric_tools.judging import meter
from metric_tools.judging.provider import Ambiguous, Reply, Transient
from metric_tools.judging.retries import FAULT_ATTEMPTS, HALTING_CODES, LONGEST_BACKOFF
from metric_tools.serving import notices
from metric_tools.serving.notices import Deferred, Listener, tell

# Of a job. Gemini's first tier may queue 3M tokens for Flash, and OpenAI takes a file of 200 MB.
MOST_CALLS, MOST_TOKENS, MOST_BYTES = 1000, 2_000_000, 100 * 10**6
MOST_JOBS = 90  # at once; Gemini allows a project 100
SENDINGS = 3  # of a call that fails or expires in its job
OVERLOADED_SENDINGS = 30  # of one that the model had no room for, which is not billed
TRIALS = 3  # jobs of one call that bring no reply; then the model is stopped
REFUSED_POLLS = 3  # in a row; then the job is taken to be out of this key's reach
QUIET_SECONDS = 0.3  # with no request at work; then all that is ready has come
GATHER_SECONDS = 300  # then a job goes though more calls are coming
LONGEST_POLL = 60  # seconds; a young job is looked at more often
PREPARED_AT_ONCE = 8
FREE = Usage()  # the charge for a call that was never sent, or that another run counts


@dataclass
class _Watched:
    job: Job
    since: float = field(default_factory=time.monotonic)
    due: float = 0
    refusals: int = 0


@dataclass
class _Model:
    most_tokens: float = MOST_TOKENS
    # A fault in how the service takes our lines would spoil them all, so one call goes first.
    is_proven: bool = False
    trial: str = ""  # that job's name
    failed_trials: int = 0
    held_bytes: int = 0  # of the pictures of its unsent calls, at most
    overloaded_since: float | None = None
    is_full: bool = False  # until a job ends
    failures: int = 0  # of its submissions, in a row
    resume: float = 0
    halt: Unscored | None = None


class BatchQueue:
    """Requests call `leave`. All that reaches the service happens in the queue's own thread."""

    def __init__(self, journal: Journal, service: BatchService) -> None:
        self._journal, self._service, self._guard = journal, service, threading.RLock()
        self._unsent: dict[str, Call] = {}  # by key, as are the next four
        self._wanted: dict[str, Call] = {}  # sent or not
        self._job_of: dict[str, str] = {}
        self._failures: dict[str, Exception] = {}
        self._sendings: Counter[str] = Counter()
        self._watched: dict[str, _Watched] = {}  # by the job's name
        self._models: dict[str, _Model] = {}
        self._said = ""
        self._adopt()
        threading.Thread(target=self._work, args=(notices.listener.get(),), daemon=True).start()

    def leave(self, call: Call) -> NoReturn:
        """Raises Deferred, or the reason why the call has got no reply."""
        key = call.key
        with self._guard:
            if key in self._wanted:
                self._wanted[key].waiting += call.waiting
                raise _deferred()
            model = self._models.setdefault(call.service.name, _Model())
            if failure := self._failures.pop(key, None) or model.halt:
                raise failure
        meter.announce_call(call.estimate, call.service.most_output_tokens, key)
        with self._guard:
            self._wanted[key] = call
            if key in self._job_of or model.held_bytes > MOST_BYTES:
                call.drop_pictures()
            else:
                model.held_bytes += call.picture_bytes
            if key not in self._job_of:
                self._unsent[key] = call
            raise _deferred()

    def _work(self, runner: Listener | None) -> None:
        notices.listener.set(runner)
        while not notices.draining.wait(0.05):
            try:
                for watched in list(self._watched.values()):
                    self._look_at(watched)
                self._hand_back()
                for calls in self._ready():
                    self._submit(calls)
                self._say_what_is_awaited()
            except Exception as error:  # or the requests would wait for ever
                traceback.print_exc()
                reason = f"the batch cannot go on ({type(error).__name__}: {error}); run again"
                self._halt(Unscored(Code.CANNOT_START, reason))
                notices.draining.wait(LONGEST_POLL)

    def _adopt(self) -> None:
        """Watches the jobs of all runs, so that no call of theirs is sent again."""
        for job in self._journal.jobs():
            if job.is_expired:
                self._journal.remove(job)
            else:
                self._watch(job)

    def _hand_back(self) -> None:
        """To their requests, the calls that no job has and that are not ours to send."""
        with self._guard:
            keys = [key for key, call in self._unsent.items() if not call.may_be_sent]
        if keys:
            self._adopt()
        for key in filter(self._unsent.__contains__, keys):
            self._settle(key)

    def _ready(self) -> Iterator[list[Call]]:
        """At most one job's calls for each model."""
        for name, model in list(self._models.items()):
            is_quiet, now = notices.activity.idle_seconds > QUIET_SECONDS, time.monotonic()
            with self._guard:
                unsent = [c for c in self._unsent.values() if c.service.name == name]
                calls = [call for call in unsent if call.is_whole and call.may_be_sent]
                model.held_bytes = sum(call.picture_bytes for call in calls)
            if unsent and not calls and is_quiet:
                self._recall(unsent)
            if not calls or now < model.resume or len(self._watched) >= MOST_JOBS:
                continue
            has_no_room = model.is_full and self._queue_is_used()
            if has_no_room or (not model.is_proven and self._awaits(name)):
                continue
            taken = _fitting(calls, model.most_tokens)
            if len(taken) < len(unsent) or is_quiet or now - calls[0].since > GATHER_SECONDS:
                yield taken if model.is_proven else [_trial_among(calls, model)]

    def _recall(self, calls: list[Call]) -> None:
        """Has their requests bring a job's worth of them again, with their pictures."""
        size = 0
        for call in calls:
            if size > MOST_BYTES:
                return
            size += call.picture_bytes
            self._settle(call.key)

    def _queue_is_used(self) -> bool:
        return any(watched.job.keys for watched in self._watched.values())

    def _awaits(self, model: str) -> bool:
        with self._guard:
            sent = (call for key, call in self._wanted.items() if key not in self._unsent)
            return any(call.service.name == model for call in sent)

    def _submit(self, calls: list[Call]) -> None:
        service = calls[0].service
        job, model = Job(model=service.name), self._models[service.name]
        failure: Transient | Unscored | None = None
        with self._journal.locked(job.name):
            calls = self._claimed(calls, job)
            try:
                lines = self._lines(calls, job)
                job.keys = list(lines)
                if lines:
                    job.files.append(service.upload(job, b"".join(lines.values())))
                    self._journal.save(job)
                    job.id = service.create(job, job.files[-1])
                    print(f"{job.name} is {job.id}, of {len(lines)} calls", file=sys.stderr)
                    model.overloaded_since = None
            except (Transient, Unscored) as error:
                failure = error
                # Unless the service said no, the job may exist, and is looked for by its name.
                if isinstance(error, Unscored) or _means_full(error):
                    job.keys = []
            job.is_collected = not job.keys
            self._journal.save(job)
            if job.is_collected:  # before the failure is told, which may end the run
                self._clear_up(job)
        if isinstance(failure, Unscored):
            self._halt(_as_halt(service.name, failure), service.name)
        elif failure:
            self._not_taken(service.name, calls, failure, is_full=_means_full(failure))
        if job.keys:  # one whose answer was lost is given time to appear in the service's list
            model.trial = "" if model.is_proven else job.name
            self._watch(job, due=0 if job.id else model.resume)

    def _claimed(self, calls: list[Call], job: Job) -> list[Call]:
        """Those that nobody else has paid for, or is about to.

        They are noted in the job before the claims are looked at, and a call on another tier takes
        its claim before it looks at the jobs. So of two runs, at least one sees the other.
        """
        with self._journal.choosing():
            self._adopt()
            calls = [call for call in calls if call.key in self._unsent]
            job.keys = [call.key for call in calls]
            self._journal.save(job)
        if any(map(self._is_anothers, calls)):
            with self._guard:
                unsent = list(self._unsent.values())  # that run is likely to have more of them
            for call in filter(self._is_anothers, unsent):
                self._settle(call.key)
            return self._claimed(calls, job)
        return calls

    def _is_anothers(self, call: Call) -> bool:
        # In this order, since a reply leaves the journal only after it has entered the cache.
        return self._journal.reply(call.key) is not None or call.is_anothers()

    def _lines(self, calls: list[Call], job: Job) -> dict[str, bytes]:
        """Of as many calls as fit a file."""

        def line(call: Call) -> bytes | Unscored:
            try:
                return json.dumps(call.service.line(call.key, call.prompt, job)).encode() + b"\n"
            except Unscored as error:
                if type(error) is not Unscored or error.code in HALTING_CODES:
                    raise
                return error  # its own material is at fault

        lines: dict[str, bytes] = {}
        size = 0
        with ThreadPoolExecutor(PREPARED_AT_ONCE) as threads:
            for start in range(0, len(calls), PREPARED_AT_ONCE):
                some = calls[start : start + PREPARED_AT_ONCE]
                for call, made in zip(some, list(threads.map(line, some)), strict=True):
                    if isinstance(made, Unscored):
                        self._settle(call.key, made)
                    elif (size := size + len(made)) > MOST_BYTES and lines:
                        return lines
                    else:
                        lines[call.key] = made
        return lines

    def _not_taken(self, name: str, calls: list[Call], fault: Exception, *, is_full: bool) -> None:
        model = self._models[name]
        if is_full and self._queue_is_used():
            model.is_full = True
            return
        model.failures += 1
        if isinstance(fault, Transient) and fault.overloaded:
            model.overloaded_since = model.overloaded_since or time.monotonic()
            gives_up = time.monotonic() - model.overloaded_since > fault.patience
        else:
            gives_up = model.failures >= FAULT_ATTEMPTS * (2 if is_full else 1)
        if is_full and calls:  # by this job alone, or by those of other users
            model.most_tokens = sum(call.estimate.input_tokens for call in calls) / 2
        if gives_up:
            reason = f"{name} took no batch job in {model.failures} attempts: {fault}"
            code = Code.QUOTA_EXHAUSTED if is_full else Code.CANNOT_START
            self._halt(Unscored(code, reason), name)
            return
        pause = min(getattr(fault, "wait", None) or 2 ** (model.failures - 1), LONGEST_BACKOFF)
        model.resume = time.monotonic() + pause
        tell(Notice(notice="pause", seconds=pause, text=f"{name} took no batch job: {fault}"))

    def _watch(self, job: Job, due: float = 0) -> None:
        """Also for a job that is watched already: its maker may have left calls out since."""
        with self._guard:
            watched = self._watched.setdefault(job.name, _Watched(job, due=due))
            for key in set(watched.job.keys) - set(job.keys):
                if self._job_of.get(key) == job.name:
                    del self._job_of[key]
                    if key in self._wanted:
                        self._settle(key)
            watched.job = job
            for key in job.keys:
                self._job_of[key] = job.name
                if call := self._unsent.pop(key, None):
                    call.drop_pictures()

    def _look_at(self, watched: _Watched) -> None:
        now, job = time.monotonic(), watched.job
        if now < watched.due:
            return
        pause = min(max(0.1, (now - watched.since) / 10), LONGEST_POLL)
        watched.due = now + pause
        try:
            with self._journal.locked(job.name):
                self._collect(watched)
            watched.refusals = 0
        except filelock.Timeout:
            return
        except Transient as fault:
            watched.due += 1
            tell(Notice(notice="pause", seconds=pause + 1, text=f"{job.id or job.name}: {fault}"))
        except Unscored as error:  # it stays in the journal, for a run that can reach it
            watched.due, watched.refusals = watched.due + 1, watched.refusals + 1
            if error.code in HALTING_CODES and not isinstance(error, Ambiguous):
                self._give_up(watched.job, error)
            elif watched.refusals >= REFUSED_POLLS:
                reason = (
                    f"this call is in the batch job {job.id or job.name}, which this key cannot "
                    f"reach; use a key of the project that made it, or delete "
                    f"{self._journal.path_of(job.name)} to pay for its calls again ({error.reason})"
                )
                self._give_up(watched.job, Unscored(Code.JUDGE_FAILED, reason))

    def _collect(self, watched: _Watched) -> None:
        """Each step is noted before the next, and can be done again after a kill."""
        job, ended = self._journal.read(watched.job.name), None
        if job is None:  # another run has collected it
            self._end(watched.job, None)
            return
        self._watch(job)
        if job.keys and not job.id and not job.is_collected:
            job.id = self._service.find(job)
            self._journal.save(job)
        if job.id and not job.is_collected:
            if (ended := self._service.poll(job)) is None:
                return
            for key in job.keys:
                if isinstance(reply := ended.outcomes.get(key), Reply):
                    self._journal.keep_reply(key, reply)
            job.files += ended.files
        job.is_collected = True
        self._journal.save(job)
        self._clear_up(job)
        self._end(job, ended)

    def _clear_up(self, job: Job) -> None:
        others = (other for other in self._journal.jobs() if not other.is_collected)
        needed = {file for other in others for file in other.files}
        try:
            files = set(job.files)
            if not job.id:  # it may have been killed between an upload and its note
                with suppress(Unscored):
                    files.update(self._service.files_of(job))
            with ThreadPoolExecutor(PREPARED_AT_ONCE) as threads:
                list(threads.map(self._delete, files - needed))
        except Transient as fault:
            text = f"a job's uploads could not be deleted; the next batch run tries again ({fault})"
            tell(Notice(notice="warning", text=text))
        else:
            self._journal.remove(job)

    def _delete(self, file: str) -> None:
        with suppress(Unscored):  # it is gone already
            self._service.delete(file)

    def _unwatch(self, job: Job) -> list[Call]:
        """Returns the calls that wait for it."""
        del self._watched[job.name]
        keys = [key for key in job.keys if self._job_of.get(key) == job.name]
        for key in keys:
            del self._job_of[key]
        return [self._wanted[key] for key in keys if key in self._wanted]

    def _give_up(self, job: Job, error: Unscored) -> None:
        with self._guard:
            for call in self._unwatch(job):
                self._settle(call.key, error)

    def _end(self, job: Job, ended: Ended | None) -> None:
        """Without `ended`, a call that has no reply was never sent, or another run has read it."""
        with self._guard:
            calls, model = self._unwatch(job), self._models.get(job.model)
            for call in calls:
                reply = self._journal.reply(call.key)
                outcome = reply or (ended.outcomes.get(call.key) if ended else None)
                if isinstance(outcome, Reply):
                    self._learn(job, call, outcome)
                    is_ours = self._journal.report(call.key)
                    self._settle(call.key, usage=meter.usage_of(outcome) if is_ours else FREE)
                elif ended is None or ended.was_full or not call.may_be_sent:
                    self._settle(call.key)
                else:
                    fault = call.service.meaning(call.prompt, outcome) if outcome else ended.rest
                    self._learn(job, call, fault)
                    self._settle(call.key, self._failure(call, fault), Usage(calls=1))
            if ended and model:
                if ended.was_full:
                    self._not_taken(job.model, calls, ended.rest, is_full=True)
                    return
                model.failures, model.most_tokens = 0, min(1.25 * model.most_tokens, MOST_TOKENS)
            if job.id:
                for model in self._models.values():
                    model.is_full = False

    def _learn(self, job: Job, call: Call, outcome: Reply | Exception) -> None:
        """A sound reply proves its model. A trial that brings none may stop it."""
        name = call.service.name
        model = self._models[name]
        if model.is_proven or (isinstance(outcome, Transient) and outcome.overloaded):
            return
        is_whole = isinstance(outcome, Reply) and not outcome.flaw
        flaw = (outcome.flaw or call.flaw_in(outcome)) if isinstance(outcome, Reply) else outcome
        model.is_proven = not flaw
        if flaw and job.name == model.trial:
            model.failed_trials += 1
            if is_whole or model.failed_trials >= TRIALS:
                reason = (
                    f"{name} failed a batch job of one call, so no more were sent ({flaw}); "
                    "run again, or try --judge-tier flex, which costs the same"
                )
                self._halt(Unscored(Code.CANNOT_START, reason), name)

    def _failure(self, call: Call, fault: Exception) -> Exception | None:
        """None: it is worth sending again."""
        if not isinstance(fault, Transient):
            return fault
        self._sendings[call.key] += 1
        if self._sendings[call.key] < (OVERLOADED_SENDINGS if fault.overloaded else SENDINGS):
            return None
        times = self._sendings.pop(call.key)
        return Unscored(Code.JUDGE_FAILED, f"{call.service.name} failed {times} times: {fault}")

    def _settle(self, key: str, failure: Exception | None = None, usage: Usage = FREE) -> None:
        with self._guard, notices.activity.changed(1):  # its request may bring another call
            call = self._wanted.pop(key)
            self._unsent.pop(key, None)
            if failure:
                self._failures[key] = failure
            call.waiting[0].send(Notice(notice="charge", usage=usage, tier="batch"))
            for runner in call.waiting:
                runner.send(Notice(notice="ready"))

    def _halt(self, error: Unscored, name: str = "") -> None:
        """One model, or all. Jobs that were sent stay in the journal."""
        with self._guard:
            for each, model in self._models.items():
                if name in ("", each):
                    model.halt = error
            for key, call in list((self._unsent if name else self._wanted).items()):
                if name in ("", call.service.name):
                    self._settle(key)

    def _say_what_is_awaited(self) -> None:
        with self._guard:
            jobs = Counter(self._job_of[key] for key in self._wanted if key in self._job_of)
        text = f"batch jobs: {len(jobs)}; calls in them: {jobs.total():,}" if jobs else ""
        if text != self._said:
            self._said = text
            tell(Notice(notice="wait", text=text))


def _deferred() -> Deferred:
    """Under the queue's lock, so that the runner hears this before `ready`."""
    tell(Notice(notice="deferred"))
    return Deferred()


def _means_full(fault: Transient) -> bool:
    return bool(fault.patience) and not fault.overloaded


def _trial_among(calls: list[Call], model: _Model) -> Call:
    """The one that asks most of the service. Later ones go by lot, as a row may be at fault."""
    return random.choice(calls) if model.failed_trials else max(calls, key=lambda c: c.demands)


def _fitting(calls: list[Call], most_tokens: float) -> list[Call]:
    tokens = 0
    for number, call in enumerate(calls[:MOST_CALLS]):
        tokens += call.estimate.input_tokens
        if number and tokens > most_tokens:
            return calls[:number]
    return calls[:MOST_CALLS]


def _as_halt(name: str, error: Unscored) -> Unscored:
    if error.code in HALTING_CODES and not isinstance(error, Ambiguous):
        return error
    cure = "batch needs a paid key and the vendor's batch API, so try --judge-tier flex or standard"
    return Unscored(Code.CANNOT_START, f"{name} takes no batch job; {cure} ({error.reason})")
