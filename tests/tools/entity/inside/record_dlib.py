"""Records what real dlib makes of the demo's faces, for test_entity_dlib.py.

Run it with a Python that has dlib and numpy, such as conda-forge's:
python tests/tools/entity/inside/record_dlib.py FOLDER_OF_DLIB_MODELS
"""

import json
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parents[1]
REFERENCES = HERE.parents[2] / "examples/media/references"
# A picture, its enlargement, the columns cut off its left, and a box: left, top, right, bottom.
FACES = {
    "frontal": ("astronaut.jpg", 1, 0, (168, 70, 262, 176)),
    "slanted": ("astronaut_turned.jpg", 1, 0, (135, 75, 245, 190)),
    "large": ("astronaut.jpg", 4, 0, (672, 280, 1048, 704)),
    "at the edge": ("astronaut.jpg", 1, 165, (3, 70, 97, 176)),
    "in profile": ("photographer.jpg", 1, 0, (200, 80, 262, 160)),
}


def picture_of(name, read):
    file, times, cut, _ = FACES[name]
    return np.ascontiguousarray(
        read(str(REFERENCES / file))[:, cut:].repeat(times, axis=0).repeat(times, axis=1)
    )


def bare_chip(read):
    return picture_of("frontal", read)[50:200, 140:290].copy()


def main(models):
    import dlib

    predictor = dlib.shape_predictor(f"{models}/shape_predictor_5_face_landmarks.dat")
    network = dlib.face_recognition_model_v1(f"{models}/dlib_face_recognition_resnet_model_v1.dat")
    record = {"dlib": dlib.__version__}
    for name, (*_, (left, top, right, bottom)) in FACES.items():
        picture = picture_of(name, dlib.load_rgb_image)
        shape = predictor(picture, dlib.rectangle(left, top, right - 1, bottom - 1))
        record[name] = {
            "points": [[point.x, point.y] for point in shape.parts()],
            "vector": np.round(network.compute_face_descriptor(picture, shape), 6).tolist(),
        }
    bare = bare_chip(dlib.load_rgb_image)
    record["network alone"] = np.round(network.compute_face_descriptor(bare), 6).tolist()
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    (HERE / "dlib.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1])
