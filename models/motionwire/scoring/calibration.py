"""Logistic regression, and Platt scaling: from a model's scores to probabilities that hold."""

import numpy as np
from scipy.special import expit, log_expit

from motionwire.arrays import Floats, Mask

PRIOR_PRECISION = 2.0
"""Of each weight about its default."""
MAX_MARGINS = 200_000


def logistic(
    design: Floats,
    targets: Floats,
    weights: Floats,
    offset: Floats | float,
    precision: Floats,
    start: Floats,
) -> Floats:
    """Weighted logistic regression with a fixed offset and a Gaussian prior, by damped Newton."""

    def gain(candidate: Floats) -> float:
        logits = (2 * targets - 1) * (design @ candidate + offset)
        return float(weights @ log_expit(logits) - precision @ candidate**2 / 2)

    found, best = start.astype(float), gain(start)
    for _ in range(50):
        probability = expit(design @ found + offset)
        gradient = design.T @ (weights * (targets - probability)) - precision * found
        variance = weights * probability * (1 - probability)
        curvature = (design.T * variance) @ design + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < 1e-4:
            break
        while (reached := gain(found + step)) < best and np.abs(step).max() > 1e-9:
            step /= 2
        found, best = found + step, reached
    return found


def platt(log_odds: Floats, correct: Mask, worth: float, default: Floats) -> Floats:
    """The bias, then a weight for each column of (case, column) `log_odds`.

    Each case is `worth` so many independent ones. While they are few, the fit stays near `default`.
    """
    design = np.column_stack([np.ones(len(log_odds)), log_odds])
    return default + logistic(
        design,
        targets=correct.astype(float),
        weights=np.full(len(log_odds), worth),
        offset=design @ default,
        precision=np.full(len(default), PRIOR_PRECISION),
        start=np.zeros(len(default)),
    )


def platt_of_margins(margins: Floats, truth: Floats) -> tuple[float, float]:
    """The slope and shift that turn held-out margins into log-odds."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    some = np.random.default_rng(0).integers(margins.size, size=min(margins.size, MAX_MARGINS))
    # Two sure examples keep the slope positive, and both answers present, when there is no signal.
    inputs, answers = (
        np.append(margins.ravel()[some], [0, 1]),
        np.append(truth.ravel()[some], [0, 1]),
    )
    fit = LogisticRegression().fit(inputs[:, None], answers)
    return max(1.0, float(fit.coef_[0, 0])), float(fit.intercept_[0])
