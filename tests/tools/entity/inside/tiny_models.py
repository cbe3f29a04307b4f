"""Runs with the tool's libraries: saves tiny random models. Each argument is ROLE=FOLDER."""

import json
import string
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers

from metric_tools.entity.inference import CAPTIONS

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
TOWER = SMALL | {"intermediate_size": 32}


def detector(folder):
    """Its four boxes are those of its 2x2 grid, whatever the picture, and all are confident."""
    letters = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    tokenizer = {"tokenizer_class": "CLIPTokenizer", "pad_token": "!", "model_max_length": 16}
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer))
    transformers.Owlv2ImageProcessor(size={"height": 64, "width": 64}).save_pretrained(folder)
    ends = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    config = transformers.Owlv2Config(
        text_config=TOWER | ends | {"vocab_size": len(tokens)},
        vision_config=TOWER | {"image_size": 64, "patch_size": 32},
        projection_dim=32,
    )
    model = transformers.Owlv2ForObjectDetection(config)
    scores = model.class_head.logit_shift, model.class_head.logit_scale, model.objectness_head
    for layer in (model.box_head, *scores):
        for parameter in layer.parameters():
            torch.nn.init.zeros_(parameter)
    return model


def embedder(folder):
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(CAPTIONS), model_writer=file, model_type="char", minloglevel=2
        )
    tokenizer = transformers.SiglipTokenizer(str(folder / "spiece.model"))
    tokenizer.save_pretrained(folder)
    transformers.SiglipImageProcessor().save_pretrained(folder)
    text = TOWER | {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2}
    return transformers.SiglipModel(
        transformers.SiglipConfig(text_config=text, vision_config=TOWER)
    )


def head_embedder(folder):
    transformers.BitImageProcessor().save_pretrained(folder)
    return transformers.Dinov2Model(transformers.Dinov2Config(**SMALL, image_size=518))


MAKERS = {maker.__name__: maker for maker in (detector, embedder, head_embedder)}
for role, _, target in (argument.partition("=") for argument in sys.argv[1:]):
    torch.manual_seed(0)
    Path(target).mkdir(parents=True, exist_ok=True)
    MAKERS[role](Path(target)).save_pretrained(target)
print(json.dumps({}))
