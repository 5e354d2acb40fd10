"""Writes a small network that tells which way an image's stripes run. Usage: make_onnx.py FILE

It stands in for an exporter, such as torch.onnx.export, and needs no package.
"""

from __future__ import annotations

import struct
import sys
from pathlib import Path
from typing import Any


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(fields: dict[int, Any]) -> bytes:
    """A protobuf message, from values by their field numbers in onnx.proto."""
    out = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += varint(number << 3) + varint(value)
            else:
                data = value.encode() if isinstance(value, str) else value
                out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def node(op_type: str, name: str, inputs: list[str], **lists: list[int]) -> bytes:
    attributes = [encode({1: key, 8: values, 20: 7}) for key, values in lists.items()]
    return encode({1: inputs, 2: name, 3: name, 4: op_type, 5: attributes})


def weights(name: str, shape: list[int], values: list[float]) -> bytes:
    return encode({1: shape, 2: 1, 8: name, 9: struct.pack(f"<{len(values)}f", *values)})


def port(name: str, *shape: int) -> bytes:
    dims = [encode({2: "batch"}), *(encode({1: size}) for size in shape)]
    return encode({1: name, 2: encode({1: encode({1: 1, 2: encode({1: dims})})})})


# Filter k answers to a line on which a * x + b * y is constant: across, down and both diagonals.
DIRECTIONS = [(0, 1), (1, 0), (1, 1), (1, -1)]
NEAR = (-1, 0, 1)
filters = [2.0 if a * x + b * y == 0 else -1.0 for a, b in DIRECTIONS for y in NEAR for x in NEAR]
votes = [1.0 if row == column else -0.25 for row in range(4) for column in range(4)]

nodes = [
    node("Conv", "lines", ["image", "filters"]),
    node("Relu", "strength", ["lines"]),
    node("MaxPool", "strongest", ["strength"], kernel_shape=[2, 2], strides=[2, 2]),
    node("GlobalAveragePool", "average", ["strongest"]),
    node("Flatten", "features", ["average"]),
    node("MatMul", "scores", ["features", "votes"]),
    node("Softmax", "shares", ["scores"]),
]
constants = [weights("filters", [4, 1, 3, 3], filters), weights("votes", [4, 4], votes)]
graph = {1: nodes, 2: "stripes", 5: constants, 11: port("image", 1, 96, 96), 12: port("shares", 4)}
Path(sys.argv[1]).write_bytes(encode({1: 8, 7: encode(graph), 8: encode({2: 13})}))
