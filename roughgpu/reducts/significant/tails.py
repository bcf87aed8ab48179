"""Turns a statistic's excess over its mean into evidence: −ln of the chance of so large an excess.

Thresholds lie far out in the tail, where a normal curve would make rare values and rare classes
look significant. So each approximation also matches the statistic's skewness.
"""

import numpy as np

from roughgpu_kernels.table import HostArray

TINY = 1e-30
MIN_JUMP = 1e-3
"""A Poisson variable with steps this small stands for a normal one."""
MAX_RESIDUE = 2048
"""An excess of up to so many units of ``Counts.agreement`` is what rounding has left of 0."""


def gamma_evidence(excess: HostArray, variance: HostArray, scale: HostArray | float) -> HostArray:
    """The saddlepoint tail of a gamma distribution, such as a chi-square; 0 without excess."""
    is_positive = (excess > 0) & (variance > 0)
    excess, variance = np.maximum(excess, 0), np.maximum(variance, TINY)
    scale = np.maximum(scale, TINY)
    exponent = excess / scale - variance / scale**2 * np.log1p(excess * scale / variance)
    return is_positive * (exponent + np.log1p(np.sqrt(1 + 2 * np.pi * excess**2 / variance)))


def agreement_evidence(sums: HostArray, scale: float) -> HostArray:
    """The evidence of each row of ``Counts.agreement``."""
    excess, variance, tail = sums.T / scale
    excess *= excess > MAX_RESIDUE / scale
    return gamma_evidence(excess, variance, tail / np.maximum(variance, TINY))


def deviance(distance: HostArray, variance: HostArray, skew: HostArray) -> HostArray:
    """A squared z-score, as a Poisson variable with that variance and third moment would have it.

    ``skew`` is the third moment in the direction of the ``distance``, which is at least 0.
    """
    safe_variance = np.maximum(variance, TINY)
    jump = np.maximum(skew / safe_variance, MIN_JUMP)
    ratio = jump * distance / safe_variance
    return (variance > 0) * (2 * variance / jump**2 * ((1 + ratio) * np.log1p(ratio) - ratio))
