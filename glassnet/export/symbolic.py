"""Symbolic values, on which the shared formulas run to build an ONNX graph or a query."""

from typing import Any


class Symbol:
    """Delegates Python's operators to `ops`, a namespace with NumPy's function names."""

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to the reflected operator

    def __init__(self, ops: Any) -> None:
        self.ops = ops

    def __add__(self, other: Any) -> Any:
        return self.ops.apply_operator("add", self, other)

    def __sub__(self, other: Any) -> Any:
        return self.ops.apply_operator("subtract", self, other)

    def __mul__(self, other: Any) -> Any:
        return self.ops.apply_operator("multiply", self, other)

    def __truediv__(self, other: Any) -> Any:
        return self.ops.apply_operator("divide", self, other)

    def __lt__(self, other: Any) -> Any:
        return self.ops.apply_operator("less", self, other)

    def __ge__(self, other: Any) -> Any:
        return self.ops.apply_operator("greater_equal", self, other)

    __radd__, __rmul__ = __add__, __mul__
