"""Writes an ONNX file with YuNet's inputs and outputs, which finds a face under each red marker.

The `onnx` package is in no environment, so its few messages are encoded here; the numbers are the
fields of onnx.proto.
"""

import numpy as np

SIDE = 640
MARKER = (255, 0, 0)  # RGB; it must fill one cell of the coarsest grid
CELL = 32
# In cells, from the marker's top left corner.
FACE_CENTRE, FACE_SIDE = (0.5, 3), 4
LANDMARKS = [(-0.1, 2.8), (1.1, 2.8), (0.5, 3.6), (0, 4.3), (1, 4.3)]
FLOAT, INT64, INTS = 1, 7, 7


def _varint(number):
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


def _message(*fields):
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def _node(operation, inputs, output, **lists):
    attributes = [
        (5, _message((1, name), *((8, n) for n in values), (20, INTS)))
        for name, values in lists.items()
    ]
    return 1, _message(*((1, name) for name in inputs), (2, output), (4, operation), *attributes)


def _constant(name, array):
    kind = INT64 if array.dtype == np.int64 else FLOAT
    return 5, _message(*((1, n) for n in array.shape), (2, kind), (8, name), (9, array.tobytes()))


def _port(name, shape):
    dimensions = _message(*((1, _message((1, n))) for n in shape))
    return _message((1, name), (2, _message((1, _message((1, FLOAT), (2, dimensions))))))


def _head(kind, stride, bgr_weights, biases):
    name, shape = f"{kind}_{stride}", (1, (SIDE // stride) ** 2, len(biases))
    weights = np.tile(np.float32(bgr_weights).reshape(1, 3, 1, 1), (len(biases), 1, 1, 1))
    is_score = kind in ("cls", "obj")
    return [
        _constant(f"{name}.w", weights),
        _constant(f"{name}.b", np.float32(biases)),
        _constant(f"{name}.s", np.int64([1, -1, len(biases)])),  # as YuNet, of any size
        _node("Conv", [f"{stride}", f"{name}.w", f"{name}.b"], f"{name}.0", kernel_shape=[1, 1]),
        _node("Transpose", [f"{name}.0"], f"{name}.1", perm=[0, 2, 3, 1]),
        _node("Reshape", [f"{name}.1", f"{name}.s"], f"{name}.2" if is_score else name),
        *([_node("Sigmoid", [f"{name}.2"], name)] if is_score else []),
        (12, _port(name, shape)),
    ]


def onnx_file():
    graph = [(2, "yunet"), (11, _port("input", (1, 3, SIDE, SIDE)))]
    for stride in (8, 16, CELL):
        cell = [stride, stride]
        graph.append(_node("AveragePool", ["input"], f"{stride}", kernel_shape=cell, strides=cell))
        redness, nothing = (-0.1, -0.1, 0.1), (0, 0, 0)
        for score in ("cls", "obj"):
            graph += _head(score, stride, redness if stride == CELL else nothing, [-20])
        graph += _head("bbox", stride, nothing, [*FACE_CENTRE, *np.log([FACE_SIDE] * 2)])
        graph += _head("kps", stride, nothing, np.ravel(LANDMARKS))
    return _message((1, 6), (7, _message(*graph)), (8, _message((2, 11))))
