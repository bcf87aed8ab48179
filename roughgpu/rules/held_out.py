"""How well rules did on rows that they were not trained on."""

from typing import NamedTuple

from roughgpu.utils.pickles import public


@public
class HeldOut(NamedTuple):
    """The accuracy of a method's rules on rows that were held out, as ``RuleSet.held_out``.

    Attributes
    ----------
    accuracy : float
        The fraction of the held-out rows that were given their class.
    majority_accuracy : float
        The same, if every row is given the table's largest class.
    rows : int
        The number of held-out rows, by weight.
    folds : int or None
        The number of folds, if each was held out in turn.
    fraction : float or None
        The fraction of the table that was held out, if only one part was.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rg.HeldOut(0.85, 0.76, 1000, folds=5).majority_accuracy
    0.76
    """

    accuracy: float
    majority_accuracy: float
    rows: int
    folds: int | None = None
    fraction: float | None = None
