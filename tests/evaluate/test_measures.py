import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from stone.evaluate.measures import auc, macro_f1


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_scikit_learns_with_ties_and_absent_classes(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = 2 * rng.integers(5, size=60), 2 * rng.integers(1, 7, size=60)
    assert macro_f1(truth, predicted) == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert auc(truth > 4, predicted) == pytest.approx(roc_auc_score(truth > 4, predicted))
