"""How the false alarm rate is divided among the tests (a weighted Bonferroni correction)."""

FALSE_ALARM_RATE = 0.05
# Fractions of that rate. The rest is a margin for the tests that are approximate.
COLUMNS_FRACTION, PREDICTIONS_FRACTION, PERFORMANCE_FRACTION = 0.5, 0.1, 0.3


def is_significant(adjusted_p_value: float) -> bool:
    return adjusted_p_value <= FALSE_ALARM_RATE
