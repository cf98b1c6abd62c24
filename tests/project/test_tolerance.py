"""Which differences between committed and regenerated metrics count as a mismatch."""

import pytest

from glassnet.project.tolerance import find_mismatches


@pytest.mark.parametrize("name", ["additive_gap.cv", "additive_gap.test", "test.gini"])
def test_a_metric_near_zero_has_an_absolute_tolerance(name):
    assert not find_mismatches({name: 0.004}, {name: -0.006}, 0.03)
    assert find_mismatches({name: 0.004}, {name: 0.05}, 0.03)
