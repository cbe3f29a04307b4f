"""Tells whoever runs a command again that its default judge is no longer the one it had."""

from multiref_compass.backends.prices import judge_table
from multiref_compass.console import warn
from multiref_compass.evaluation.job import Job
from multiref_compass.runs.switching import stored_config


def warn_of_new_default(job: Job) -> None:
    """The output folder is the only sign that this is a second run."""
    settings = job.settings
    if settings.judge not in ("", "gemini") or not settings.output.is_dir():
        return
    earlier = stored_config(settings.output)
    if earlier is None or earlier.settings.get("judge") not in ("", "gemini"):
        return
    defaults = judge_table().gemini
    pair, changed = dict(defaults), []
    for name, backend in job.backends.items():
        before = earlier.provenance[name].judge if name in earlier.provenance else ""
        judging = backend.metric.judge
        if not (judging and backend.judge == f"gemini:{defaults[judging.tier]}"):
            continue
        if before.startswith("gemini:") and before != backend.judge:
            pair[judging.tier] = before.partition(":")[2]
            changed.append(name)
    if changed:
        warn(
            f"{', '.join(changed)}: the default judge is not the one that scored "
            f"{settings.output}, so these are paid for again; to keep its replies, add "
            f"--judge gemini:{pair['pro']},{pair['flash']}"
        )
