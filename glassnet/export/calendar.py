"""Gregorian calendar arithmetic over `ops`. Integers in floating point keep it exact."""

from typing import Any

from glassnet.preprocessing.calendar import EPOCH_WEEKDAY, SECONDS_PER_DAY

MEAN_DAYS_PER_YEAR = 365.2425


def compute_date_values(ops: Any, epoch_seconds: Any) -> dict[str | None, Any]:
    """Return the decimal year under the key None, and each cycle's phase under its name."""
    days = ops.floor(epoch_seconds / SECONDS_PER_DAY)
    # A year starts within 2 days of its mean start, so the estimate is exact or 1 too small.
    estimate = ops.floor((days - 2) / MEAN_DAYS_PER_YEAR) + 1970
    year = estimate + ops.where(days >= count_days_before(ops, estimate + 1), 1.0, 0.0)
    start, end = (count_days_before(ops, each) * SECONDS_PER_DAY for each in (year, year + 1))
    season, weekday = (epoch_seconds - start) / (end - start), days + EPOCH_WEEKDAY
    return {
        None: year + season,
        "season": season,
        "weekday": weekday - ops.floor(weekday / 7) * 7,
        "hour": (epoch_seconds - days * SECONDS_PER_DAY) / 3600,
    }


def count_epoch_days(ops: Any, year: Any, month: Any, day: Any) -> Any:
    """Return the days from 1970-01-01 to a date."""
    # From March on, the count runs back from the next year's start, which includes the leap day.
    offset = ops.floor((month * 153 - 457) / 5) - 306
    month_start = ops.where(
        month < 3,
        count_days_before(ops, year) + (month - 1) * 31,
        count_days_before(ops, year + 1) + offset,
    )
    return month_start + day - 1


def count_days_before(ops: Any, year: Any) -> Any:
    """Return the days from 1970-01-01 to the start of `year`."""
    four, hundred, four_hundred = (
        ops.floor((year - (start - 0.5)) / period)
        for start, period in ((1969, 4), (1901, 100), (1601, 400))
    )
    return 365 * (year - 1970) + four - hundred + four_hundred
