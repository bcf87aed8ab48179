"""``induce_rules``: checks its arguments, and hands them to a method."""

import warnings
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from roughgpu.approximations.definition import check_beta
from roughgpu.backends.config import BackendName, get_config
from roughgpu.columns.options import Names
from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.rules import covering, options
from roughgpu.rules.local.method import local_rules
from roughgpu.rules.local.premises import ADVICE
from roughgpu.rules.options import RuleMethod
from roughgpu.rules.pruned.criteria import Limits
from roughgpu.rules.pruned.method import pruned_rules
from roughgpu.rules.results import RuleSet
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.thresholds import check_min_count
from roughgpu.tables.validation import (
    check_fraction,
    check_has_decision,
    check_max_length,
    chosen_attributes,
    names_at,
)
from roughgpu.utils.deadline import Deadline
from roughgpu.utils.limits import MAX_ROWS

RuleKind: TypeAlias = Literal["certain", "possible"]
QualityName: TypeAlias = Literal["coverage", "precision", "laplace"]


def induce_rules(
    table: DecisionTable,
    method: RuleMethod = "auto",
    *,
    attributes: Names = None,
    max_rules: int | None = None,
    max_length: int | None = None,
    min_confidence: float | None = None,
    min_support: float = 0,
    min_count: int | None = None,
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
    classes: Any = None,
    held_out: bool = True,
    kind: RuleKind | None = None,
    quality: QualityName | None = None,
    beta: float | None = None,
    exhaustive: bool = False,
    time_limit: float | None = None,
    backend: BackendName | None = None,
) -> RuleSet:
    """Induce decision rules, which give the class of a row from its attributes.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    method : {"auto", "pruned", "covering", "lem2", "local"}, default "auto"
        ``"pruned"`` gives a short ordered list for noisy data. Its rules may be wrong on some rows,
        and each condition must pay for itself. The next two cover the approximations of the
        classes, with rules that grow by the best ``quality``, or as in LEM2 [1]_. ``"local"`` gives
        each row a rule of its values on a short one of its :func:`local_reducts`. ``"auto"`` takes
        the method whose options are given. Otherwise it takes ``"covering"`` for under 50 rows, and
        else ``"pruned"``.
    attributes : str, list of str or Reduct, optional
        The names of the attributes that conditions may use; by default all.
    max_rules : int, optional
        For ``"pruned"``, the most rules beside the default. The search then seeks broader ones.
    max_length : int, optional
        The most attributes that a rule asks about. ``"pruned"`` searches within this limit and the
        next three, while the other methods leave out the rules that miss one.
    min_confidence : float, optional
        For ``"pruned"``, the least fraction of the rows that a rule decides which it gets right.
    min_support : float or int, default 0
        The least fraction of all rows that a rule gets right. An ``int`` is a number of rows, so
        ``1`` means one row and ``1.0`` means all rows. For a count, prefer ``min_count``.
    min_count : int, optional
        The fewest rows that a rule gets right, in place of ``min_support``.
    class_weight : "balanced" or dict, optional
        For ``"pruned"``, what an error on a row of each class costs. ``"balanced"`` makes all
        classes weigh the same in total, so that a rare one gets rules.
    classes : class or list of classes, optional
        For ``"pruned"``, the only classes that rules may give. The default rule gives another.
    held_out : bool, default True
        Whether ``"pruned"`` also searches without a fifth of the rows, and gives its accuracy on
        those. That takes about as long again or, below 2,000 rows, five searches.
    kind : {"certain", "possible"}, optional
        For ``"covering"`` and ``"lem2"``. Certain rules, the default, cover each decision class's
        lower approximation, and without ``beta`` are never wrong on the table. Possible rules
        cover its upper approximation.
    quality : {"coverage", "precision", "laplace"}, optional
        For ``"covering"``, what makes a condition the best; by default ``"coverage"``, which is
        the number of uncovered rows of the approximation that it matches.
    beta : float, optional
        The precision of the approximations [2]_, above 0.5, which is also the least confidence of a
        certain rule. A number below 0.5 is the admissible error, so 0.1 means the same as 0.9. By
        default the precision is 1.
    exhaustive : bool, default False
        For ``"local"``, whether to make a rule of every local reduct of every row, which gives all
        minimal rules. More than ten million are an error.
    time_limit : float, optional
        With ``exhaustive``, the seconds after which the search ends, with the rules that it has
        and an :class:`IncompleteWarning`. Each class gets its share of the time. Making the rules
        into objects comes afterwards, and takes some seconds for each million.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    RuleSet
        The rules, which can predict. Its ``method`` names the method that was taken.

    Notes
    -----
    ``"covering"`` and ``"lem2"`` grow a rule until it matches only *targets*, the rows of its
    class's approximation. Its conditions are then visited in the order in which they came, again
    and again, and those that it can do without are dropped. Once all targets are covered, each
    rule whose targets others match is removed: the narrowest first, or in LEM2 the earliest. If a
    rule misses ``min_count``, ``min_support`` or ``max_length``, no other is sought for its rows.

    With p uncovered targets and n other rows matched, the qualities ``"coverage"``,
    ``"precision"`` and ``"laplace"`` are p, p / (p + n) and (p + 1) / (p + n + 2). ``"covering"``
    adds the best condition that rules out some other row, and ties go to the larger p, the smaller
    n, and the earlier column. LEM2 adds the condition with the largest p, and ties go to the one
    with the fewest rows in all, and the earlier column. Within a column, ``=`` comes first, then
    ``<=`` and then ``>=``, each by rising value. Bins, numbers, dates and times take ranges if they
    have three values or more, and are not ``nominal``. On a column without bins, a range is added
    only if it rules out an eighth of the other rows that still match, so that a rule takes few
    steps.

    With ``beta``, a rule stops growing, and can do without a condition, as soon as three things
    hold. Of the rows that it matches, the fraction that are right is at least the precision; for a
    certain rule a row is right if it has the class, and for a possible rule if it is a target. The
    same is true of those of its rows that no earlier rule of the class matches. And it rules out
    at least half of the rows that are no targets, so that a large class gets no rule that merely
    says how large it is.

    ``"local"`` grows each row's rule from the row's own values. Of those that rule out some row of
    another class, it adds the one with the best (p + 1) / (p + n + 2), for p rows of the class and
    n others matched. Ties go to the earlier column. It then drops the values to spare, in the order
    in which they came.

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

    On noisy rows, a rule need not be certain, and its threshold falls where the classes change:

    >>> X = [[n] for n in range(200)]
    >>> y = [(n >= 63) != (n % 20 == 10) for n in range(200)]
    >>> rules = rg.induce_rules(rg.DecisionTable.from_arrays(X, y), classes=True)
    >>> rules.method, list(rules), rules.default
    ('pruned', [IF x0 >= 63 THEN y = True], False)
    """
    check_has_decision(table, "induce_rules")
    positions = chosen_attributes(table, attributes)
    of_pruned = {"max_rules": max_rules, "min_confidence": min_confidence, "classes": classes}
    of_covering = {"kind": kind, "quality": quality, "beta": beta}
    given = of_covering | of_pruned | {"class_weight": class_weight, "exhaustive": exhaustive}
    taken, config = options.method_for(table, method, given), get_config(backend=backend)
    if time_limit is not None and not exhaustive:
        raise InputError("time_limit= (--time-limit) is for exhaustive rules only. Leave it out.")
    limits = _min_correct(min_support, min_count, table.total_weight), check_max_length(max_length)
    if taken == "pruned":
        asked = Limits(
            None if max_rules is None else check_integer("max_rules", max_rules, 0, MAX_ROWS),
            limits[1],
            check_fraction("min_confidence", min_confidence or 0, "a fraction from 0 to 1", 1),
            limits[0],
            options.chosen_classes(table, classes),
        )
        weights = options.class_weights(table, class_weight, config)
        return pruned_rules(table, names_at(table, positions), asked, weights, held_out, config)
    if taken == "local":
        deadline = Deadline(time_limit, ADVICE)
        local = local_rules(table, positions, bool(exhaustive), *limits, deadline, config)
        deadline.warn_if_stopped("There may be more rules than those that it found.")
        return local

    kind = kind or "certain"
    check_choice("kind of rules", kind, get_args(RuleKind))
    default = "lem2" if taken == "lem2" else "coverage"
    grower = default if quality is None else check_choice("quality", quality, covering.QUALITIES)
    return covering.covering_rules(
        table, positions, grower, kind, check_beta(beta), *limits, config
    )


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
