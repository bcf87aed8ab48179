"""The records within a result: a step of its search, a witness, and an attribute's evidence."""

from typing import Any, NamedTuple

from roughgpu.reducts.criteria import Pair
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils.pickles import public


@public
class Step(NamedTuple):
    """One decision of a search. ``pandas.DataFrame(reduct.steps)`` makes a frame of them.

    Attributes
    ----------
    attribute : str or None
        The attribute decided on, or ``None`` for the start.
    action : str
        What happened to it, such as ``"added"``, ``"kept"`` or ``"deleted"``.
    intra, inter : float
        The resemblance of rows within classes, and between them, by this attribute alone. Under
        ``rrcb`` they are by all attributes that are left after the step.
    score : float
        Under ``significant``, the attribute's evidence at that step, as :class:`Evidence` defines
        it, or 0 if it was kept on request. Under ``resemblance``, its κ. Under the other methods,
        their measure after the step, which deletions within the tolerance do not change.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.reduce(table).steps[-1][:2]
    ('x0', 'kept')
    """

    attribute: str | None
    action: str
    intra: float
    inter: float
    score: float


@public
class Witness(NamedTuple):
    """Two rows of different classes that differ on one kept attribute, and on no other.

    Attributes
    ----------
    rows : tuple of int
        The two positions in the input, from 0.
    values : tuple
        The two values of the attribute.
    classes : tuple
        The two classes, which are ``None`` in a table without a decision.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.reduce(table).proof["x0"]
    Witness(rows=(0, 1), values=(0, 1), classes=('no', 'yes'))
    """

    rows: tuple[int, int]
    values: tuple[Any, Any]
    classes: tuple[Any, Any]


@public
class Evidence(NamedTuple):
    """Why the method ``significant`` kept an attribute.

    Attributes
    ----------
    attribute : str
        The attribute's name.
    evidence : float
        How unlikely chance is to give what it says about the class beyond the attributes before
        it, in powers of ten: 3 stands for one in a thousand. It is no honest p-value, since the
        search chose the attribute for it.
    threshold : float
        The evidence that it had to pass to be added at that place.
    gain : float
        The fraction of the class's Gini impurity that it and the attributes before it explain,
        from 0 to 1. It is estimated on the training rows, with an allowance for chance.
    partners : tuple of str
        If it shows its effect only together with other attributes, those. The evidence is then
        that of them all.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[i % 2, i % 3] for i in range(60)]
    >>> table = rg.DecisionTable.from_arrays(X, [i % 2 for i in range(60)])
    >>> (first,) = rg.reduce(table, "significant").evidence
    >>> first.attribute, first.evidence > first.threshold, round(first.gain, 2)
    ('x0', True, 1.0)
    """

    attribute: str
    evidence: float
    threshold: float
    gain: float
    partners: tuple[str, ...]


def named_witness(table: DecisionTable, attribute: int, rows: Pair) -> Witness:
    """The witness of an attribute, with the user's row numbers, values and classes."""
    values = table.domains[table.attributes[attribute]].values
    entry, decision = table.encoded.entry, len(table.attributes)
    classes, (first, second) = table.classes or (None,), rows
    return Witness(
        rows if table.input_rows is None else tuple(table.input_rows[list(rows)].tolist()),
        (values[entry(first, attribute)], values[entry(second, attribute)]),
        (classes[entry(first, decision)], classes[entry(second, decision)]),
    )
