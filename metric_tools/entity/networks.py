"""The five models, and what they see in a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from metric_tools.contract import Code, Unscored
from metric_tools.entity import dlib_faces, rule
from metric_tools.entity.appearance import (
    Appearance,
    Box,
    Detections,
    Face,
    Observation,
    Picture,
    Vector,
    assumed_body,
    faces_of_bodies,
    largest,
)
from metric_tools.entity.detectors import load_detector
from metric_tools.entity.embedders import load_embedder
from metric_tools.entity.faces import (
    CONFIDENCE,
    SIDE,
    CurricularEmbedder,
    DlibEmbedder,
    FaceDetector,
    mirror,
    mirrored,
    turn_of,
)
from metric_tools.entity.inference import Looks
from metric_tools.entity.mentions import Kind
from metric_tools.entity.tracks import CLEAR
from metric_tools.models.device import INFERENCE
from metric_tools.models.weights import model_folder
from metric_tools.serving.spec import tool_spec

TOOL = "entity"
MAX_FIGURES = 10  # in a frame, the largest; of faces too
MAX_FAINT, RIVAL = 2, 0.5  # faint faces in a frame; of the largest face's side
MAX_THINGS = 20  # in a frame, the most confident


class Networks:
    def __init__(self, models: Mapping[str, str | None], device: torch.device) -> None:
        names = _checked(models)
        folders = {role: model_folder(TOOL, name) for role, name in names.items()}
        self.detector = load_detector(folders["detector"], device)
        self.embedder = load_embedder(folders["embedder"], device)
        self.face_detector = self.face_embedder = self.head_embedder = None
        if "face_detector" in names:
            self.face_detector = FaceDetector(_only_file(names["face_detector"]))
            self.face_embedder = _face_embedder(names["face_embedder"], device)
        if "head_embedder" in names:
            self.head_embedder = load_embedder(folders["head_embedder"], device)

    def detect(self, picture: Picture) -> Detections:
        with INFERENCE, torch.inference_mode():
            return self.detector.detect(picture)

    def embed(self, crops: Sequence[Picture]) -> list[Vector]:
        with INFERENCE, torch.inference_mode():
            return self.embedder.embed(crops)

    def faces(self, picture: Picture, most_side: int = SIDE, *, faint: bool = False) -> list[Face]:
        """The same for a mirror image. `faint` adds faint faces that are large and frontal."""
        if not self.face_detector or not self.face_embedder:
            return []
        with INFERENCE, torch.inference_mode():
            found = self.face_detector.find_both_ways(picture, most_side)
            kept = largest((box for box in found if box.confidence >= CONFIDENCE), MAX_FIGURES)
            if not kept:
                return []
            if faint:
                rivals = (
                    box
                    for box, points in found.items()
                    if box.confidence < CONFIDENCE and box.side >= RIVAL * kept[0].side
                    if rule.clarity(turn_of(points), box.side) >= CLEAR
                )
                kept += largest(rivals, MAX_FAINT)
            found = {box: found[box] for box in kept}
            own = self.face_embedder.embed(picture, found)
            other = self.face_embedder.embed(mirror(picture), mirrored(found, picture.shape[1]))
        vectors = map(self.face_embedder.gauge.centre, zip(own, other, strict=True))
        return [
            Face(box, vector, rule.clarity(turn_of(points), box.side), box.confidence < CONFIDENCE)
            for (box, points), vector in zip(found.items(), vectors, strict=True)
        ]

    def looks_of(self, faces: Sequence[Face]) -> Looks | None:
        if not faces or not self.face_embedder:
            return None
        return Looks(self.face_embedder.gauge, [face.vector for face in faces])

    def heads(self, picture: Picture, boxes: Sequence[Box]) -> Looks | None:
        if not boxes or not self.head_embedder:
            return None
        with INFERENCE, torch.inference_mode():
            vectors = self.head_embedder.embed([box.crop(picture) for box in boxes])
        return Looks(self.head_embedder.gauge, vectors)

    def observe(self, frame: Picture, wanted: set[Kind], faces: Sequence[Box] = ()) -> Observation:
        """A frame's candidates for the kinds that are wanted, and the body under each face."""
        is_needed = faces or wanted - {"scene"}
        found = self.detect(frame) if is_needed else Detections([], [], [], [])
        people = found.people if "human" in wanted else []
        figures = largest(found.characters if "cartoon" in wanted else people, MAX_FIGURES)
        head_of = faces_of_bodies(figures, found.heads if "cartoon" in wanted else [])
        heads = self.heads(frame, [found.heads[n] for n in head_of.values()])
        head = dict(zip(head_of, heads.vectors, strict=True)) if heads else {}
        bodies = {face: assumed_body(face, frame) for face in faces}
        bodies |= {
            faces[f]: found.people[b] for b, f in faces_of_bodies(found.people, faces).items()
        }

        things = found.things[:MAX_THINGS] if "object" in wanted else []
        scene = [Box.whole(frame)] if "scene" in wanted else []
        boxes = list(dict.fromkeys([*figures, *bodies.values(), *things, *scene]))
        whole = dict(zip(boxes, self.embed([box.crop(frame) for box in boxes]), strict=True))
        return Observation(
            human=[Appearance(box, whole[box], head.get(n)) for n, box in enumerate(figures)],
            object=[Appearance(box, whole[box]) for box in things],
            scene=[Appearance(box, whole[box]) for box in scene],
            bodies={face: whole[body] for face, body in bodies.items()},
        )


def _face_embedder(name: str, device: torch.device) -> CurricularEmbedder | DlibEmbedder:
    if dlib_faces.NETWORK_FILE in tool_spec(TOOL).weights_of(name).files:
        return DlibEmbedder(model_folder(TOOL, name), device)
    return CurricularEmbedder(_only_file(name), device)


def _checked(models: Mapping[str, str | None]) -> dict[str, str]:
    names = {role: name for role, name in models.items() if name}
    roles = tool_spec(TOOL).models
    if unknown := sorted(names.keys() - roles.keys()):
        problem = f"there is no role '{unknown[0]}'; the roles are {', '.join(roles)}"
    elif not names.keys() >= {"detector", "embedder"}:
        problem = "detector and embedder cannot be turned off"
    elif ("face_detector" in names) != ("face_embedder" in names):
        problem = "turn face_detector and face_embedder off together"
    else:
        return names
    raise Unscored(Code.CANNOT_START, f"models: {problem}")


def _only_file(name: str) -> Path:
    files = tool_spec(TOOL).weights_of(name).files
    if len(files) != 1:
        reason = f"models: {name} is not a face model that this tool knows"
        raise Unscored(Code.CANNOT_START, reason)
    return model_folder(TOOL, name) / files[0]
