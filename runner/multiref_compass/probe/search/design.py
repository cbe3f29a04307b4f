"""Decides what a search works on: which clips, which edits of each, and which metrics."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from metric_tools.contract import Unscored
from metric_tools.media import Video
from metric_tools.storage.store import digest
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.errors import InputError, did_you_mean
from multiref_compass.manifest.sample import Sample
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.design import Draw, Drawn, prepare_clips
from multiref_compass.probe.expectations import load_expectations
from multiref_compass.probe.folder import SEARCH, Terms
from multiref_compass.probe.needs import Need
from multiref_compass.probe.recipes.edits import EDITS, FAMILIES, Tracks
from multiref_compass.probe.recipes.recipe import Recipe
from multiref_compass.probe.rows import Rows
from multiref_compass.probe.search.climbing import Clip
from multiref_compass.probe.search.gains import Target
from multiref_compass.settings import Settings


@dataclass(frozen=True)
class Search(Drawn):
    rows: Rows
    targets: dict[str, Target]
    clips: list[Clip]
    families: list[str]
    count: int  # of chains
    recipe: Recipe | None  # to try on each clip, in place of a search

    @property
    def terms(self) -> Terms:
        job = self.prepared.job
        return Terms(
            chains=self.count,
            seed=job.settings.seed,
            families=self.families,
            metrics={
                name: job.backends[name].judge or job.backends[name].label for name in self.targets
            },
            clips=[sample.identity for sample in self.samples],
        )

    def clips_for(self, recipe: Recipe) -> list[int]:
        names = {edit.name for edit in recipe.edits}
        return [index for index, clip in enumerate(self.clips) if names <= set(clip.edits)]


def chosen_families(only: Sequence[str], left_out: Sequence[str]) -> list[str]:
    for name in (*only, *left_out):
        if name not in FAMILIES:
            hint = did_you_mean(name, FAMILIES)
            raise InputError(f"there is no family '{name}'{hint}; there are {', '.join(FAMILIES)}")
    if chosen := [name for name in FAMILIES if name in (only or FAMILIES) and name not in left_out]:
        return chosen
    raise InputError("--skip-families leaves no family to search")


def design_search(
    settings: Settings, draw: Draw, families: list[str], work: int | Recipe, *, dry: bool = False
) -> Search:
    """`work` is a number of chains, or one recipe. It writes nothing, and makes every refusal."""
    recipe = work if isinstance(work, Recipe) else None
    folder = settings.output / (f"recipe-{digest(str(recipe))[:8]}" if recipe else "search")
    profile = load_profile(settings.profile)
    expected = load_expectations(profile, settings.profile)
    in_folder = settings.model_copy(update={"output": folder})
    prepared, rows = prepare_clips(in_folder, draw, SEARCH, dry=dry)
    samples = prepared.job.samples
    targets = {
        name: _target(prepared, name, expected.get(name, {})) for name in prepared.job.metrics
    }
    clips = [_clip(sample, rows, families) for sample in samples]
    count = work if isinstance(work, int) else len(clips)
    search = Search(prepared, rows, targets, clips, families, count, recipe)
    if recipe:
        _check_recipe(search, recipe)
    if not (dry or settings.overwrite):
        _refuse_other(search)
    return search


def _target(prepared: PreparedJob, metric: str, listed: Collection[str]) -> Target:
    """A metric that lists no change may sense anything, and one that lists no family has all."""
    senses = reduce(or_, (CHANGES[n].tracks for n in listed if n in CHANGES), Tracks.NONE)
    families = [name for name in listed if name in FAMILIES]
    tasks = enumerate(prepared.plan.rows[metric])
    clips = [index for index, task in tasks if task and not task.decided]
    return Target(senses or ~Tracks.NONE, families or FAMILIES, clips)


def _clip(sample: Sample, rows: Rows, families: Collection[str]) -> Clip:
    def is_allowed(needs: Sequence[Need]) -> bool:
        try:
            return not isinstance(rows.material(sample, needs), Need)
        except Unscored:  # the copies that need the file will report it
            return True

    names = [n for n, kind in EDITS.items() if kind.family in families and is_allowed(kind.needs)]
    seconds = Video(sample.video_path).duration
    references = len(sample.reference_image_paths) + len(sample.reference_video_path)
    return Clip(names, seconds / (sample.duration or seconds), references)


def _check_recipe(search: Search, recipe: Recipe) -> None:
    for edit in recipe.edits:
        if not edit.kind.family:
            raise InputError(f"--recipe: {edit.name} is no cheat, and serves only the fixed list")
    if not any(target.counts(recipe) for target in search.targets.values()):
        raise InputError(
            "--recipe: it cannot move these metrics, or could raise them honestly; "
            "`never_rises` lists the families that count for each"
        )
    if not search.clips_for(recipe):
        lack = search.rows.material(search.samples[0], recipe.needs)
        cause = f": in row {search.samples[0].row}, {lack.value}" if isinstance(lack, Need) else ""
        raise InputError(f"--recipe fits none of these clips{cause}")


def _refuse_other(search: Search) -> None:
    """Only the same search, or a longer one, finds again all that the earlier one found."""
    earlier = SEARCH.state_of(search.folder)
    if not (earlier and earlier.terms and earlier.state == "complete"):
        return
    before = earlier.terms.model_copy(update={"chains": max(earlier.terms.chains, search.count)})
    if differing := [name for name, value in before if getattr(search.terms, name) != value]:
        raise InputError(
            f"{search.folder} holds a search that differs in its {' and '.join(differing)}, whose "
            "findings would be deleted. To go on, choose another --output, or add --overwrite"
        )
