"""What differs between engines beyond SQLGlot's translation: reading values, and arrays."""

from dataclasses import dataclass

from glassnet.utils.errors import GlassnetError, quote_names


@dataclass(frozen=True)
class Dialect:
    """Each template is SQL in this dialect, in which the columns `x` and `i` are parameters."""

    name: str
    number_template: str  # a double, or NULL if missing
    epoch_seconds_template: str  # in UTC, whatever the connection's time zone
    array_template: str  # from the text of an array of doubles
    element_template: str  # of the array x, at the zero-based index i
    array_brackets: str = "[]"
    minimum_function: str = "LEAST"
    maximum_function: str = "GREATEST"
    double_suffix: str = ""  # of a literal without an exponent
    # Whether the planner copies a subquery's expressions to each use, unless it has an OFFSET.
    inlines_subqueries: bool = True
    # Expands the whole source row x into its columns. None if the engine has no row values.
    row_template: str | None = None


_NAN_AS_NULL = "NULLIF(CAST(x AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
_EPOCH_SECONDS = """FLOOR(CAST(CASE WHEN {has_zone}
    THEN EXTRACT(EPOCH FROM CAST(CAST(x AS TEXT) AS TIMESTAMPTZ))
    ELSE EXTRACT(EPOCH FROM CAST(NULLIF(CAST(x AS TEXT), '') AS TIMESTAMP))
END AS DOUBLE PRECISION))"""
_ZONE_PATTERN = "':[0-9.]+ ?([-+]|[A-Z]+$)'"

DIALECTS = {
    "sqlite": Dialect(
        "sqlite",
        # A plain CAST would turn empty text into 0.
        number_template="CASE WHEN CAST(x AS REAL) = x OR TYPEOF(x) = 'integer' "
        "THEN CAST(x AS REAL) END",
        epoch_seconds_template="CAST(STRFTIME('%s', x) AS REAL)",
        array_template="x",
        element_template="x ->> CAST(i AS INTEGER)",
        minimum_function="MIN",
        maximum_function="MAX",
    ),
    "duckdb": Dialect(
        "duckdb",
        number_template=_NAN_AS_NULL,
        epoch_seconds_template=_EPOCH_SECONDS.format(
            has_zone=f"REGEXP_MATCHES(CAST(x AS TEXT), {_ZONE_PATTERN})"
        ),
        array_template="CAST(x AS DOUBLE[])",
        element_template="x[CAST(i AS INTEGER) + 1]",
        double_suffix="e0",  # otherwise it is a DECIMAL, whose products overflow
        inlines_subqueries=False,
        row_template="UNNEST(x)",
    ),
    "postgres": Dialect(
        "postgres",
        number_template=_NAN_AS_NULL,
        epoch_seconds_template=_EPOCH_SECONDS.format(has_zone=f"CAST(x AS TEXT) ~ {_ZONE_PATTERN}"),
        array_template="CAST(x AS DOUBLE PRECISION[])",
        element_template="x[CAST(i AS INTEGER) + 1]",
        array_brackets="{}",
        row_template="(x).*",
    ),
}


def get_dialect(name: str | None) -> Dialect:
    if name not in DIALECTS:
        problem = f'--dialect is "{name}"' if name else "SQL export needs --dialect"
        raise GlassnetError(f"{problem}. Choose from {quote_names(DIALECTS)}.")
    return DIALECTS[name]
