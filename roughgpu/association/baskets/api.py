"""``read_baskets``."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from roughgpu.association.baskets.results import Baskets
from roughgpu.columns.options import Names, names
from roughgpu.errors import InputError
from roughgpu.readers.options import checked


def read_baskets(
    path: Any,
    basket: str | int | Sequence[str] | None = None,
    item: str | int | None = None,
    *,
    quantity: str | int | None = None,
    ignore: Names = None,
    missing: Any = None,
    letter_case: Literal["auto", "fold", "keep"] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    guess: bool = True,
) -> Baskets:
    """Read baskets, for :func:`frequent_itemsets` and :func:`association_rules`.

    Each line or row is a basket, which may be padded with empty cells. With ``basket`` and
    ``item``, each is one item of a basket, in any order. A repeated item counts once, and a basket
    without an item is left out. Items are integers if all are written as such, without leading
    zeros, and otherwise text.

    Parameters
    ----------
    path : str, path-like or frame
        A file as :func:`read_table` takes it, or a pandas, polars, cuDF or Arrow frame.
    basket : str, int or list of str, optional
        The column that says which basket a row belongs to, or several that do so together. A
        column is a name, ``"first"``, ``"last"`` or a position from 0.
    item : str or int, optional
        The column that holds the items.
    quantity : str or int, optional
        With those two, the column of quantities; by default one named quantity or qty. An item
        is in a basket if its quantities there add up to more than 0.
    ignore : str or list of str, optional
        Columns to leave out, as ``"first"`` if each line starts with its basket's number.
    missing : str or list of str, optional
        Values that are no items, beside the empty cell and ``?``.
    letter_case : {"auto", "fold", "keep"}, optional
        Whether to merge items of a text file or sheet that differ only in case, as in a table.
    header : bool, optional
        Whether the first line names the columns. This and the next two are detected by default.
    separator : str, optional
        The character between cells. A space stands for any run of spaces and tabs.
    encoding : str, optional
        The text encoding, by Python's name for it.
    sheet : str, optional
        The name of a workbook's sheet.
    guess : bool, default True
        ``False`` takes no line for a title or header, and merges no spellings.

    Returns
    -------
    Baskets
        Its ``notes`` list the choices that were made in reading.

    Examples
    --------
    >>> import pandas as pd
    >>> import roughgpu as rg
    >>> sales = pd.DataFrame({"order": [1, 2, 1], "product": ["tea", "jam", "milk"]})
    >>> list(rg.read_baskets(sales, basket="order", item="product"))
    [['milk', 'tea'], ['jam']]
    """
    from roughgpu.association.baskets.entries import from_entries
    from roughgpu.readers.baskets.inputs import Roles, file_entries, frame_entries

    if bool(names(basket)) != (item is not None) or (quantity is not None and item is None):
        raise InputError(
            "For an item in each line, name both basket= (--basket) and item= (--item). For a "
            "basket in each line, name neither, and no quantity."
        )
    item, quantity = (None if name is None else str(name) for name in (item, quantity))
    roles = Roles(names(basket), item, quantity, names(ignore))
    of_items = {"missing": missing} | ({"letter_case": letter_case} if letter_case else {})
    layout = {"header": header, "separator": separator, "encoding": encoding, "sheet": sheet}
    of_file, options = checked(layout | of_items | {"guess": guess})
    if isinstance(path, str | os.PathLike):
        return from_entries(file_entries(path, roles, of_file), options)
    if not (hasattr(path, "columns") or hasattr(path, "schema")):
        raise InputError(
            f"read_baskets takes a path or a frame, not a {type(path).__name__}. Lists of items "
            "go straight to frequent_itemsets or association_rules."
        )
    return from_entries(frame_entries(path, roles, of_file), options)
