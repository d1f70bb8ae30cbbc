"""Logistic regression by Newton's method; too little to justify scikit-learn in the product."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


def fit_logistic(
    inputs: Numbers, right: Numbers, *, weights: Numbers | None = None, prior: Numbers | None = None, pull: float = 1.0
) -> Numbers:
    """Coefficients for each column of `inputs`, pulled towards `prior` (zero by default)."""
    weights = np.ones(len(right)) if weights is None else weights
    prior = np.zeros(inputs.shape[1]) if prior is None else prior
    coefficients = np.zeros_like(prior)
    for _ in range(100):
        predicted = 1 / (1 + np.exp(-np.clip(inputs @ coefficients, -30, 30)))
        slope = inputs.T @ (weights * (predicted - right)) + pull * (coefficients - prior)
        curvature = (inputs.T * (weights * predicted * (1 - predicted))) @ inputs + pull * np.eye(len(prior))
        step = np.linalg.solve(curvature, slope)
        coefficients -= step
        if np.abs(step).max() < 1e-7:
            break
    return coefficients
