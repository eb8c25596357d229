"""Distances between two sets of feature vectors, each N x D."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float64]


def kernel_distance(some: Vectors, others: Vectors) -> float:
    """KID (Binkowski et al., 2018). Over all pairs, which is what random subsets average to."""

    def mean_kernel(left: Vectors, right: Vectors, *, within: bool) -> float:
        kernel = (left @ right.T / left.shape[1] + 1) ** 3
        if within:
            return float((kernel.sum() - kernel.trace()) / (kernel.size - len(kernel)))
        return float(kernel.mean())

    within = sum(mean_kernel(each, each, within=True) for each in (some, others))
    return within - 2 * mean_kernel(some, others, within=False)


def frechet_distance(some: Vectors, others: Vectors) -> float:
    """Between the Gaussians that fit the sets (Heusel et al., 2017)."""
    left, right = ((each - each.mean(axis=0)) / np.sqrt(len(each) - 1) for each in (some, others))
    # The trace of the root of the covariances' product, exact even where they are singular.
    shared = np.linalg.norm(left @ right.T, "nuc")
    shift = some.mean(axis=0) - others.mean(axis=0)
    return float(shift @ shift + (left**2).sum() + (right**2).sum() - 2 * shared)
