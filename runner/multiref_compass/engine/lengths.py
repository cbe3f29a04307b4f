"""Finds how long each clip lasts, and what it owes."""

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
    # A scorer meets most clips once, and would leave a file for each.
    seconds = _lengths({task.sample.video_path for task in owing}, digests, keep=are_rivals)
    rows = {id(task.sample): task.sample for task in owing if task.sample.video_path in seconds}
    by_prompt: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for sample in rows.values() if are_rivals else ():
        by_prompt[sample.sample_id].add((sample.model_name, sample.video_path))
    found = {}
    for key, sample in rows.items():
        rivals = [seconds[p] for m, p in by_prompt[sample.sample_id] if m != sample.model_name]
        found[key] = shortfall(seconds[sample.video_path], sample.duration, rivals)
    for task in owing:
        task.shortfall = found.get(id(task.sample))


def _lengths(paths: Iterable[str], digests: FileDigests, *, keep: bool) -> dict[str, float]:
    """By path. A clip that cannot be read is left out, and its tools say why."""
    store, seconds = Store(cache_root() / "lengths"), {}
    keys = {path: key for path in paths if (key := digests.of(path))}
    for (path, key), known in zip(keys.items(), store.get_many(list(keys.values())), strict=True):
        try:
            seconds[path] = float(known or Video(path).duration)
        except Unscored:
            continue
        if keep and not (known or digests.has_changed(path)):
            store.put(key, str(seconds[path]).encode())
    return seconds
