"""Writes ONNX models, and reads their tensors, without the onnx package.

    model([node("Relu", ["x"], ["y"])], {"x": (np.float32, ["batch", 3])}, ["y"])

gives a model's bytes. An attribute may be a number, a string, a list of these, an array or a graph.
"""

import struct

import numpy as np

BFLOAT16 = 16
TYPES = dict(
    zip(
        [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13],
        map(np.dtype, "f4 u1 i1 u2 i2 i4 i8 ? f2 f8 u4 u8".split()),  # noqa: SIM905
        strict=True,
    )
)


class Graph(bytes):
    """An encoded graph."""


class Reference(str):
    """In a function's body: the caller's attribute of this name."""


def type_id(dtype):
    """ONNX's number for a NumPy type. A number stands for itself."""
    if isinstance(dtype, int):
        return dtype
    return next(number for number, known in TYPES.items() if known == dtype)


def varint(value):
    value, out = value % 2**64, bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes([*out, value])


def field(number, value):
    """One protobuf field; a list repeats it, and None leaves it out."""
    if value is None or isinstance(value, list | tuple):
        return b"".join(field(number, item) for item in value or [])
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int | np.integer):
        return varint(number << 3) + varint(int(value))
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(field(number, value) for number, value in fields.items())


def tensor(name, array):
    array = np.asarray(array)
    return message({1: array.shape, 2: type_id(array.dtype), 8: name, 9: array.tobytes()})


def external(name, dtype, shape, location, **place):
    """An initializer whose data is in another file, perhaps with an `offset` and a `length`."""
    entries = [message({1: k, 2: str(v)}) for k, v in {"location": location, **place}.items()]
    return message({1: shape, 2: type_id(dtype), 8: name, 13: entries, 14: 1})


def attribute(name, value):
    if isinstance(value, Reference):
        return message({1: name, 21: value})
    if isinstance(value, np.ndarray):
        return message({1: name, 5: tensor(None, value), 20: 4})
    if isinstance(value, Graph):
        return message({1: name, 6: value, 20: 5})
    many = isinstance(value, list | tuple)
    first = (value[0] if value else 0) if many else value
    kind = 1 if isinstance(first, float) else 3 if isinstance(first, str) else 2
    return message({1: name, kind + (6 if many else 1): value, 20: kind + (5 if many else 0)})


def node(op_type, inputs, outputs, name=None, domain=None, **attributes):
    encoded = [attribute(key, value) for key, value in attributes.items()]
    return message({1: inputs, 2: outputs, 3: name, 4: op_type, 5: encoded, 7: domain})


def value_info(name, spec):
    """`spec` is an array, (type, shape) or None. A shape may hold names, or be None."""
    if spec is None:
        return message({1: name})
    dtype, shape = (spec.dtype, spec.shape) if isinstance(spec, np.ndarray) else spec
    dims = [message({2 if isinstance(size, str) else 1: size}) for size in shape or []]
    kind = message({1: type_id(dtype), 2: None if shape is None else field(1, dims)})
    return message({1: name, 2: field(1, kind)})


def graph(nodes, inputs, outputs, initializers=None):
    """Inputs and outputs are names, or map names to specs. Initializers map names to arrays."""

    def ports(specs):
        return [value_info(n, specs[n] if isinstance(specs, dict) else None) for n in specs]

    weights = [v if type(v) is bytes else tensor(k, v) for k, v in (initializers or {}).items()]
    return Graph(message({1: nodes, 2: "test", 5: weights, 11: ports(inputs), 12: ports(outputs)}))


def function(domain, name, nodes, inputs, outputs, attributes=(), opset=17):
    opsets = message({1: "", 2: opset})
    return message({1: name, 4: inputs, 5: outputs, 6: attributes, 7: nodes, 9: opsets, 10: domain})


def model(nodes, inputs, outputs, initializers=None, opset=17, functions=()):
    body = graph(nodes, inputs, outputs, initializers)
    return message({1: 8, 7: body, 8: message({1: "", 2: opset}), 25: functions})


def read_varint(data, at):
    value = shift = 0
    while data[at] > 127:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def parse(data):
    """A message as a map from field numbers to lists of integers or bytes."""
    fields, at = {}, 0
    while at < len(data):
        key, at = read_varint(data, at)
        if key & 7 == 0:
            value, at = read_varint(data, at)
        else:
            size, at = read_varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            value, at = data[at : at + size], at + size
        fields.setdefault(key >> 3, []).append(value)
    return fields


def read_tensor(data):
    """An encoded tensor of numbers as an array; None for anything else."""
    fields = parse(data)
    dtype = TYPES.get(fields.get(2, [0])[0])
    if dtype is None:
        return None
    packed = b"".join(fields.get(5, []) + fields.get(7, []) + fields.get(11, []))
    numbers, at = [], 0
    while at < len(packed):
        number, at = read_varint(packed, at)
        numbers.append(number.to_bytes(8, "little")[: dtype.itemsize])
    raw = b"".join(fields.get(9, []) + fields.get(4, []) + fields.get(10, []) + numbers)
    return np.frombuffer(raw, dtype).reshape(fields.get(1, []))
