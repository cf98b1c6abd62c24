"""An `ops` namespace that builds a graph of SQLGlot expressions. A missing value is NULL."""

from collections.abc import Callable, Sequence
from functools import cache, partial, partialmethod
from itertools import batched, pairwise
from typing import Any

import sqlglot
from sqlglot import exp

from glassnet.export.sql.dialects import Dialect
from glassnet.export.symbolic import Symbol
from glassnet.utils.arrays import FloatArray

# Each operator's node type and precedence.
OPERATORS: dict[str, tuple[Any, int]] = {
    "less": (exp.LT, 0),
    "greater_equal": (exp.GTE, 0),
    "add": (exp.Add, 1),
    "subtract": (exp.Sub, 1),
    "multiply": (exp.Mul, 2),
    "divide": (exp.Div, 2),
}
PRECEDENCES = dict(OPERATORS.values())
MAX_ADDENDS = 50  # per pair of parentheses, since engines limit an expression's depth to 1,000
# PostgreSQL raises an error on overflow and on underflow. Within these bounds, the product of an
# exponential and a weight does neither.
MAX_EXPONENT, MIN_WEIGHT = 350.0, 1e-100


class Value(Symbol):
    """`build` maps the operands' expressions to this value's. An operand is a `Value`, a number
    or a text. A value that has a name, or is used twice, becomes a column of the query."""

    def __init__(self, ops: SqlOps, build: Callable[..., Any], *operands: Any) -> None:
        super().__init__(ops)
        self.build, self.operands = build, operands
        self.name: str | None = None

    def set_name(self, name: str) -> Value:
        self.name = name
        return self


class SqlOps:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def build_literal(self, value: float | str) -> exp.Literal:
        if isinstance(value, str):
            return exp.Literal.string(value)
        text = repr(float(value))
        suffix = "" if "e" in text else self.dialect.double_suffix
        return exp.Literal(this=text + suffix, is_string=False)

    def fill_template(self, template: str, x: Any, i: Any = None) -> Any:
        arguments = {"x": x, "i": i}
        return _parse_template(template, self.dialect.name).transform(
            lambda node: arguments[node.name].copy() if isinstance(node, exp.Column) else node
        )

    def apply_template(self, template: str, *operands: Any) -> Value:
        return Value(self, partial(self.fill_template, template), *operands)

    def apply_operator(self, name: str, left: Any, right: Any) -> Value:
        return Value(self, partial(_build_operator, name), left, right)

    def call_function(self, name: str, *operands: Any) -> Value:
        return Value(
            self, lambda *nodes: exp.Anonymous(this=name, expressions=list(nodes)), *operands
        )

    arcsinh = partialmethod(call_function, "ASINH")
    ceil = partialmethod(call_function, "CEIL")
    floor = partialmethod(call_function, "FLOOR")
    log = partialmethod(call_function, "LN")
    tanh = partialmethod(call_function, "TANH")

    def minimum(self, left: Any, right: Any) -> Value:
        return self.call_function(self.dialect.minimum_function, left, right)

    def maximum(self, left: Any, right: Any) -> Value:
        return self.call_function(self.dialect.maximum_function, left, right)

    def clip(self, x: Value, lower: float, upper: float) -> Value:
        return self.minimum(self.maximum(x, lower), upper)

    def exp(self, x: Value) -> Value:
        return self.call_function("EXP", self.clip(x, -MAX_EXPONENT, MAX_EXPONENT))

    def sigmoid(self, x: Value) -> Value:
        return self.apply_operator("divide", 1.0, self.exp(x * -1.0) + 1.0)

    def isnan(self, x: Value) -> Value:
        return Value(self, _build_is_null, x)

    def cast_double(self, x: Any) -> Value:
        return Value(self, partial(_build_cast, "double"), x)

    def where(self, condition: Value, if_true: Any, if_false: Any) -> Value:
        return self.select([condition], [if_true], if_false)

    def select(self, conditions: Sequence[Value], choices: Sequence[Any], default: Any) -> Value:
        return Value(self, partial(_build_case, None), default, *conditions, *choices)

    def look_up(self, key: Value, table: dict[Any, Any], default: Any) -> Any:
        """Return `table[key]`, or `default` if `key` is NULL or not in `table`."""
        if not table:
            return default
        return Value(self, _build_case, key, default, *table, *table.values())

    def interp(
        self, x: Value, knots: FloatArray, values: FloatArray, missing_value: float | None = None
    ) -> Value:
        """`np.interp`, and `missing_value` where `x` is NULL."""
        branches = [] if missing_value is None else [(self.isnan(x), missing_value)]
        branches.append((x < knots[0], values[0]))
        for (start, low), (end, high) in pairwise(zip(knots, values, strict=True)):
            if start < end:
                branches.append((x < end, (x - start) * ((high - low) / (end - start)) + low))
        conditions, choices = zip(*branches, strict=True)
        return self.cast_double(self.select(conditions, choices, values[-1]))

    def add_all(self, addends: Sequence[Any]) -> Value:
        return Value(self, _build_sum, *addends)

    def dot(self, values: Sequence[Any], weights: FloatArray, bias: float) -> Value:
        pairs = zip(values, weights.tolist(), strict=True)
        return self.add_all(
            [bias, *(x * weight for x, weight in pairs if abs(weight) > MIN_WEIGHT)]
        )

    def create_array(self, values: FloatArray) -> Value:
        opening, closing = self.dialect.array_brackets[0], self.dialect.array_brackets[1]
        text = opening + ",".join(map(repr, values.tolist())) + closing
        return self.apply_template(self.dialect.array_template, text)

    def get_element(self, array: Value, index: Value) -> Value:
        element = self.apply_template(self.dialect.element_template, array, index)
        return self.cast_double(element)


@cache
def _parse_template(template: str, dialect_name: str) -> Any:
    return sqlglot.parse_one(template, dialect=dialect_name)


def _build_operator(name: str, left: Any, right: Any) -> Any:
    node_type, precedence = OPERATORS[name]
    if PRECEDENCES.get(type(left), 3) < precedence:
        left = exp.Paren(this=left)
    if PRECEDENCES.get(type(right), 3) <= precedence:
        right = exp.Paren(this=right)
    # `typed` keeps SQLGlot from casting operands that are doubles already.
    return node_type(this=left, expression=right, **{"typed": True} if name == "divide" else {})


def _build_sum(first: Any, *others: Any) -> Any:
    if len(others) >= MAX_ADDENDS:
        chunks = batched((first, *others), MAX_ADDENDS, strict=False)
        return _build_sum(*(exp.Paren(this=_build_sum(*chunk)) for chunk in chunks))
    for node in others:
        first = _build_operator("add", first, node)
    return first


def _build_case(key: Any, default: Any, *nodes: Any) -> exp.Case:
    """`nodes` holds the branches' conditions or keys, and then their results."""
    pairs = zip(nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :], strict=True)
    return exp.Case(this=key, ifs=[exp.If(this=a, true=b) for a, b in pairs], default=default)


def _build_is_null(node: Any) -> exp.Is:
    operand = exp.Paren(this=node) if type(node) in PRECEDENCES else node
    return exp.Is(this=operand, expression=exp.Null())


def _build_cast(type_name: str, node: Any) -> exp.Cast:
    return exp.Cast(this=node, to=exp.DataType.build(type_name))
