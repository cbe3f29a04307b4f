"""A call to the loopback judge, as a golden holds it."""

import io
import json
import wave
from hashlib import sha256

import av
import numpy as np

SHORT_TEXT = 60  # characters


class Texts:
    """Long texts are stored once. Their names, such as <1>, stand for them, also in later texts."""

    def __init__(self):
        self._names = {}

    def shortened(self, text):
        for known in sorted(self._names, key=len, reverse=True):
            text = text.replace(known, self._names[known])
        if len(text) <= SHORT_TEXT:
            return text
        return self._names.setdefault(text, f"<{len(self._names) + 1}>")

    def lines(self):
        return {name: text.split("\n") for text, name in self._names.items()}


def described(call, texts):
    settings = {key: v for key, v in call.body.items() if key not in ("contents", "messages")}
    if call.schema:  # kept as text, since the order of its keys is the order of the reply
        schema = json.dumps(call.schema)
        name = json.dumps(texts.shortened(schema))
        settings = json.loads(json.dumps(settings).replace(schema, name))
    parts = [_part(*part, raw, texts) for part, raw in zip(call.parts, call.raw_parts, strict=True)]
    return {"model": call.model, **settings, "parts": parts}


def _part(kind, content, raw, texts):
    if kind == "text":
        return texts.shortened(content)
    if kind == "image":
        return {"image": sha256(content).hexdigest()}
    if kind == "audio":
        return _sound(content)
    return _packets(content) | {key: value for key, value in raw.items() if key != "inlineData"}


def _sound(wav):
    """Decoding is in floating point, so the last bit of a sample may depend on the CPU."""
    with wave.open(io.BytesIO(wav)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15
        return {"samples": len(samples), "rate": file.getframerate(), "rms": _rms(samples)}


def _rms(samples):
    return float(np.sqrt(np.mean(samples**2)))


def _packets(mp4):
    """The container's own bytes depend on the version of FFmpeg."""
    digests = {}
    with av.open(io.BytesIO(mp4)) as container:
        for packet in container.demux():
            digests.setdefault(f"{packet.stream.type}_packets", sha256()).update(bytes(packet))
    return {name: digest.hexdigest() for name, digest in digests.items()}
