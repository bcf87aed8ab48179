"""The ``evaluate`` command."""

from typing import Annotated, Any

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import Seed, flag, given, option
from roughgpu.cli.rank import RankerArguments
from roughgpu.reducts.methods import DEFAULT_METHOD


def evaluate(
    analysis: Analysis,
    *,
    method: Annotated[
        list[str] | None,
        option("NAME", f"A method of reduce or rank; {DEFAULT_METHOD} by default. Repeatable."),
    ] = None,
    classifier: Annotated[
        list[str] | None,
        option("NAME", "naive_bayes and tree (default), forest, svm or rules. Repeatable."),
    ] = None,
    folds: Annotated[int, option("N", "How many folds.")] = 5,
    split_weights: Annotated[
        bool, flag("--split-weights", "For a table of counts, spread a row's copies over folds.")
    ] = False,
    seed: Seed = 0,
    fidelity: Annotated[
        bool | None, flag("--fidelity/--no-fidelity", "By default, it is measured if it is quick.")
    ] = None,
    n_attributes: Annotated[
        int | None,
        option("N", "How many to take from a ranking; by default, as an exact reduct has."),
    ] = None,
    for_rankers: RankerArguments,
    **method_options: Any,
) -> None:
    """Cross-validate classifiers with all attributes, and with those that a method keeps."""
    options = method_options | vars(for_rankers) | {"n_attributes": n_attributes}
    options |= {"method": method, "classifiers": classifier, "fidelity": fidelity, "folds": folds}
    with analysis.running() as present, analysis.open() as (table, _, _):
        present(table, rg.evaluate(table, split_weights=split_weights, rng=seed, **given(options)))
