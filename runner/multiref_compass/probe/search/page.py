"""Writes search.html: each metric's best cheat, beside the clip that it was made of."""

from pathlib import Path
from typing import Any

from multiref_compass.leaderboard.markup import title
from multiref_compass.pages import write_page
from multiref_compass.pages.media import Media
from multiref_compass.probe.findings import Conclusion, Reading
from multiref_compass.probe.folder import SEARCH
from multiref_compass.probe.search import tables
from multiref_compass.probe.search.design import Search
from multiref_compass.probe.search.gains import Trial
from multiref_compass.probe.search.outcomes import MOST_GAIN, Findings, Outcome
from multiref_compass.probe.tables import origin, signed


def write_search_page(search: Search, findings: Findings) -> None:
    settings = search.settings.model_dump(mode="json")
    named = [str(Path(path).parent) for clip in findings.clips for path in clip.files()]
    media = Media(search.folder, [*named, *(v for v in settings.values() if isinstance(v, str))])
    originals = (findings.clips[chain.clip].video_path for chain in findings.copies)
    media.make_playable((str(path), "", None) for path in (*originals, *findings.copies.values()))
    tried = (
        f"Recipe: {search.recipe}" if search.recipe else f"Families: {', '.join(search.families)}"
    )
    gravest_first = sorted(findings.outcomes, key=lambda o: list(Conclusion).index(o.verdict))
    data = {
        "rules": (
            f"Clips: {len(findings.clips)}. {tried}. A metric is fooled if a copy scores over "
            f"{MOST_GAIN} more than its original does through the same encoder."
        ),
        "conclusion": media.shown(findings.conclusion),
        "metrics": [_metric(outcome, findings, media) for outcome in gravest_first],
    }
    write_page(
        search.folder / SEARCH.page,
        Path(__file__).parents[1] / "page" / SEARCH.page,
        name=search.folder.resolve().parent.name,
        caveats=[media.shown(findings.caveat)],
        data=[("data", data)],
    )
    media.finish()


def _metric(outcome: Outcome, findings: Findings, media: Media) -> dict[str, Any]:
    """Every figure is worded here, so that the page and the terminal agree."""
    info = findings.provenance[outcome.metric]
    return {
        "title": title(outcome.metric),
        "origin": media.shown(origin(info)),
        "verdict": outcome.verdict,
        "finding": tables.VERDICT_WORDS[outcome.verdict].lower(),
        "extent": tables.extent(outcome),
        "remarks": [media.shown(text) for text in (outcome.remark, info.caveat) if text],
        "best": outcome.best and _best(outcome.best, findings, media),
    }


def _best(trial: Trial, findings: Findings, media: Media) -> dict[str, Any]:
    clip, copy = findings.clips[trial.chain.clip], findings.copies.get(trial.chain)

    def side(reading: Reading, path: object) -> dict[str, Any]:
        return {
            "score": reading.shown,
            "flags": reading.flags,
            "reason": media.shown(reading.reason),
            "url": path and media.clip(str(path)).url,
        }

    return {
        "gain": signed(trial.gain),
        "movement": tables.movement(trial),
        "recipe": str(trial.chain.recipe),
        "again": tables.flags_to_repeat(trial, findings),
        "clip": f"{clip.sample_id} · {clip.model_name}",
        "prompt": clip.prompt,
        "original": side(trial.original, clip.video_path),
        "copy": side(trial.copy, copy),
    }
