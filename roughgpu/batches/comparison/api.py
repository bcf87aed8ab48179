"""``compare``: the results in a batch's folder as tables of methods, with ranks and tests."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from roughgpu.batches.comparison.grid import Grid
from roughgpu.batches.comparison.measures import DEFAULT_MEASURES, MEASURES, kind_of
from roughgpu.batches.comparison.of_folder import grid_of_folder
from roughgpu.batches.comparison.of_frame import grid_of_frame
from roughgpu.batches.comparison.results import Comparison
from roughgpu.columns.options import Names, names
from roughgpu.errors import InputError, check_choice

DEFAULT_LEVEL = 0.05


def compare(
    out: Any,
    *,
    methods: Names = None,
    measures: Names = None,
    where: Mapping[str, Any] | None = None,
    level: float = DEFAULT_LEVEL,
) -> Comparison:
    """Compare the methods in the folder of a batch, over its tables.

    For each measure it ranks the methods on every table that has them all. Friedman's test says
    whether they differ, and Wilcoxon's signed-rank tests with Holm's correction say which do.
    A method that was run with other options, bins or fills gets a column for each. Results from
    before an input changed, or from other folds, are left out with a note.

    Parameters
    ----------
    out : str, path-like or pandas.DataFrame
        The folder that :func:`batch` wrote, in which nothing is changed. Or a frame like that of
        ``Comparison.to_frame``, to which you may have added the figures of other programs.
    methods : str or list of str, optional
        The methods to rank, in the order of their columns; all by default. ``"all attributes"``
        is shown beside them, and is ranked only if it is named here.
    measures : str or list of str, optional
        By default ``"accuracy"``, ``"size"``, ``"stability"`` and ``"time"``, as far as the folder
        has them. The others are ``"balanced_accuracy"``, ``"fold_size"``, ``"fold_time"`` and
        ``"table_time"``. ``"accuracy:tree"`` is that of one classifier.
    where : dict, optional
        Options such as ``{"seed": 1}``. Results with another value are left out, as are those
        with the default where this value was run too.
    level : float, default 0.05
        The level of the tests.

    Returns
    -------
    Comparison

    References
    ----------
    Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets", 2006.

    Benavoli, Corani and Mangili, "Should We Really Use Post-Hoc Tests Based on Mean-Ranks?", 2016.

    Examples
    --------
    >>> import roughgpu as rg, tempfile
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = rg.batch("example:noisy", out, method=["entropy", "significant"])
    ...     comparison = rg.compare(out)
    >>> list(comparison.measures), comparison["size"].mean_ranks["significant"]
    (['size', 'time'], 1.0)
    """
    from roughgpu.batches.comparison.significance import standings_of  # which imports SciPy

    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level must be a number between 0 and 1, such as 0.05, not {level!r}.")
    if isinstance(out, str | os.PathLike):
        grid = grid_of_folder(Path(os.path.expanduser(out)), methods, where)
        defaults = DEFAULT_MEASURES
    elif where:
        raise InputError("where chooses among the results in a folder. Filter a frame yourself.")
    else:
        grid = grid_of_frame(out, methods)
        defaults = tuple(grid.figures)
    standings = {
        name: standings_of(grid, name, level) for name in _chosen_measures(measures, grid, defaults)
    }
    return Comparison(standings, float(level), grid.settings, grid.notes)


def _chosen_measures(asked: Names, grid: Grid, defaults: Sequence[str]) -> list[str]:
    present = [
        name
        for name, figures in grid.figures.items()
        if any(method in row for row in figures.values() for method in grid.methods)
    ]
    chosen = []
    for wanted in names(asked) or defaults:
        check_choice("measure", wanted, [*MEASURES, *grid.figures])
        matches = [name for name in present if wanted in (name, kind_of(name))]
        if names(asked) and not matches:
            raise InputError(f"These methods have no {wanted}, which batch --evaluate measures.")
        chosen += matches
    return chosen
