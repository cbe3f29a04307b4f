"""Finds how long each clip lasts, and marks the tasks whose clip falls short."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from metric_tools.contract import Unscored
from metric_tools.media import Video
from metric_tools.storage.store import Store
from multiref_compass.files.digests import FileDigests
from multiref_compass.locations import cache_root
from multiref_compass.planning.planner import Task
from multiref_compass.planning.shortfall import shortfall


def mark_shortfalls(tasks: Sequence[Task], digests: FileDigests, *, are_rivals: bool) -> None:
    """With `are_rivals`, each clip is also held to the other models' clips of its prompt."""
    owing = [task for task in tasks if task.backend.metric.owes_length and not task.decided]
    by_prompt: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for sample in (task.sample for task in owing if are_rivals):
        by_prompt[sample.sample_id][sample.model_name].add(sample.video_path)
    owing = [t for t in owing if t.sample.duration or len(by_prompt[t.sample.sample_id]) > 1]
    seconds = _lengths((task.sample.video_path for task in owing), digests)
    for task in (task for task in owing if task.sample.video_path in seconds):
        sample, models = task.sample, by_prompt[task.sample.sample_id]
        others = (p for model, paths in models.items() if model != sample.model_name for p in paths)
        rivals = [seconds[path] for path in others if path in seconds]
        task.shortfall = shortfall(seconds[sample.video_path], sample.duration, rivals)


def _lengths(paths: Iterable[str], digests: FileDigests) -> dict[str, float]:
    """By path. A clip that cannot be read is left out, and its tools say why."""
    store, seconds = Store(cache_root() / "lengths"), {}
    keys = {path: key for path in paths if (key := digests.of(path))}
    for (path, key), known in zip(keys.items(), store.get_many(list(keys.values())), strict=True):
        try:
            seconds[path] = float(known or Video(path).duration)
        except Unscored:
            continue
        if not (known or digests.has_changed(path)):
            store.put(key, str(seconds[path]).encode())
    return seconds
