"""Starts, feeds and replaces workers, and hands back each task's result as it arrives."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

from metric_tools.contract import STOP_CODES, Code, Response
from metric_tools.store import digest
from multiref_compass.backends import Backend
from multiref_compass.cache import Result, reply_folder
from multiref_compass.console import say
from multiref_compass.planner import Task
from multiref_compass.pool.capacity import Capacity, Need, Place
from multiref_compass.pool.lane import Job, Lane
from multiref_compass.pool.seat import Seat
from multiref_compass.pool.worker import WorkerLost
from multiref_compass.runs.contents import log_stem
from multiref_compass.runtimes import Launch, Runtime
from multiref_compass.settings import Settings

JOBS_WORTH_A_WORKER = 8  # fewer do not repay loading the model once more
DEFAULT_JUDGE_CONCURRENCY = 8
JUDGE_ATTEMPTS = 12  # the most that the judge tool makes to deliver one call
IDLE_SECONDS = 120  # then a worker gives its memory and its GPU back
MAX_FAILED_STARTS = 3  # in a row, of a kind of worker that has started before
MEMORY_PER_WEIGHT_GB = 1.5  # for a model that is larger than the one a tool declared its needs for


class Pool:
    def __init__(
        self,
        runtime_for: Callable[[Backend], Runtime],
        capacity: Capacity,
        settings: Settings,
        folders: Sequence[Path],
    ) -> None:
        self.logs: list[Path] = []  # one for each worker that was started
        self._runtime_for, self._capacity, self._settings = runtime_for, capacity, settings
        self._folders = tuple(folders)
        self._lanes: dict[object, Lane] = {}
        self._lane_of = cache(self._find_lane)
        self._seats: list[Seat] = []
        self._open = 0
        self._judges_stopped: Response | None = None
        self._wake = threading.Event()
        self._numbers = itertools.count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for seat in self._seats:
            seat.close()

    def submit(self, task: Task, inputs: dict[str, Any]) -> None:
        self._lane_of(task.backend).push(Job(task.order, task, inputs))
        self._open += 1
        self._wake.set()

    def stop_remote_judges(self, response: Response) -> None:
        """Calls in flight finish and are kept; all others get this response."""
        self._judges_stopped = response

    def results(self) -> Iterator[tuple[Task, Result]]:
        """Ends when every task is answered. The caller may submit more meanwhile."""
        while self._open:
            self._wake.wait(0.5)
            self._wake.clear()
            for job, result in self._answers():
                self._open -= 1
                yield job.task, result
            for seat in self._seats:
                if not self._stopped(seat.lane):
                    seat.feed()
            self._add_seats()

    def _answers(self) -> Iterator[tuple[Job, Result]]:
        for seat in list(self._seats):
            yield from self._tend(seat)
        for lane in list(self._lanes.values()):
            while len(lane) and (response := self._stopped(lane)):
                self._stop(lane, response)
                yield lane.pop(), Result(response=response)

    def _tend(self, seat: Seat) -> Iterator[tuple[Job, Result]]:
        lane = seat.lane
        if seat.start_failure:
            self._remove(seat)
            if working := [other for other in self._seats_of(lane) if other.description]:
                lane.most_seats = len(working)
                say(f"{seat.start_failure.reason}; going on with the workers that started")
                return
            lane.failed_starts += 1
            if not lane.has_started or lane.failed_starts >= MAX_FAILED_STARTS:
                self._stop(lane, seat.start_failure)
            return
        if seat.idle_seconds > IDLE_SECONDS and seat.place.need.threads:
            self._remove(seat)
            return
        lane.has_started |= seat.description is not None
        try:
            for job, result in seat.collect(self._timeout(lane)):
                lane.failed_starts = 0
                if result.response.code in STOP_CODES:
                    self._stop(lane, result.response.model_copy(update={"usage": None}))
                yield job, result
        except WorkerLost as lost:
            self._remove(seat)
            say(f"a worker of {lane.program.name} {lost}; its log is {seat.log}")
            if not seat.held:  # no row to blame, so it would do the same again
                lane.failed_starts += 1
                if lane.failed_starts >= MAX_FAILED_STARTS:
                    reason = f"{lane.program.name} keeps failing: it {lost}; see {seat.log}"
                    self._stop(lane, Response.unscored(Code.CANNOT_START, reason))
            for job in seat.held.values():
                if job.suspect:
                    reason = f"the worker {lost} when given this row alone; see logs/"
                    yield job, Result(response=Response.unscored(Code.WORKER_CRASHED, reason))
                else:
                    job.suspect = True
                    lane.push(job)

    def _stopped(self, lane: Lane) -> Response | None:
        return lane.stopped or (self._judges_stopped if lane.backend.is_remote_judge else None)

    def _stop(self, lane: Lane, response: Response) -> None:
        if lane.stopped is None:
            lane.stopped = response
            say(f"error: {response.reason}")

    def _add_seats(self) -> None:
        """Lanes that have no worker come first, and may take the place of an idle one."""
        waiting = [lane for lane in self._lanes.values() if len(lane) and not self._stopped(lane)]
        for lane in sorted(waiting, key=lambda lane: (len(self._seats_of(lane)), lane.peek())):
            seats = self._seats_of(lane)
            # The first worker builds the image, and shows that it starts.
            has_room = lane.has_started and len(seats) < lane.most_seats
            if seats and not (has_room and len(lane) > JOBS_WORTH_A_WORKER * len(seats)):
                continue
            if place := self._find_place(lane.need):
                self._seat(lane, place)
                self._wake.set()

    def _find_place(self, need: Need) -> Place | None:
        idle = [s for s in self._seats if s.place.need.threads and s.idle_seconds]
        for count in range(len(idle) + 1):
            staying = [seat.place for seat in self._seats if seat not in idle[:count]]
            if place := self._capacity.place(need, staying):
                for seat in idle[:count]:
                    self._remove(seat)
                return place
        return None

    def _seat(self, lane: Lane, place: Place) -> None:
        settings = self._settings
        names = (f"{log_stem(lane.program.name)}-{number}.log" for number in self._numbers)
        log = next(p for name in names if not (p := settings.output / "logs" / name).exists())
        log.parent.mkdir(parents=True, exist_ok=True)
        launch = Launch(
            lane.program,
            log,
            settings.model_cache.resolve(),
            self._folders,
            reply_cache=reply_folder(settings.result_cache) if lane.backend.judge else None,
            threads=lane.need.threads or None,
            gpus=(place.gpu.uuid,) if place.gpu else (),
        )
        seat = Seat(lane, place, self._runtime_for(lane.backend), launch, self._wake.set)
        self._seats.append(seat)
        self.logs.append(log)
        seat.start(self._timeout(lane))

    def _remove(self, seat: Seat) -> None:
        seat.close()
        self._seats.remove(seat)

    def _seats_of(self, lane: Lane) -> list[Seat]:
        return [seat for seat in self._seats if seat.lane is lane]

    def _timeout(self, lane: Lane) -> float:
        """A remote judge's own limits, with its retries and pauses, must be able to pass first."""
        options, seconds = lane.backend.options, self._settings.timeout
        if lane.backend.is_remote_judge:
            seconds += JUDGE_ATTEMPTS * options.get("timeout", 300) * options.get("repeats", 1)
        return float(seconds)

    def _find_lane(self, backend: Backend) -> Lane:
        """Back ends that load the same models into the same program share workers."""
        assert backend.program is not None
        device = backend.options.get("device", "auto")
        key = (backend.program, digest(backend.options.get("models")), device)
        if key not in self._lanes:
            spec, loaded = backend.program.spec, MEMORY_PER_WEIGHT_GB * backend.weights_gb
            uses_gpu = spec.gpu_memory_gb and device != "cpu"
            # Always the same number of threads, since it moves the last digits of a score.
            threads = min(spec.threads, self._capacity.node_cores or self._capacity.cores)
            gpu_memory = max(spec.gpu_memory_gb, loaded) if uses_gpu else 0
            most_seats = self._capacity.cores if threads else 1  # one can wait for many
            need = Need(threads, max(spec.memory_gb, loaded), gpu_memory)
            self._lanes[key] = Lane(backend, need, self._concurrency(backend), most_seats)
        return self._lanes[key]

    def _concurrency(self, backend: Backend) -> int | None:
        if not backend.is_remote_judge:
            return None
        original = self._settings.number("OIS_MAX_WORKERS", "AC_MAX_WORKERS", "IF_MAX_WORKERS")
        return self._settings.judge_concurrency or int(original or 0) or DEFAULT_JUDGE_CONCURRENCY
