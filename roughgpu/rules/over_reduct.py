"""Chooses the attributes for rules that are asked to use only those of a reduct."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from roughgpu.approximations.api import region_sizes
from roughgpu.approximations.definition import check_beta
from roughgpu.reducts.api import reduce
from roughgpu.reducts.results import Reduct
from roughgpu.rules.options import method_for
from roughgpu.tables.decision_table import DecisionTable


def reduct_for_rules(
    table: DecisionTable, method: str, options: Mapping[str, Any]
) -> tuple[Reduct, list[str]]:
    """The default reduct, or an exact one that contains it if rules need that; and any note.

    ``method`` and ``options`` are those of ``induce_rules``. Pruned rules need no exact reduct. The
    others describe the approximations of the classes, and over a few significant attributes, most
    blocks may be mixed, so that no rule tells the classes apart.
    """
    is_pruned = method_for(table, method, options) == "pruned"
    precision, reduct = check_beta(options.get("beta")), reduce(table)
    if is_pruned or reduct.exact or _suffices(table, reduct, precision):
        return reduct, []
    note = (
        "The significant attributes leave too few rows certain of their class for rules, so the "
        "rules use an exact reduct that contains them. Its other attributes may only fit noise."
        if len(reduct)
        else "No attribute is significant, so the rules use an exact reduct. It may only fit noise."
    )
    return reduce(table, "resemblance", keep=reduct), [note]


def _suffices(table: DecisionTable, reduct: Reduct, precision: Fraction) -> bool:
    """Whether it has an attribute, and keeps half of each class's lower approximation or more."""
    if not len(reduct):
        return False
    sizes = zip(*(region_sizes(table, names, precision) for names in (reduct, None)), strict=True)
    return all(2 * lower >= lower_before for (_, lower, _), (_, lower_before, _) in sizes)
