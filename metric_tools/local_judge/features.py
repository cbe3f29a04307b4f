"""What a vision encoder makes of one picture, in a form that can be kept and joined with others."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import torch

# Models differ in which of the two they give and take.
Embeddings: TypeAlias = torch.Tensor | Sequence[torch.Tensor]


@dataclass(frozen=True)
class Features:
    output_class: type
    embeddings: Embeddings
    deepstack: Sequence[Embeddings]  # by layer; Qwen3-VL also feeds pictures to deeper layers

    @classmethod
    def of(cls, network: Any, pixels: Mapping[str, Any]) -> Self:
        encode = network.base_model.get_image_features
        taken = inspect.signature(encode).parameters
        with torch.inference_mode():
            output = encode(**{k: v for k, v in pixels.items() if k in taken}, return_dict=True)
        return cls(type(output), output.pooler_output, output.get("deepstack_features", ()))

    def bytes(self) -> int:
        return sum(part.nbytes for layer in (self.embeddings, *self.deepstack) for part in layer)


def joined(pictures: Sequence[Features]) -> Any:
    """The encoder's output, as if it had been given these pictures together."""
    fields: dict[str, Any] = {"pooler_output": _chained([p.embeddings for p in pictures])}
    if layers := list(zip(*(p.deepstack for p in pictures), strict=True)):
        fields["deepstack_features"] = [_chained(layer) for layer in layers]
    return pictures[0].output_class(**fields)


def _chained(embeddings: Sequence[Embeddings]) -> Embeddings:
    if isinstance(embeddings[0], torch.Tensor):
        return torch.cat(list(embeddings))
    return [part for picture in embeddings for part in picture]
