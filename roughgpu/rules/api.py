"""``induce_rules``: checks its arguments, covers each class, and names the rules."""

import warnings
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from roughgpu.approximations.definition import check_beta
from roughgpu.backends.config import BackendName, get_config
from roughgpu.columns.options import Names
from roughgpu.errors import check_choice
from roughgpu.rules import covering
from roughgpu.rules.conditions import Condition
from roughgpu.rules.results import RuleSet
from roughgpu.rules.rule import Rule, Schema
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_count
from roughgpu.tables.validation import (
    check_fraction,
    check_has_decision,
    check_max_length,
    chosen_attributes,
    names_at,
)
from roughgpu.utils.choices import check_options, without_none

RuleMethod: TypeAlias = Literal["covering", "lem2"]
RuleKind: TypeAlias = Literal["certain", "possible"]
QualityName: TypeAlias = Literal["coverage", "precision", "laplace"]
OPTIONS = {"covering": ("quality", "beta"), "lem2": ("beta",)}
"""Each method, with the options that not every method takes."""


def induce_rules(
    table: DecisionTable,
    method: RuleMethod = "covering",
    *,
    kind: RuleKind = "certain",
    attributes: Names = None,
    quality: QualityName | None = None,
    beta: float | None = None,
    min_support: float = 0,
    min_count: int | None = None,
    max_length: int | None = None,
    backend: BackendName | None = None,
) -> RuleSet:
    """Induce decision rules, which give the class of a row from its attributes.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    method : {"covering", "lem2"}, default "covering"
        How a rule grows: by the condition of the best ``quality``, or as in LEM2 [1]_.
    kind : {"certain", "possible"}, default "certain"
        Certain rules cover each decision class's lower approximation, and without ``beta`` are
        never wrong on the table. Possible rules cover its upper approximation.
    attributes : str, list of str or Reduct, optional
        The names of the attributes that conditions may use; by default all.
    quality : {"coverage", "precision", "laplace"}, optional
        For ``"covering"``, what makes a condition the best; by default ``"coverage"``, which is
        the number of uncovered rows of the approximation that it matches.
    beta : float, optional
        The precision of the approximations [2]_, above 0.5, which is also the least confidence of a
        certain rule. A number below 0.5 is the admissible error, so 0.1 means the same as 0.9. By
        default the precision is 1.
    min_support : float or int, default 0
        Leave out rules that get less than this fraction of the rows right. An ``int`` is a number
        of rows, so ``1`` means one row and ``1.0`` means all rows. For a count, prefer
        ``min_count``.
    min_count : int, optional
        Leave out rules that get fewer than this many rows right, in place of ``min_support``.
    max_length : int, optional
        Leave out rules with more than this many conditions.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    RuleSet
        The rules, which can predict. Those that get the most rows right come first.

    References
    ----------
    .. [1] Jerzy Grzymala-Busse, "LERS: a system for learning from examples based on rough sets".
    .. [2] Wojciech Ziarko, "Variable precision rough set model".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["no", "yes", "no", "yes"])
    >>> rules = rg.induce_rules(table, min_count=2)
    >>> rules[0]
    IF x1 = 0 THEN y = no
    >>> rules.predict([[0, 1]]).tolist()
    ['yes']
    """
    decision = check_has_decision(table, "induce_rules")
    positions = chosen_attributes(table, attributes)
    check_options("method", method, without_none({"quality": quality, "beta": beta}), OPTIONS)
    check_choice("kind of rules", kind, get_args(RuleKind))
    default = "lem2" if method == "lem2" else "coverage"
    grower = default if quality is None else check_choice("quality", quality, covering.QUALITIES)
    limits = _min_correct(min_support, min_count, table.total_weight), check_max_length(max_length)

    coded_rules, sizes, backend_used = covering.induce(
        table, positions, grower, kind, check_beta(beta), *limits, get_config(backend=backend)
    )
    used = names_at(table, {span.attribute for rule in coded_rules for span in rule.conditions})
    schema = Schema(
        attributes=names_at(table, positions),
        domains={name: table.domains[name] for name in used},
        columns=tuple(column.name for column in table.columns),
        parse_settings=table.encoder.parse_settings,
        decision=decision,
        classes=table.classes,
        class_sizes=tuple(sizes),
    )
    coded_rules.sort(key=lambda rule: (-rule.correct, rule.class_number, rule.conditions))
    rules = (
        Rule(schema, tuple(Condition(table.attributes[a], i, j) for a, i, j in spans), c, n, right)
        for spans, c, n, right in coded_rules
    )
    return RuleSet(schema, tuple(rules), method, kind, backend_used)


def _min_correct(min_support: Any, min_count: Any, n_rows: int) -> Fraction | int:
    """The fewest rows that a rule must get right."""
    if min_count is not None:
        return check_min_count(min_support or None, min_count, n_rows)
    meaning = "a fraction from 0 to 1, or a whole number of rows"
    if isinstance(min_support, Integral):
        return check_fraction("min_support", min_support, meaning, float("inf"))
    if (fraction := check_fraction("min_support", min_support, meaning, 1)) == 1:
        warnings.warn("min_support=1.0 means all rows. For one row, use min_count=1.", stacklevel=3)
    return fraction * n_rows
