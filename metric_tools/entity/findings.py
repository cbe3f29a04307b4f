"""Says what was found of each entity: in words, in figures and as a row of the evidence picture."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from PIL import Image

from metric_tools.entity import evidence, rule
from metric_tools.entity.appearance import Observation
from metric_tools.entity.matching import SubjectTrack
from metric_tools.entity.references import Reference
from metric_tools.entity.subjects import Cast


def name(track: SubjectTrack) -> str:
    return f"{' + '.join(track.subject.entity.references)} ({track.subject.kind})"


def item(track: SubjectTrack) -> dict[str, Any]:
    """As a checklist item, on the scale of 1-5."""
    description = track.subject.entity.description
    return {
        "question": f"{name(track)}: {description}" if description else name(track),
        "score": rule.one_to_five(track.score),
        "reason": _account(track),
    }


def figures(track: SubjectTrack) -> dict[str, Any]:
    seen = track.sightings
    faces = [sighting.face for sighting in seen if sighting.face is not None]
    return track.subject.entity.model_dump() | {
        "inferred": track.subject.inferred,
        "score": track.score,
        "presence": track.presence,
        "similarity": fmean(sighting.similarity for sighting in seen) if seen else None,
        "face_similarity": fmean(faces) if faces else None,
        "consistency": rule.consistency(track.similarities) if seen else None,
    }


def remarks(
    cast: Cast, copied: Sequence[str], frames: Sequence[Observation], tracks: Sequence[SubjectTrack]
) -> dict[str, str]:
    """The row's flags, each with its sentence."""
    said = {}
    if copied:
        said["copied_reference"] = (
            f"An unmoving copy of {', '.join(copied)} is no sighting, "
            f"and scales the base score by {rule.COPY_PENALTY}."
        )
    if ruined := sum(frame.layout is None and not frame.covered for frame in frames):
        said["ruined_frames"] = (
            f"{ruined} of {len(frames)} frames are blank or blurred, and count 0."
        )
    if duplicated := [name(track) for track in tracks if track.is_duplicated]:
        said["duplicated_subject"] = f"Shown twice at once: {', '.join(duplicated)}."
    if cast.unusable:
        said["unusable_reference"] = f"Left out as unusable: {cast.unusable}."
    if cast.doubts:
        said["doubtful_role"] = f"Doubtful roles: {cast.doubts}. Give them in reference_json_path."
    return said


def evidence_row(
    track: SubjectTrack,
    references: Mapping[str, Reference],
    frames: Sequence[Observation],
    thumbnails: Sequence[Image.Image],
) -> evidence.Row:
    names = track.subject.entity.references
    shown = [view.thumbnail for placeholder in names for view in references[placeholder].views]
    best = max(track.sightings, key=lambda sighting: sighting.similarity, default=None)
    if best is None:
        return evidence.Row(name(track), shown, None)
    caption = f"{name(track)}: best match {best.similarity:.2f}, score {track.score:.2f}"
    match = evidence.boxed(thumbnails[best.frame], best.box, frames[best.frame].size)
    return evidence.Row(caption, shown, match)


def _account(track: SubjectTrack) -> str:
    by_face = bool(track.subject.faces)
    part = "head" if track.subject.kind == "cartoon" else "face"
    if not track.sightings:
        return f"Never found{f' with a visible {part}' if by_face else ''}, so it counts 0."
    basis = f" by {part} and body" if by_face else " by body alone"
    lost = f"lost in {len(track.lost)} that still count, " if track.lost else ""
    return (
        f"Similarity {fmean(sighting.similarity for sighting in track.sightings):.2f}"
        f"{basis if track.subject.entity.role == 'human' else ''} "
        f"in {len(track.sightings)} of {track.frame_count} frames, {lost}"
        f"consistency {rule.consistency(track.similarities):.2f}"
        f"{'; scaled down for being rarely seen' if track.presence < rule.FULL_PRESENCE else ''}."
    )
