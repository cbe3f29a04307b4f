"""The five models, and what they see in a frame or in a reference."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from metric_tools.contract import Code, Unscored
from metric_tools.entity import shots
from metric_tools.entity.appearance import (
    Appearance,
    Box,
    Detections,
    Observation,
    Picture,
    Vector,
    assumed_body,
    faces_of_bodies,
    largest,
)
from metric_tools.entity.detectors import load_detector
from metric_tools.entity.embedders import load_embedder
from metric_tools.entity.faces import FaceDetector, FaceEmbedder, align
from metric_tools.entity.mentions import Kind
from metric_tools.models.device import INFERENCE
from metric_tools.models.weights import model_folder
from metric_tools.serving.spec import tool_spec

TOOL = "entity"
MAX_FIGURES = 10  # in a frame, the largest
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
            self.face_embedder = FaceEmbedder(_only_file(names["face_embedder"]), device)
        if "head_embedder" in names:
            self.head_embedder = load_embedder(folders["head_embedder"], device)

    def detect(self, picture: Picture) -> Detections:
        with INFERENCE, torch.inference_mode():
            return self.detector.detect(picture)

    def portray(self, picture: Picture, found: Detections) -> Appearance:
        """A reference: the whole picture, with its largest face and its surest cartoon head."""
        with INFERENCE, torch.inference_mode():
            (whole,) = self.embedder.embed([picture])
            face = next(iter(self._faces(picture, 1).values()), None)
            head = next(iter(self._heads(picture, found.heads[:1])), None)
        return Appearance(Box.whole(picture), whole, face, head)

    def observe(self, frame: Picture, wanted: set[Kind], *, covered: bool = False) -> Observation:
        """A frame's candidates for the kinds of subject that are wanted."""
        size = frame.shape[1], frame.shape[0]
        if shots.is_ruined(frame):
            return Observation(size, [], [], [], covered=covered)
        found = Detections([], [], [], []) if wanted == {"scene"} else self.detect(frame)
        with INFERENCE, torch.inference_mode():
            people = found.people if "human" in wanted else []
            bodies = largest(found.characters if "cartoon" in wanted else people, MAX_FIGURES)
            faces = self._faces(frame, MAX_FIGURES) if "human" in wanted else {}
            bodies, face_of = _with_faces(bodies, faces, frame)
            head_index = faces_of_bodies(bodies, found.heads if "cartoon" in wanted else [])
            heads = self._heads(frame, [found.heads[n] for n in head_index.values()])
            head_of = dict(zip(head_index, heads, strict=False))

            things = found.things[:MAX_THINGS] if "object" in wanted else []
            scene = [Box.whole(frame)] if "scene" in wanted else []
            boxes = list(dict.fromkeys([*bodies, *things, *scene]))
            vectors = self.embedder.embed([box.crop(frame) for box in boxes])
        whole = dict(zip(boxes, vectors, strict=True))
        return Observation(
            size=size,
            human=[
                Appearance(box, whole[box], face_of.get(n), head_of.get(n))
                for n, box in enumerate(bodies)
            ],
            object=[Appearance(box, whole[box]) for box in things],
            scene=[Appearance(box, whole[box]) for box in scene],
            layout=shots.layout(frame),
            covered=covered,
        )

    def _faces(self, picture: Picture, count: int) -> dict[Box, Vector]:
        if not self.face_detector or not self.face_embedder:
            return {}
        landmarks = self.face_detector.find(picture)
        boxes = largest(landmarks, count)
        vectors = self.face_embedder.embed([align(picture, landmarks[box]) for box in boxes])
        return dict(zip(boxes, vectors, strict=True))

    def _heads(self, picture: Picture, boxes: Sequence[Box]) -> list[Vector]:
        if not self.head_embedder:
            return []
        return self.head_embedder.embed([box.crop(picture) for box in boxes])


def _with_faces(
    bodies: list[Box], faces: dict[Box, Vector], frame: Picture
) -> tuple[list[Box], dict[int, Vector]]:
    """The bodies, with one added for each face that has none, and the faces by body index."""
    boxes, bodies = list(faces), list(bodies)
    pairs = faces_of_bodies(bodies, boxes)
    for n, face in enumerate(boxes):
        if n not in pairs.values():
            pairs[len(bodies)] = n
            bodies.append(assumed_body(face, frame))
    return bodies, {body: faces[boxes[face]] for body, face in pairs.items()}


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
