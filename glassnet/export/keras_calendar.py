"""A date's weekday and season inside a Keras model, from its single-precision decimal year."""

from typing import Any

from glassnet.export.calendar import count_days_before
from glassnet.preprocessing.calendar import EPOCH_WEEKDAY

# In days. Rounding may put midnight just before the day's start.
MIDNIGHT_TOLERANCE = 0.01


def build_phases(ops: Any, years: Any, origin: float, hours: Any | None) -> dict[str, Any]:
    """Return each cycle's phase [rows][1]. `years` counts from `origin`, a whole year."""
    whole_years = ops.floor(years)
    season, year = years - whole_years, whole_years + origin
    first_day, next_first_day = (count_days_before(ops, each) for each in (year, year + 1))
    days = season * (next_first_day - first_day)
    days = ops.floor(days + MIDNIGHT_TOLERANCE if hours is None else days - hours / 24 + 0.5)
    weekday = ops.mod(first_day + days + EPOCH_WEEKDAY, 7)
    return {"season": season, "weekday": weekday, "hour": hours}
