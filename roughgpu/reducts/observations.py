"""Chooses rows that stand for fractional weights in a test of significance.

Such weights say how much each row matters, and not how often it was seen. The rows are therefore
thinned to the effective sample size of Leslie Kish's "Survey Sampling", and each then counts once.
"""

from roughgpu_kernels.table import COUNT, Array, EncodedTable, array_module

MAX_KEY = 1 << 63


def observed_rows(table: EncodedTable) -> Array:
    """Whether each row is kept, as (n_rows,) bool, where the table is. It must have weights.

    A row of weight w has the chance min(1, w / c), where c makes the chances add up to the whole
    number nearest to (Σw)² / Σw². The uncertain rows are sorted by class, weight and codes, and one
    is kept wherever the running sum of their chances rounds to a new whole number.
    """
    assert table.weights is not None
    xp, weights = array_module(table.weights), table.weights[: table.n_rows].astype(COUNT)
    multiple, denominator = _chance_of_weight(weights)
    is_kept = weights * multiple >= denominator
    rows = _sorted(table, xp.flatnonzero(~is_kept & (weights > 0)), denominator // multiple + 1)
    rounded = (weights[rows].cumsum() * multiple + denominator // 2) // denominator
    is_kept[rows[:1]], is_kept[rows[1:]] = rounded[:1] > 0, rounded[1:] > rounded[:-1]
    return is_kept


def thinning_room(table: EncodedTable) -> int:
    """What the sorts of ``observed_rows`` take beyond the scratch of a primitive."""
    return 0 if table.weights is None else 32 * table.n_rows


def _chance_of_weight(weights: Array) -> tuple[int, int]:
    """The numerator and the denominator of 1 / c."""
    xp, total, squares = array_module(weights), int(weights.sum()), int((weights * weights).sum())
    n_kept = (2 * total**2 + squares) // (2 * squares)
    # If the k heaviest rows are certain, then c = rest[k] / (n_kept - k).
    heaviest = xp.sort(weights)[::-1][:n_kept]
    rest = total - (heaviest.cumsum() - heaviest)
    k = int((heaviest * (n_kept - xp.arange(n_kept)) <= rest).argmax())
    return n_kept - k, int(rest[k])


def _sorted(table: EncodedTable, rows: Array, n_weights: int) -> Array:
    """Some rows by class, weight and codes. Their weights are below ``n_weights``.

    As many of those as fit are the digits of one key, and the last key is sorted by first.
    """
    columns, sizes = table.sort_keys()
    columns, sizes = [table.classes, table.weights, *columns], [table.n_classes, n_weights, *sizes]
    while columns:
        keys, span = array_module(rows).zeros(len(rows), COUNT), 1
        while columns and span * sizes[-1] < MAX_KEY:
            keys += columns.pop()[rows].astype(COUNT) * span
            span *= sizes.pop()
        rows = rows[keys.argsort(kind="stable")]
    return rows
