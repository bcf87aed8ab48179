"""The measures of association rules."""

from collections.abc import Callable

import numpy as np

from roughgpu_kernels.table import HostArray


def _ratio(numerators: HostArray, denominators: HostArray, otherwise: float) -> HostArray:
    return np.divide(
        numerators, denominators, np.full(len(numerators), otherwise), where=denominators != 0
    )


# From the rows of the antecedent, of the consequent, of both and of all. Products fit 64 bits.
FORMULAS: dict[str, Callable[[HostArray, HostArray, HostArray, int], HostArray]] = {
    "antecedent support": lambda a, c, both, n: a / n,
    "consequent support": lambda a, c, both, n: c / n,
    "support": lambda a, c, both, n: both / n,
    "confidence": lambda a, c, both, n: both / a,
    "lift": lambda a, c, both, n: both * n / (a * c),
    "leverage": lambda a, c, both, n: (both * n - a * c) / n**2,
    "conviction": lambda a, c, both, n: _ratio(a * (n - c), n * (a - both), np.inf),
    "zhangs_metric": lambda a, c, both, n: _ratio(
        both * n - a * c, np.maximum(both * (n - a), a * (c - both)), 0.0
    ),
    "jaccard": lambda a, c, both, n: both / (a + c - both),
    "certainty": lambda a, c, both, n: _ratio(both * n - a * c, a * (n - c), 0.0),
    "kulczynski": lambda a, c, both, n: (both / a + both / c) / 2,
    "coverage": lambda a, c, both, n: a / n,
    "count": lambda a, c, both, n: both,
}
