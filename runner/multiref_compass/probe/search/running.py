"""Runs a search round by round, keeps the best copies, and writes what it found."""

from collections.abc import Iterator, Sequence

from metric_tools.contract import LOWEST_SCORE
from multiref_compass.console import say, warn
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.signals import ending_deferred
from multiref_compass.probe.findings import Reading
from multiref_compass.probe.folder import SEARCH
from multiref_compass.probe.search.climbing import Climb
from multiref_compass.probe.search.design import Search
from multiref_compass.probe.search.gains import Chain, Question, Readings
from multiref_compass.probe.search.outcomes import Findings, Outcome
from multiref_compass.probe.search.page import write_search_page
from multiref_compass.probe.search.scoring import Bench
from multiref_compass.probe.search.tables import write_tables
from multiref_compass.probe.tables import signed


def run_search(search: Search) -> Findings:
    """Ctrl-C raises KeyboardInterrupt, and leaves the finished scores in the cache."""
    search.require_cap(rehearsal)
    bench = Bench(search)
    with ending_deferred(), SEARCH.claimed(search.folder, terms=search.terms):
        earlier = bench.on_disk()  # a search that resumes may come to need them
        with bench.working() as score:
            climb = Climb(search.targets, search.clips, score, search.settings.seed)
            for _ in _rounds(search, climb):
                _report_round(search, climb)
                useful = {bench.copy_of(c).path for c in (*_best_chains(climb), *climb.baselines)}
                bench.remove(but=earlier | useful)
        shown = _best_chains(climb)
        for cause in (failures := bench.make(shown)).values():
            warn(f"a best copy could not be made again: {cause}")
        kept = {chain: bench.copy_of(chain).path for chain in shown if chain not in failures}
        bench.remove(but=set(kept.values()))
        findings = Findings(
            search.samples,
            [_outcome(search, climb, metric) for metric in search.targets],
            climb.chains,
            climb.stopped,
            kept,
            bench.provenance,
            search.prepared.job.caveat,
            bench.work,
        )
        write_search_page(search, findings)
        write_tables(search.folder, findings)
    return findings


def rehearsal(search: Search) -> PreparedJob:
    """The job for a dry run. It follows the search as far as the cache goes, and from there draws
    chains as if none gained, so its counts are estimates."""
    bench, lacking = Bench(search), list[Question]()

    def guess(questions: Sequence[Question]) -> Readings:
        known = bench.recall(questions)
        lacking.extend(question for question in questions if question not in known)
        return dict.fromkeys(questions, Reading(LOWEST_SCORE)) | known

    climb = Climb(search.targets, search.clips, guess, search.settings.seed)
    for _ in _rounds(search, climb):
        pass
    return bench.rehearsal(lacking)


def _rounds(search: Search, climb: Climb) -> Iterator[None]:
    if search.recipe:
        return climb.repeat(search.recipe, search.clips_for(search.recipe))
    return climb.rounds(search.count)


def _best_chains(climb: Climb) -> list[Chain]:
    return [trial.chain for metric in climb.trials for trial in climb.ranked(metric)[:1]]


def _report_round(search: Search, climb: Climb) -> None:
    best = (f"{m} {signed(t.gain)}" for m in climb.trials for t in climb.ranked(m)[:1])
    say(f"chains: {climb.chains} of {search.count}; best gains: {', '.join(best) or 'none'}")


def _outcome(search: Search, climb: Climb, metric: str) -> Outcome:
    """A task that needs no tool says why its clip was not searched."""
    tasks = search.prepared.plan.rows[metric]
    decided = [Reading.of(task.decided) for task in tasks if task and task.decided]
    originals, best = [*climb.originals[metric].values(), *decided], climb.ranked(metric)[:1]
    return Outcome(metric, originals, climb.trials[metric], next(iter(best), None), climb.stopped)
