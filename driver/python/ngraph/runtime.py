"""Runtimes, and the computations that they compile."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._capi import Array, Device, Options, Runner
from ._node import Function, Node
from .exceptions import UserInputError

log = logging.getLogger(__name__)

_BACKENDS: dict[str, dict[str, str]] = {
    "NPU": {},
    "CPU": {"mode": "values"},
    "INTERPRETER": {"mode": "values"},
}


class OneResult(list[Array]):
    """A list of one array, which prints and converts as that array."""

    def __str__(self) -> str:
        return str(self[0])

    def __format__(self, spec: str) -> str:
        return format(self[0], spec)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[0].astype(dtype or self[0].dtype, copy=bool(copy))

    def __float__(self) -> float:
        return float(self[0].item())

    def __int__(self) -> int:
        return int(self[0].item())


class Runtime:
    """One simulated device. `options` are the flags of `aclsim infer`, as soc="Ascend310"."""

    def __init__(self, backend_name: str, **options: Any) -> None:
        if backend_name not in _BACKENDS:
            raise UserInputError(f"the backend {backend_name!r} is not {', '.join(_BACKENDS)}")
        self.backend_name = backend_name
        self.device = Device(Options({**_BACKENDS[backend_name], **options}))

    def __repr__(self) -> str:
        return f"<Runtime: Backend='{self.backend_name}'>"

    def computation(
        self, node_or_function: Node | Sequence[Node] | Function, *inputs: Node
    ) -> Computation:
        """Compiles a function, or one or more nodes as a function of the parameters `inputs`."""
        if isinstance(node_or_function, Function):
            return Computation(self, node_or_function)
        if isinstance(node_or_function, Node):
            return Computation(self, Function(node_or_function, inputs, node_or_function.name))
        if isinstance(node_or_function, (list, tuple)):
            return Computation(self, Function(node_or_function, inputs))
        raise TypeError(f"expected a node, a list of nodes or a function, not {node_or_function!r}")


def runtime(backend_name: str = "CPU", **options: Any) -> Runtime:
    """Opens a device: "NPU" keeps time, while "CPU" and "INTERPRETER" only compute."""
    return Runtime(backend_name, **options)


def _packed(given: Any, parameter: Node) -> Array:
    array, dtype = np.asarray(given), parameter.value.type.dtype
    if array.dtype.kind not in "biuf":
        raise UserInputError(f"{parameter.name} takes numbers, not {array.dtype}")
    if array.ndim and list(array.shape) != parameter.shape:
        raise UserInputError(
            f"{parameter.name} has the shape {parameter.shape}, and was given {list(array.shape)}"
        )
    if isinstance(given, (np.ndarray, np.generic)) and array.dtype.name != dtype.name:
        log.warning("converting the %s value of %s to %s", array.dtype, parameter.name, dtype)
    return np.require(np.broadcast_to(array, parameter.shape), dtype, ["C", "A"])


class Computation:
    """A compiled function. `latency_ns` is the last call's simulated time, or 0 if untimed."""

    def __init__(self, runtime: Runtime, ng_function: Function) -> None:
        self.runtime, self.function = runtime, ng_function
        self.parameters, self.results = ng_function.get_parameters(), ng_function.get_results()
        self.latency_ns = 0
        self._runner = Runner(runtime.device, ng_function.lower())

    def __repr__(self) -> str:
        names = ", ".join(parameter.name for parameter in self.parameters)
        return f"<Computation: {self.function.name}({names})>"

    def __call__(self, *input_values: Any) -> list[Array]:
        if len(input_values) != len(self.parameters):
            raise UserInputError(f"{self} was given {len(input_values)} values")
        inputs = [_packed(*pair) for pair in zip(input_values, self.parameters)]
        outputs = [np.zeros(v.shape, v.type.dtype) for node in self.results for v in node.values]
        self.latency_ns = self._runner.run(inputs, outputs)
        return OneResult(outputs) if len(outputs) == 1 else outputs

    def serialize(self, indent: int = 0) -> str:
        """The function as JSON."""
        return self.function.serialize(indent)
