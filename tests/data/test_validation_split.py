import numpy as np
import pytest

from glassnet.data.validation_split import ValidationSplitter


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("is_time_ordered", [False, True])
def test_groups_stay_whole_and_every_class_keeps_a_training_row(seed, is_time_ordered):
    rng = np.random.default_rng(seed)
    groups, classes = rng.integers(0, 30, 200), rng.choice(3, 200, p=[0.88, 0.1, 0.02])
    splitter = ValidationSplitter(200, classes, groups, is_time_ordered)
    train, validation = splitter.split(rng, 40)
    assert sorted([*train, *validation]) == list(range(200))
    assert 40 <= len(validation) < 40 + np.bincount(groups).max()
    assert not set(groups[train]) & set(groups[validation])
    assert set(classes[train]) == set(classes)
    folds = splitter.assign_folds(rng, 5)
    assert set(folds) == set(range(5))
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))


def test_time_ordered_validation_rows_are_the_latest():
    times = np.random.default_rng(0).permutation(100) // 2
    splitter = ValidationSplitter(100, group_ids=times, is_time_ordered=True)
    _, validation = splitter.split(np.random.default_rng(0), 10)
    assert sorted(set(times[validation])) == [45, 46, 47, 48, 49]
