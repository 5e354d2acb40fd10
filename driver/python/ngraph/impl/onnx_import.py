"""ONNX models as functions."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._capi import Graph
from .._node import Function, Node
from .._values import Value


class _Imported(Function):
    """The graph stays in C. The nodes only describe its inputs and outputs."""

    def __init__(self, graph: Graph, name: str) -> None:
        inputs = [
            Node("Parameter", [], [Value(port.type, port.shape)], port.name)
            for port in graph.ports("input")
        ]
        outputs = [
            Node("OnnxOutput", inputs, [Value(port.type, port.shape)], port.name)
            for port in graph.ports("output")
        ]
        super().__init__(outputs, inputs, name)
        self._graph = graph

    def lower(self) -> Graph:
        return self._graph


def import_onnx(model: Any, shapes: Mapping[str, Sequence[int]] | None = None) -> Function:
    """`model` is a path, bytes or an onnx.ModelProto. `shapes` closes open inputs, by name."""
    if isinstance(model, (str, os.PathLike)):
        return _Imported(Graph.from_onnx(model, shapes or {}), Path(model).stem)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(
            model.SerializeToString() if hasattr(model, "SerializeToString") else model
        )
        return import_onnx(path, shapes)


import_onnx_model = import_onnx_model_file = import_onnx
