"""Solves for a few non-negative weights, by Newton's method."""

import numpy as np

MOST_STEPS = 12


def nonnegative_minimum(hessian: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """The x >= 0 that minimises x @ hessian @ x / 2 - pull @ x."""
    from scipy.optimize import nnls

    strengths, directions = np.linalg.eigh(hessian.astype(np.float64))
    roots = np.sqrt(np.maximum(strengths, 1e-12 * strengths.max()))
    return nnls(roots[:, None] * directions.T, directions.T @ pull / roots, maxiter=100 * len(pull))[0]


def logit_weights(
    terms: np.ndarray, y: np.ndarray, weights: np.ndarray | None, prior: np.ndarray, penalty: float
) -> np.ndarray:
    """Weights on terms x rows x classes whose sum, as logits, has least log loss, kept near `prior`."""
    # Relative to the true class, the loss of a row is the log of its summed exponentials.
    gaps = terms - terms[:, np.arange(len(y)), y][:, :, None]
    gaps = np.ascontiguousarray(gaps.transpose(0, 2, 1), dtype=np.float32)
    flat = gaps.reshape(len(terms), -1)
    row_weights = np.ones(len(y), np.float32) if weights is None else weights.astype(np.float32)

    def evaluate(shares: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (shares.astype(np.float32) @ flat).reshape(gaps.shape[1:])
        top = logits.max(axis=0)
        odds = np.exp(np.maximum(logits - top, -40))
        total = odds.sum(axis=0)
        return float((np.log(total) + top) @ row_weights) + penalty / 2 * np.square(
            shares - prior
        ).sum(), odds / total

    shares = prior
    loss, probabilities = evaluate(shares)
    for _ in range(MOST_STEPS):
        weighted = gaps * probabilities
        slopes = weighted.sum(axis=1)
        weighted *= row_weights
        hessian = (
            weighted.reshape(flat.shape) @ flat.T
            - (slopes * row_weights) @ slopes.T
            + penalty * np.eye(len(terms))
        )
        gradient = slopes @ row_weights + penalty * (shares - prior)
        step = nonnegative_minimum(hessian, hessian @ shares - gradient) - shares
        if -gradient @ step < 0.05:
            break
        for _ in range(8):
            new_loss, probabilities = evaluate(shares + step)
            if new_loss <= loss:
                break
            step /= 2
        shares, loss = shares + step, new_loss
    return shares
