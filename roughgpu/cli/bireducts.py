"""The ``bireducts`` command."""

from typing import Annotated

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import Seed, Show, option
from roughgpu.reducts.bireducts.api import EPSILON


def bireducts(
    analysis: Analysis,
    *,
    n: Annotated[int, option("N", "How many bireducts to draw.", "--number", "-n")] = 100,
    epsilon: Annotated[
        float, option("FRACTION", "Take no more attributes once this much impurity is left.")
    ] = EPSILON,
    candidates: Annotated[
        int | None, option("N", "Each attribute is the best of at least so many random ones.")
    ] = None,
    seed: Seed = 0,
    show: Show = 20,
) -> None:
    """Rate the attributes by an ensemble of bireducts."""
    with analysis.running() as present:
        table = analysis.read()
        ensemble = rg.bireducts(table, n, rng=seed, epsilon=epsilon, candidates=candidates)
        present(table, ensemble, show=show)
