"""Gets the weights of a job's back ends, and none for a metric that cannot run."""

from collections.abc import Callable, Collection
from dataclasses import replace

from metric_tools.contract import Code, Response, Unscored
from metric_tools.models import weights
from metric_tools.serving.spec import Weights
from multiref_compass.catalogue.backend import ReadyBackend, with_weights, without_weights
from multiref_compass.catalogue.metrics import LEFT_OUT
from multiref_compass.console import say
from multiref_compass.engine.job import Job
from multiref_compass.files.digests import FileDigests


def ready_backends(
    job: Job,
    needed: Collection[str],
    digests: FileDigests,
    is_cached: Callable[[str], bool],
    *,
    download: bool,
) -> dict[str, ReadyBackend]:
    """`is_cached` says whether the cache has any result of a step."""
    cache, downloads = job.settings.model_cache, _Downloads(job, is_cached)
    backends = {name: without_weights(backend) for name, backend in job.backends.items()}
    waiting = set(needed)
    for metric in filter(needed.__contains__, job.metrics):
        names = [name for name in (*backends[metric].metric.steps, metric) if name in needed]
        if download and (obstacle := downloads.get(metric, names)):
            backends[metric] = _unavailable(backends[metric], obstacle, metric in job.optional)
            continue
        for name in waiting.intersection(names):
            backends[name] = with_weights(job.backends[name], cache, digests)
        waiting.difference_update(names)
    return backends


class _Downloads:
    def __init__(self, job: Job, is_cached: Callable[[str], bool]) -> None:
        self._job, self._cache, self._is_cached = job, job.settings.model_cache, is_cached
        self._failures: dict[str, Response] = {}  # by model, so that none fails twice

    def get(self, metric: str, names: list[str]) -> Response | None:
        """All that these back ends lack, or why not. The hub must offer each before one comes."""
        backends = [self._job.backends[name] for name in names]
        models = {model.name: model for backend in backends for model in backend.downloads}
        absent = [model for model in models.values() if not self._is_present(model)]
        for backend in backends if absent else ():
            if backend.blocked and not self._is_cached(backend.task):
                reason = f"the step {backend.task}: {backend.blocked.reason}"
                return backend.blocked.model_copy(update={"reason": reason})
        try:
            for model in absent:
                if model.name in self._failures:
                    return self._failures[model.name]
                weights.require_obtainable(model, self._cache)
            for model in absent:
                say(f"{metric}: downloading {model.repo}")
                weights.fetch(model, self._cache)
        except Unscored as missing:
            self._failures[model.name] = Response.unscored(missing.code, missing.reason)
            return self._failures[model.name]
        return None

    def _is_present(self, model: Weights) -> bool:
        try:
            return weights.is_present(model, self._cache)
        except Unscored:  # its name is no folder's, which `with_weights` says
            return True


def _unavailable(backend: ReadyBackend, obstacle: Response, is_optional: bool) -> ReadyBackend:
    if not (is_optional and obstacle.code == Code.WEIGHTS_MISSING):
        return replace(backend, unavailable=obstacle)
    reason = f"left out, since its weights cannot be had: {obstacle.reason}"
    left_out = Response.unscored(Code.NOT_COVERED, reason)
    return replace(backend, program=None, label="", judge="", caveat=LEFT_OUT, unavailable=left_out)
