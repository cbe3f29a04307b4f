"""Runs with the tool's libraries: what the production code computes with the `reference` models.

Its arguments are the parity folder and a picture with a marker for the stand-in for YuNet.
"""

import json
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
import torch

from metric_tools.contract import Sample
from metric_tools.entity.faces import align, alignment
from metric_tools.entity.references import CACHED_REFERENCES
from metric_tools.entity.tool import EntityOptions, Model
from metric_tools.media import encode_jpeg, read_image
from metric_tools.serving.spec import tool_spec

PARITY, MARKED = Path(sys.argv[1]), sys.argv[2]
sys.path.insert(0, str(PARITY))
from synth_checkpoint import noise, summary  # noqa: E402

GOLDEN = json.loads((PARITY / "curricularface.golden.json").read_text())


def stages(network):
    found = {}

    def recorder(name):
        return lambda _, __, output: found.update({name: summary(output)})

    names = GOLDEN["network"]["stages"]
    hooks = [network.get_submodule(name).register_forward_hook(recorder(name)) for name in names]
    network(torch.tensor(noise("curricularface.image", (1, 3, 112, 112))).float())
    for hook in hooks:
        hook.remove()
    return found


def embeddings(embedder):
    landmarks = np.array(GOLDEN["alignment"]["landmarks_xy"])
    frame, crop = (read_image(str(PARITY / GOLDEN[part]["file"])) for part in ("alignment", "crop"))
    of_crop, of_frame = embedder.embed_aligned([crop, align(frame, landmarks)])
    matrix = alignment(landmarks).tolist()
    return {"matrix": matrix, "of_crop": of_crop.tolist(), "of_frame": of_frame.tolist()}


def boxes(networks):
    picture = read_image(MARKED)
    faces = networks.face_detector.find(picture)
    return {
        "people": [astuple(box)[:4] for box in networks.detect(picture).people],
        "faces": [[astuple(box)[:4], points.tolist()] for box, points in faces.items()],
    }


def reuse(library, folder):
    def read(name, content):
        (folder / name).write_bytes(content)
        return library.of(Sample(reference_image_paths=[str(folder / name)]))["@Image1"]

    dark, light = (encode_jpeg(np.full((8, 8, 3), grey, np.uint8), 8) for grey in (0, 255))
    first = read("a.jpg", dark)
    found = {"copy": read("b.jpg", dark) is first, "overwritten": read("a.jpg", light) is first}
    for n in range(CACHED_REFERENCES):
        read("c.jpg", light + bytes(n + 1))
    return found | {"after_many_others": read("a.jpg", dark) is first}


model = Model(EntityOptions(device="cpu", models=tool_spec("entity").models))
with torch.inference_mode(), tempfile.TemporaryDirectory() as scratch:
    faces = model.networks.face_embedder
    report = {"stages": stages(faces.network), **embeddings(faces), **boxes(model.networks)}
    report["reused"] = reuse(model.library, Path(scratch))
print(json.dumps(report))
