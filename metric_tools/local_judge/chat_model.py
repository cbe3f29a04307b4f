"""A Transformers vision chat model that reads its material once and is then asked many things."""

import copy
import inspect
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from metric_tools.contract import Code, Unscored
from metric_tools.judging.provider import Picture
from metric_tools.models.pretrained import load_model
from metric_tools.storage.memo import memoised

KEPT_FEATURE_BYTES = 256 * 2**20
KEPT_TOKENS = 2048  # of contexts that later requests may share; the latest is always kept
BATCH_TOKENS = 6144  # each question of a batch holds its own copy of the context

_REST = "\ue000"  # stands for the rest of the user's turn; no chat template writes it

# Models differ in which of the two they give and take.
Embeddings: TypeAlias = torch.Tensor | Sequence[torch.Tensor]


@dataclass(frozen=True)
class Context:
    """The model's state part-way through the user's turn. Reading on leaves it unchanged."""

    closing: str  # what the chat template writes between the user's last word and the reply
    tokens: int = 0
    cache: Any = None  # keys and values
    rope_deltas: torch.Tensor | None = None  # the position offset of Qwen-VL and its kin


@dataclass(frozen=True)
class Features:
    """What the vision encoder makes of one picture, fit to be kept and joined with others."""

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


class ChatModel:
    """Not thread-safe."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        self.processor = AutoProcessor.from_pretrained(folder, local_files_only=True)
        _without_tiles(self.processor.image_processor)
        dtype = torch.float32 if device.type == "cpu" else "auto"
        self.network = load_model(AutoModelForImageTextToText, folder, device, dtype)
        self._tokenizer = self.processor.tokenizer
        by_content = memoised(KEPT_FEATURE_BYTES, Features.bytes, lambda picture: picture.digest)
        self._features = by_content(self._seen)
        self._contexts = memoised(KEPT_TOKENS, lambda context: context.tokens)(self._looked)
        markup = [token for token in self._tokenizer.get_added_vocab() if token[0] in "<["]
        self._markup = re.compile("|".join(map(re.escape, [*markup, _REST])))

    def look(self, content: Sequence[str | Picture]) -> Context:
        """Read the start of the user's turn, which holds all of its pictures."""
        return self._contexts(tuple(content))

    def read(self, context: Context, text: str) -> Context:
        tokens = self._encode(self._plain(text))
        return self._forward(self._branch(context), [tokens])[0] if tokens else context

    def choose(
        self, context: Context, questions: Sequence[tuple[str, Sequence[str]]]
    ) -> tuple[list[list[float]], int]:
        """For each question, how likely the reply is to open with each of its labels, given that
        it opens with one of them; and the number of tokens read."""
        turns = [self._turn(context, text, labels) for text, labels in questions]
        size = max(1, BATCH_TOKENS // (context.tokens + max(len(turn) for turn, _ in turns)))
        probabilities = []
        for start in range(0, len(turns), size):
            rows, labels = zip(*turns[start : start + size], strict=True)
            logits = self._forward(self._branch(context, len(rows)), rows)[1]
            for row, allowed in zip(logits, labels, strict=True):
                probabilities.append(row[allowed].softmax(0).tolist())
        return probabilities, sum(len(turn) for turn, _ in turns)

    def reply(self, context: Context, most_tokens: int) -> tuple[str, int]:
        """The greedy reply to the turn so far, and its length in tokens."""
        ends = self.network.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        context, unread = self._branch(context), self._encode(context.closing)
        written: list[int] = []
        while len(written) < most_tokens:
            context, logits = self._forward(context, [unread])
            unread = [int(logits[0].argmax())]
            if unread[0] in ends:
                break
            written += unread
        return self._tokenizer.decode(written, skip_special_tokens=True).strip(), len(written)

    def _looked(self, content: Sequence[str | Picture]) -> Context:
        parts = [
            {"type": "text", "text": self._plain(part)}
            if isinstance(part, str)
            else {"type": "image"}
            for part in content
        ]
        turn = [{"role": "user", "content": [*parts, {"type": "text", "text": _REST}]}]
        # A model that reasons aloud must answer at once, since its first token is what is read.
        thinks = "enable_thinking" in str(self.processor.chat_template)
        text = self.processor.apply_chat_template(
            turn, add_generation_prompt=True, **({"enable_thinking": False} if thinks else {})
        )
        opening, _, closing = text.partition(_REST)
        pictures = [part for part in content if isinstance(part, Picture)]
        first = self._tokenizer.bos_token
        inputs = self.processor(
            text=[opening],
            images=[[_opened(picture) for picture in pictures]] if pictures else None,
            add_special_tokens=not (first and opening.startswith(first)),
            return_tensors="pt",
        ).to(self.device, self.network.dtype)
        rows = inputs.pop("input_ids").tolist()
        self._require_room(len(rows[0]))
        if pictures and "mm_encoder_outputs" in inspect.signature(self.network.forward).parameters:
            del inputs["pixel_values"]
            inputs["mm_encoder_outputs"] = {"image": joined([self._features(p) for p in pictures])}
        return self._forward(Context(closing), rows, inputs)[0]

    def _seen(self, picture: Picture) -> Features:
        """Each picture is encoded alone, so its features never depend on what came with it."""

        pixels = self.processor.image_processor([_opened(picture)], return_tensors="pt")
        return Features.of(self.network, pixels.to(self.device, self.network.dtype))

    def _turn(
        self, context: Context, question: str, labels: Sequence[str]
    ) -> tuple[list[int], list[int]]:
        """The tokens up to where the labels part ways, and each label's token there."""
        gap = "" if context.closing[-1:].isspace() else " "
        asked = self._plain(question) + context.closing + gap
        turns = [self._encode(asked + label) for label in labels]
        for shared, tokens in enumerate(zip(*turns, strict=False)):
            if len(set(tokens)) == len(labels):
                return turns[0][:shared], list(tokens)
            if len(set(tokens)) > 1:
                break
        reason = f"one token of this model cannot tell apart the answers {', '.join(labels)}"
        raise Unscored(Code.JUDGE_FAILED, reason)

    def _plain(self, text: str) -> str:
        """A prompt that holds "<image>" or an end-of-turn mark is still only text."""
        return self._markup.sub(lambda mark: mark.group()[1:-1], text)

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)

    @torch.inference_mode()
    def _branch(self, context: Context, copies: int = 1) -> Context:
        cache = copy.deepcopy(context.cache)
        if copies > 1:
            cache.reorder_cache(torch.zeros(copies, dtype=torch.long, device=self.device))
        return replace(context, cache=cache)

    @torch.inference_mode()
    def _forward(
        self, context: Context, rows: Sequence[list[int]], inputs: Mapping[str, Any] | None = None
    ) -> tuple[Context, torch.Tensor]:
        """Extends the context's cache in place. Gives the logits after each row's last token."""
        longest = max(map(len, rows))
        self._require_room(context.tokens + longest)
        # Padding on the right needs no mask: no token attends to what follows it.
        padded = [row + row[-1:] * (longest - len(row)) for row in rows]
        body = self.network.base_model
        body.rope_deltas = context.rope_deltas  # the network keeps that of its latest pictures
        output = self.network(
            input_ids=torch.tensor(padded, device=self.device),
            cache=context.cache,
            use_cache=True,
            logits_to_keep=torch.tensor([len(row) - 1 for row in rows], device=self.device),
            **(inputs or {}),
        )
        extended = Context(
            context.closing, context.tokens + longest, output.cache, body.rope_deltas
        )
        logits = output.logits.diagonal().T.float()
        if not logits.amax(dim=1).isfinite().all():  # or the first choice, the best, would win
            raise Unscored(Code.TOOL_FAILED, "the model's output is not a number")
        return extended, logits

    def _require_room(self, tokens: int) -> None:
        room = getattr(self.network.config.get_text_config(), "max_position_embeddings", tokens)
        if tokens > room:
            raise Unscored(
                Code.BAD_REQUEST,
                f"this needs {tokens} tokens, but the model reads at most {room}; "
                "lower --judge-max-images or shorten the prompt",
            )


def _without_tiles(image_processor: Any) -> None:
    """By default, some processors enlarge each picture and cut it into a dozen or more tiles."""
    for tiling in ("do_image_splitting", "crop_to_patches"):
        if hasattr(image_processor, tiling):
            setattr(image_processor, tiling, False)
    if hasattr(image_processor, "max_image_size"):  # SmolVLM's name for the size of one tile
        image_processor.size = image_processor.max_image_size


def _opened(picture: Picture) -> Image.Image:
    return Image.open(io.BytesIO(picture.jpeg)).convert("RGB")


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
