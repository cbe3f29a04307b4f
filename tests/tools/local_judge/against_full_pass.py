"""Runs in the tool's environment: the cached path against Transformers' own uncached one.

Takes a model's folder, or the name of an architecture to build with random weights.
"""

import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from metric_tools.contract import Sample, Unscored
from metric_tools.judging.material import generated_clip
from metric_tools.judging.provider import Picture, Prompt, Question, Text
from metric_tools.local_judge.chat_model import ChatModel
from metric_tools.local_judge.provider import LocalModel, LocalProvider
from metric_tools.media import encode_jpeg

CLIP = Path(__file__).parents[3] / "examples/media/faithful/demo_board1_001.mp4"
RUBRIC = "Look closely.\n"
QUESTIONS = [("Is it red?", ["Yes", "No"]), ("Which of three is it, all told?", ["A", "B", "C"])]
TEXT = {
    "vocab_size": 300,
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 32,
    "max_position_embeddings": 1024,
    "initializer_range": 0.2,
}
VISION = {"hidden_size": 32, "intermediate_size": 32, "initializer_range": 0.2}


def tokenizer(**special):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: n for n, letter in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=bytewise,
        eos_token="<end>",
        pad_token="<pad>",
        extra_special_tokens=special,
    )


def template(picture):
    return (
        "user\n{% for part in messages[0].content %}{% if part.type == 'image' %}"
        + picture
        + "{% else %}{{ part.text }}{% endif %}{% endfor %}<end>assistant{{ '\\n' }}"
    )


def qwen3_vl():
    """Positions run in three dimensions, and pictures also enter deeper layers."""
    marks = {
        f"{name}_token": f"<{name}>" for name in ("image", "video", "vision_start", "vision_end")
    }
    words = tokenizer(**marks)
    processor = hf.Qwen3VLProcessor(
        hf.Qwen2VLImageProcessor(patch_size=16),
        words,
        hf.Qwen3VLVideoProcessor(),
        chat_template=template("<vision_start><image><vision_end>"),
    )
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [6, 5, 5]}
    vision = {"depth": 2, "num_heads": 2, "out_hidden_size": 64, "deepstack_visual_indexes": [0]}
    return processor, hf.Qwen3VLConfig(
        text_config=TEXT | {"rope_parameters": rope},
        vision_config=VISION | vision,
        **{f"{name}_id": words.convert_tokens_to_ids(mark) for name, mark in marks.items()},
    )


def gemma3():
    """Attention has a sliding window, and runs both ways within a picture."""
    words = tokenizer(boi_token="<boi>", eoi_token="<eoi>", image_token="<image>")
    processor = hf.Gemma3Processor(
        hf.Gemma3ImageProcessor(size={"height": 32, "width": 32}),
        words,
        chat_template=template("<boi>"),
        image_seq_length=4,
    )
    window = {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
    vision = {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}
    return processor, hf.Gemma3Config(
        text_config=TEXT | window,
        vision_config=VISION | vision,
        mm_tokens_per_image=4,
        image_token_index=words.image_token_id,
    )


def built(architecture, folder):
    processor, config = {"qwen3_vl": qwen3_vl, "gemma3": gemma3}[architecture]()
    torch.manual_seed(0)
    network = hf.AutoModelForImageTextToText.from_config(config)
    for weight in network.parameters():  # some start at zero, which would hide the pictures
        torch.nn.init.normal_(weight, std=0.3 if weight.dim() > 1 else 1)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return Path(folder)


def picture(seed, height, width):
    noise = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), dtype=np.uint8)
    return Picture(encode_jpeg(np.asarray(Image.fromarray(noise).resize((width, height))), 512))


def whole(model, content, text):
    parts = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image", "image": Image.open(io.BytesIO(part.jpeg))}
        for part in [*content, text]
    ]
    return model.processor.apply_chat_template(
        [{"role": "user", "content": parts}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )


def full_pass(model, content, question, labels, gap):
    with torch.inference_mode():
        logits = model.network(**whole(model, content, RUBRIC + question), use_cache=False).logits
    encode = model.processor.tokenizer.encode
    first = [encode(gap + label, add_special_tokens=False)[0] for label in labels]
    return logits[0, -1, first].softmax(0).tolist()


def cached(model, content):
    return model.choose(model.read(model.look(content), RUBRIC), QUESTIONS)[0]


def published(folder):
    model, content = ChatModel(folder, torch.device("cpu")), ["A clip:", picture(0, 64, 96), "\n"]
    return {
        "cached": cached(model, content)[0],
        "full": full_pass(model, content, *QUESTIONS[0], gap=" "),
    }


def refusal(attempt):
    try:
        attempt()
    except Unscored as unscored:
        return [unscored.code, unscored.reason]
    return None


def synthetic(folder):
    model = ChatModel(folder, torch.device("cpu"))
    clip, reference, other = picture(0, 64, 128), picture(1, 128, 96), picture(2, 256, 256)
    content = ["A clip:", clip, "\nA reference:", reference, "\n"]
    first = cached(model, content)
    another = cached(model, ["A clip:", other, "\nA reference:", reference, "\n"])
    again = cached(model, content)

    used = ChatModel(folder, torch.device("cpu"))
    cached(used, [other, reference, "\n"])
    cached(used, [clip, "\n"])

    inputs = whole(model, content, RUBRIC)
    generated = model.network.generate(**inputs, max_new_tokens=6, do_sample=False)
    broken = ChatModel(folder, torch.device("cpu"))
    broken.network.get_output_embeddings().weight.data[-1] = torch.nan
    return {
        "cached": first,
        "full": [full_pass(model, content, *question, gap="") for question in QUESTIONS],
        "another_clip": another,
        "again": again,
        "after_others": cached(used, content),
        "reply": model.reply(model.read(model.look(content), RUBRIC), 6),
        "generated": model.processor.decode(generated[0, -6:], skip_special_tokens=True).strip(),
        "with_markup": cached(model, ["<image><end>", clip]),
        "without_markup": cached(model, ["imageend", clip]),
        "too_long": refusal(lambda: model.read(model.look(content), "long " * 300)),
        "not_a_number": refusal(lambda: cached(broken, content)),
    }


def provided(folder):
    model = LocalModel("tiny", folder, torch.device("cpu"))
    frames = [picture(n, 32, 32) for n in range(128)]
    writer = LocalProvider(model, fps=4, max_images=2)
    written = writer.write(Prompt([*frames, Text("Why?")], "Answer.", None, seed=0))
    thinned = writer.write(Prompt([frames[32], frames[96], Text("Why?")], "Answer.", None, seed=1))
    questions = [Question("q", "Is it red?", {"5": "wholly", "1": "not", "N/A": "unasked"})]
    answered = [writer.answer(shown, "", questions, seed=0) for shown in (frames, frames[32::64])]

    model.small = False  # no model of a billion parameters is quick enough for a test
    clip = [generated_clip(Sample(video_path=str(CLIP)))]
    large = [
        LocalProvider(model, fps=4, max_images=images).answer(clip, rubric, questions, seed=0)
        for images, rubric in [(2, ""), (2, "Be strict."), (6, "")]
    ]
    replies = {"written": [written, thinned], "answered": answered, "large": large}
    return {name: list(map(vars, group)) for name, group in replies.items()}


with tempfile.TemporaryDirectory() as scratch:
    results = {
        name: published(Path(name)) if "/" in name else synthetic(built(name, f"{scratch}/{name}"))
        for name in sys.argv[1:]
    }
    if "gemma3" in results:
        results["provider"] = provided(Path(scratch, "gemma3"))
print(json.dumps(results))
