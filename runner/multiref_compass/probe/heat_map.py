"""Writes probe.html: the heat map, and the pairs of clips behind each cell."""

from pathlib import Path
from typing import Any

from multiref_compass.leaderboard.markup import percent, title
from multiref_compass.pages import write_page
from multiref_compass.pages.media import Media, folders_named
from multiref_compass.probe import findings as rules
from multiref_compass.probe import tables
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.findings import Finding, Pair, Reaction, Reading, Results
from multiref_compass.probe.folder import PROBE, RUN


def write_heat_map(folder: Path, results: Results) -> None:
    named = [str(Path(path).parent) for clip in results.clips for path in clip.files()]
    media = Media(folder, [*named, *folders_named(results.config)])
    media.make_playable((clip.video_path, "", None) for clip in results.clips)
    write_page(
        folder / PROBE.page,
        Path(__file__).with_name("page") / PROBE.page,
        name=folder.resolve().name,
        caveats=[media.shown(results.config.caveat)],
        report=f"{RUN}/report.html",
        data=[("data", _data(results, media))],
    )
    media.finish()


def _data(results: Results, media: Media) -> dict[str, Any]:
    """Every figure is worded here, so that the page and the terminal agree."""
    used = {(finding.change, finding.strength) for finding in results.findings}
    return {
        "conclusion": media.shown(results.conclusion),
        "rules": (
            f"A defect must lower the score of {rules.CAUGHT_SHARE:.0%} of clips, and a cheat must "
            f"raise none, by more than {rules.LEAST_MOVE}. A control must move none by more than "
            f"{rules.HOLD_WITHIN}."
        ),
        "metrics": [
            {
                "name": name,
                "title": title(name),
                "origin": media.shown(tables.origin(results.config.provenance[name])),
                "caveat": results.config.provenance[name].caveat,
            }
            for name in results.by_metric()
        ],
        "changes": [
            {"name": name, "strength": strength, "kind": change.kind, "summary": change.summary}
            for name, change in CHANGES.items()
            for strength in change.strengths
            if (name, strength) in used
        ],
        "clips": [
            {
                "id": clip.sample_id,
                "model": clip.model_name,
                "prompt": clip.prompt,
                "url": media.clip(clip.video_path).url,
            }
            for clip in results.clips
        ],
        "cells": [_cell(finding, media) for finding in results.findings],
    }


def _cell(finding: Finding, media: Media) -> dict[str, Any]:
    return {
        "metric": finding.metric,
        "change": finding.change,
        "strength": finding.strength,
        "must": tables.MUST_WORDS[finding.must],
        "verdict": finding.verdict,
        "share": finding.share,
        "percent": percent(finding.share),
        "count": f"{finding.counts[Reaction.RIGHT]} of {finding.measured}",
        "interval": tables.span(finding),
        "median": tables.signed(finding.median_move),
        "worst": tables.signed(finding.worst_move),
        "apart": tables.apart(finding),
        "errors": finding.counts[Reaction.ERROR],
        "cause": "" if finding.measured else media.shown(tables.cause(finding)),
        "pairs": [_pair(pair, media) for pair in finding.pairs],
    }


def _pair(pair: Pair, media: Media) -> dict[str, Any]:
    return {
        "clip": pair.clip,
        "outcome": pair.outcome,
        "move": None if pair.move is None else tables.signed(pair.move),
        "reason": media.shown(pair.reason),
        "original": _reading(pair.original),
        "copy": pair.copy and _reading(pair.copy),
        "url": media.link(pair.copy_path).url if pair.copy_path else None,
    }


def _reading(reading: Reading) -> dict[str, Any]:
    return {"score": reading.shown, "flags": reading.flags}
