"""An `ops` namespace that appends nodes to an ONNX graph. Numbers are in double precision."""

from collections.abc import Sequence
from functools import partialmethod
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from glassnet.export.names import NameRegistry
from glassnet.export.symbolic import Symbol
from glassnet.preprocessing.operations import apply_segment
from glassnet.utils.arrays import FloatArray

OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "less": "Less",
    "greater_equal": "GreaterOrEqual",
}


class Tensor(Symbol):
    def __init__(self, ops: OnnxOps, name: str) -> None:
        super().__init__(ops)
        self.name = name


class OnnxOps:
    def __init__(self, names: NameRegistry) -> None:
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self._names, self._counter = names, count()

    def add_node(
        self, op_type: str, *inputs: Any, output_count: int = 1, **attributes: Any
    ) -> Tensor:
        """Return the node's first output. An input that is no `Tensor` becomes a constant."""
        names = [(x if isinstance(x, Tensor) else self.add_constant(x)).name for x in inputs]
        outputs = [self._create_name(op_type) for _ in range(output_count)]
        attributes.setdefault("name", outputs[0])
        self.nodes.append(helper.make_node(op_type, names, outputs, **attributes))
        return Tensor(self, outputs[0])

    def add_constant(self, value: Any) -> Tensor:
        """A Python number becomes a double. An array or a list keeps its type."""
        array = np.asarray(value, dtype=float if isinstance(value, int | float) else None)
        array = array.astype(object) if array.dtype.kind == "U" else array
        self.initializers.append(numpy_helper.from_array(array, self._create_name("constant")))
        return Tensor(self, self.initializers[-1].name)

    def _create_name(self, prefix: str) -> str:
        return self._names.register(f"{prefix}_{next(self._counter)}")

    def apply_operator(self, name: str, left: Any, right: Any) -> Tensor:
        return self.add_node(OPERATORS[name], left, right)

    exp = partialmethod(add_node, "Exp")
    floor = partialmethod(add_node, "Floor")
    isnan = partialmethod(add_node, "IsNaN")
    log = partialmethod(add_node, "Log")
    maximum = partialmethod(add_node, "Max")
    minimum = partialmethod(add_node, "Min")
    sigmoid = partialmethod(add_node, "Sigmoid")
    tanh = partialmethod(add_node, "Tanh")
    where = partialmethod(add_node, "Where")
    clip = partialmethod(add_node, "Clip")

    def arcsinh(self, x: Tensor) -> Any:
        """ONNX Runtime has no double kernel for Asinh."""
        magnitude = self.add_node("Abs", x) + self.add_node("Sqrt", x * x + 1)
        return self.add_node("Sign", x) * self.log(magnitude)

    def select(self, conditions: Sequence[Tensor], choices: Sequence[Any], default: Any) -> Any:
        for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
            default = self.where(condition, choice, default)
        return default

    def interp(self, x: Tensor, knots: FloatArray, values: FloatArray) -> Any:
        """`np.interp` for `x` [rows][1]."""
        if len(knots) == 1:
            return self.add_constant(values)
        lengths = np.maximum(np.diff(knots), np.finfo(float).tiny)
        segments = apply_segment(self, x, knots[:-1], lengths)
        return self.add_node("Gemm", segments, np.diff(values)[:, None], values[:1])

    def take(self, x: Any, indices: Any, axis: int) -> Tensor:
        return self.add_node("Gather", x, indices, axis=axis)

    def concatenate(self, tensors: Sequence[Any], axis: int) -> Tensor:
        return self.add_node("Concat", *tensors, axis=axis)
