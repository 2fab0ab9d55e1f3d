import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from motionwire.scoring import calibration


def test_the_weighted_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(300, 3)), rng.random(300)
    targets = (rng.random(300) < expit(design @ [2, -1, 0])).astype(float)
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(design, targets, weights)
    ours = calibration.logistic(design, targets, weights, 0.0, np.full(3, 2.0), np.zeros(3))
    assert ours == pytest.approx(theirs.coef_[0], abs=5e-3)


def test_platt_scaling_keeps_its_default_until_the_cases_outweigh_it():
    rng, default = np.random.default_rng(0), np.array([1.0, 1.0])
    log_odds = rng.normal(0, 3, (20_000, 1))
    correct = rng.random(20_000) < expit(0.5 * log_odds[:, 0] - 1)
    assert calibration.platt(log_odds, correct, 1.0, default) == pytest.approx([-1, 0.5], abs=0.05)
    assert calibration.platt(log_odds, correct, 1e-7, default) == pytest.approx(default, abs=0.01)
    assert calibration.platt(log_odds[:0], correct[:0], 1.0, default).tolist() == [1, 1]
