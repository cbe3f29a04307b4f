"""Finds people and things: OWLv2 by name and by objectness, or DETR among COCO's classes."""

from pathlib import Path

import torch
import transformers
from PIL import Image
from torchvision.ops import box_convert, nms

from metric_tools.contract import Code, Unscored
from metric_tools.entity.appearance import Box, Detections, Picture
from metric_tools.models.pretrained import load_model, model_type

SAME_BOX_IOU = 0.6


class Owlv2:
    PERSON_CONFIDENCE, THING_CONFIDENCE = 0.15, 0.05  # the protocol's
    SURE_PERSON = 0.3
    QUERIES = (
        "person",
        "cartoon character",
        "animated character",
        "toy character",
        "head of a cartoon character",
    )

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model = load_model(transformers.Owlv2ForObjectDetection, folder, device)
        processor = transformers.Owlv2Processor.from_pretrained(folder, local_files_only=True)
        self._processor = processor.image_processor
        self._queries = processor.tokenizer(
            list(self.QUERIES),
            padding="max_length",
            max_length=self._model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        ).to(device)

    def detect(self, picture: Picture) -> Detections:
        side = self._model.config.vision_config.image_size
        image = Image.fromarray(picture)
        image.thumbnail((side, side))  # the processor would pad and blur at full size, in floats
        pixels = self._processor(image, return_tensors="pt").pixel_values.to(self._model.device)
        found = self._model(self._queries.input_ids, pixels, self._queries.attention_mask)
        # Boxes are relative to the picture padded to a square, at its bottom or right.
        corners = box_convert(found.pred_boxes[0], "cxcywh", "xyxy") * max(picture.shape[:2])
        named, objectness = found.logits[0].sigmoid(), found.objectness_logits[0].sigmoid()
        return Detections(
            people=_boxes(picture, corners, named[:, 0], self.PERSON_CONFIDENCE),
            characters=_boxes(picture, corners, named[:, :-1].amax(1), self.PERSON_CONFIDENCE),
            things=_boxes(picture, corners, objectness, self.THING_CONFIDENCE),
            heads=_boxes(picture, corners, named[:, -1], self.PERSON_CONFIDENCE),
        )


class Detr:
    CONFIDENCE = 0.5  # a softmax, so far above OWLv2's for the same box
    SURE_PERSON = 0.98  # it gives an empty shirt 0.92
    SHORT_SIDE, LONG_SIDE = 400, 712  # pixels; a quarter of the area that DETR takes by default
    LEAST_SIDE = 288  # a smaller picture is enlarged to this

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model = load_model(transformers.DetrForObjectDetection, folder, device)
        self._processor = transformers.DetrImageProcessor.from_pretrained(
            folder, local_files_only=True, do_resize=False
        )
        self._person = self._model.config.label2id["person"]

    def detect(self, picture: Picture) -> Detections:
        image = Image.fromarray(picture)
        short_side = min(max(min(image.size), self.LEAST_SIDE), self.SHORT_SIDE)
        scale = min(short_side / min(image.size), self.LONG_SIDE / max(image.size))
        width, height = (max(1, round(side * scale)) for side in image.size)
        small = image.resize((width, height), Image.Resampling.BILINEAR)
        found = self._model(**self._processor(small, return_tensors="pt").to(self._model.device))
        corners = box_convert(found.pred_boxes[0], "cxcywh", "xyxy")
        corners = corners * corners.new_tensor([*image.size, *image.size])
        classes = found.logits[0].softmax(1)[:, :-1]  # the last is "nothing"
        # Any class will do for a cartoon: DETR calls them people, animals or teddy bears.
        things = _boxes(picture, corners, classes.amax(1), self.CONFIDENCE)
        people = _boxes(picture, corners, classes[:, self._person], self.CONFIDENCE)
        return Detections(people=people, characters=things, things=things, heads=[])


def load_detector(folder: Path, device: torch.device) -> Owlv2 | Detr:
    kind = model_type(folder)
    if kind not in ("owlv2", "detr"):
        raise Unscored(Code.CANNOT_START, f"the detector must be OWLv2 or DETR, not {kind}")
    return (Owlv2 if kind == "owlv2" else Detr)(folder, device)


def _boxes(
    picture: Picture, corners: torch.Tensor, confidences: torch.Tensor, threshold: float
) -> list[Box]:
    if not confidences.isfinite().all():
        raise Unscored(Code.TOOL_FAILED, "the detector gave values that are not numbers")
    sure = confidences >= threshold
    corners, confidences = corners[sure].cpu(), confidences[sure].cpu()
    kept = nms(corners, confidences, SAME_BOX_IOU)
    boxes = (Box.within(picture, corners[n].tolist(), float(confidences[n])) for n in kept)
    return [box for box in boxes if box.is_usable]
