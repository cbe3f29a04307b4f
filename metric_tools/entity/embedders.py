"""Turns crops into unit vectors, with SigLIP or DINOv2."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from PIL import Image

from metric_tools.contract import Code, Unscored
from metric_tools.entity import rule
from metric_tools.entity.appearance import Picture, Vector, unit
from metric_tools.entity.inference import CAPTIONS
from metric_tools.entity.mentions import Kind
from metric_tools.models.pretrained import load_model, model_type

BATCH = 8


class Embedder:
    gauge: rule.Gauge

    def __init__(self, network: torch.nn.Module, folder: Path, side: int) -> None:
        self._network, self._side = network, side
        # The whole crop is squeezed into the square: a centre crop would cut off head and feet.
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            folder, local_files_only=True, do_resize=False, do_center_crop=False
        )

    def embed(self, crops: Sequence[Picture]) -> list[Vector]:
        size, device = (self._side, self._side), next(self._network.parameters()).device
        vectors: list[Vector] = []
        for start in range(0, len(crops), BATCH):
            batch = crops[start : start + BATCH]
            images = [Image.fromarray(c).resize(size, Image.Resampling.BICUBIC) for c in batch]
            pixels = self._processor(images, return_tensors="pt").pixel_values.to(device)
            vectors += map(unit, self._network(pixels).pooler_output.cpu().numpy())
        return vectors

    def kinds(self, vector: Vector) -> dict[Kind, float] | None:
        """How likely the picture is to show each kind of subject, if the model can tell."""
        return None


class Dinov2(Embedder):
    gauge = rule.DINOV2
    SIDE = 224

    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__(load_model(transformers.Dinov2Model, folder, device), folder, self.SIDE)


class Siglip(Embedder):
    gauge = rule.SIGLIP

    def __init__(self, folder: Path, device: torch.device) -> None:
        model = load_model(transformers.SiglipModel, folder, device)
        super().__init__(model.vision_model, folder, model.config.vision_config.image_size)
        tokens = transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)(
            list(CAPTIONS),
            padding="max_length",  # as in its training
            max_length=model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            texts = model.text_model(tokens.input_ids.to(device)).pooler_output
            self._captions = (torch.nn.functional.normalize(texts) * model.logit_scale.exp()).cpu()

    def kinds(self, vector: Vector) -> dict[Kind, float]:
        shares = (self._captions @ torch.from_numpy(vector)).softmax(0).tolist()
        kinds = dict.fromkeys(CAPTIONS.values(), 0.0)
        for kind, share in zip(CAPTIONS.values(), shares, strict=True):
            kinds[kind] += share
        return kinds


def load_embedder(folder: Path, device: torch.device) -> Embedder:
    kind = model_type(folder)
    if kind not in ("siglip", "dinov2"):
        raise Unscored(Code.CANNOT_START, f"an embedder must be SigLIP or DINOv2, not {kind}")
    return (Siglip if kind == "siglip" else Dinov2)(folder, device)
