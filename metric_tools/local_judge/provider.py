"""The judge's provider interface, on a model in this process."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers

from metric_tools.contract import Code, Unscored
from metric_tools.judging.provider import (
    ANSWERS,
    Answer,
    Part,
    Prompt,
    Provider,
    Question,
    Reply,
    Text,
)
from metric_tools.local_judge import rule, viewing
from metric_tools.local_judge.chat_model import ChatModel
from metric_tools.models.device import INFERENCE
from metric_tools.serving.spec import SOURCE
from metric_tools.storage.store import digest, file_digest

SMALL_PARAMETERS = 1e9  # a smaller model runs on a CPU, and cannot follow a rubric
IMAGES, SMALL_IMAGES = 32, 4  # where no limit is given
REPLY_TOKENS, SMALL_REPLY_TOKENS = 1024, 128
CODE = ("local_judge", "judging", "protocols", "media")

_NAMES_A_REFERENCE = re.compile(r"referenc|@(?:image|video)", re.IGNORECASE)


class LocalModel:
    """A loaded model, and all about it that decides a reply."""

    def __init__(self, name: str, folder: Path, device: torch.device) -> None:
        self.name, self.device = name, device
        self.chat = ChatModel(folder, device)
        self.small = self.chat.network.num_parameters() < SMALL_PARAMETERS
        # Hashing gigabytes of weights at each start would take longer than loading them.
        files = {path.name: path.stat() for path in folder.iterdir() if path.is_file()}
        # The judge's own code decides which frames are shown, and what a level is worth.
        code = sorted(path for folder in CODE for path in (SOURCE / folder).rglob("*.py"))
        self.fingerprint = digest(
            {
                "files": {n: [status.st_size, status.st_mtime_ns] for n, status in files.items()},
                "code": [file_digest(path) for path in code],
                "stack": [torch.__version__, transformers.__version__, device.type],
            }
        )


class LocalProvider(Provider):
    """Draws no random numbers, so the seed is of no use to it."""

    hears = False

    def __init__(self, model: LocalModel, fps: float, max_images: int | None) -> None:
        self._chat, self._small, self._version = model.chat, model.small, model.name
        self._fps = fps
        self._sheets = model.small and max_images is None
        self._max_images = max_images or (SMALL_IMAGES if model.small else IMAGES)
        self.name = f"local:{model.name}"
        self.identity = {
            "judge": self.name,
            "model": model.fingerprint,
            "fps": float(fps),
            "max_images": max_images,
        }

    def answer(
        self, material: Sequence[Part], rubric: str, questions: Sequence[Question], seed: int
    ) -> Reply:
        groups: dict[tuple[Part, ...], list[Question]] = {}
        for question in questions:
            groups.setdefault(self._needed(material, question), []).append(question)

        answers: dict[str, Answer] = {}
        tokens = 0
        for shown, group in groups.items():
            content = self._content(shown)
            posed = [rule.posed(question, small=self._small) for question in group]
            with INFERENCE:
                context = self._chat.look(content)
                if rubric and not self._small:
                    context = self._chat.read(context, f"{rubric}\n")
                rows, read = self._chat.choose(context, [(p.text, p.labels) for p in posed])
            answers |= {q.id: p.answer(row) for q, p, row in zip(group, posed, rows, strict=True)}
            tokens += context.tokens + read
        return Reply(ANSWERS.dump_json(answers).decode(), self._version, input_tokens=tokens)

    def write(self, prompt: Prompt) -> Reply:
        task, schema = prompt.task, prompt.schema
        if schema is not None:
            task += f"\nReply with JSON alone, which fits this schema: {json.dumps(schema)}"
        content = self._content(prompt.material)
        limit = SMALL_REPLY_TOKENS if self._small else REPLY_TOKENS
        with INFERENCE:
            context = self._chat.read(self._chat.look(content), task)
            text, written = self._chat.reply(context, limit)
        if schema is not None and written == limit:  # another attempt would write the same
            raise Unscored(Code.JUDGE_FAILED, f"{self.name} did not finish within {limit} tokens")
        return Reply(text, self._version, input_tokens=context.tokens, output_tokens=written)

    def _needed(self, material: Sequence[Part], question: Question) -> tuple[Part, ...]:
        """A small model takes what it sees in a reference for part of the clip."""
        if not self._small or _NAMES_A_REFERENCE.search(question.text):
            return tuple(material)
        return tuple(part for part in material if not _is_reference(part))

    def _content(self, material: Sequence[Part]) -> viewing.Content:
        return viewing.as_content(material, self._fps, self._max_images, sheets=self._sheets)


def _is_reference(part: Part) -> bool:
    return not isinstance(part, Text) and bool(_NAMES_A_REFERENCE.search(part.label))
