"""Makes a decision table from a file, and remembers how to read that file again."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, Unpack

from roughgpu.columns.options import Options, documents_table_options
from roughgpu.columns.source import Source
from roughgpu.encoding import roles
from roughgpu.encoding.new_rows import LAYOUT
from roughgpu.readers import options as file_options
from roughgpu.readers.files import file_source, is_remote
from roughgpu.readers.options import ReadOptions
from roughgpu.readers.saved.source import SavedSource
from roughgpu.tables.decision_table import DecisionTable, table_from
from roughgpu.tables.from_saved import opened_table


@documents_table_options
def read_table(
    path: str | os.PathLike[str],
    decision: str | int | None = "auto",
    **options: Unpack[ReadOptions],
) -> DecisionTable:
    """Read a decision table from a file.

    It reads delimited text, Parquet, Feather, Excel, ARFF, and the formats of KEEL, Orange,
    Rseslib and UCI, compressed or not. A table that :meth:`DecisionTable.save` wrote is mapped into
    memory as it is, and takes no options but ``decision`` and ``ignore``.

    Parameters
    ----------
    path : str or path-like
        A file, a folder of Parquet files, ``"-"`` for standard input, a UCI data set as
        ``"uci:73"``, ``"example:breast-cancer"``, ``"example:digits"`` or ``"example:noisy"``.
    decision : str, int or None, default "auto"
        The column that holds the classes: a name, ``"first"``, ``"last"``, a position from 0, or
        ``None`` for a table without a decision. ``"auto"`` takes the column that the file
        declares, or the one named class, target, label or decision, or else the last.
    **options
        The other parameters below.

    Returns
    -------
    DecisionTable
        Its ``notes`` list the choices that were made in reading.

    Other Parameters
    ----------------
    {table_options}
    header : bool, optional
        Whether the first row names the columns. This and the next three are detected by default.
    separator : str, optional
        The character between cells. A space stands for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark, for numbers like 1,500 that do not show it.
    encoding : str, optional
        The text encoding, by Python's name for it.
    names : str or path-like, optional
        A C4.5 ``.names`` file that describes the columns.
    sheet : str, optional
        The name of a workbook's sheet.
    guess : bool, default True
        ``False`` takes the file literally: its first row is the header, and no row is left out.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rg.read_table("example:digits")
    DecisionTable(1,797 rows, 64 attributes, 10 classes in 'digit')
    """
    with open_table(path, decision, options) as (table, _, _):
        return table


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    decision: str | int | None,
    options: Mapping[str, Any],
    needs_decision: bool = True,
) -> Iterator[tuple[DecisionTable, Source, Options]]:
    """The table of ``read_table``, with its source while that is open, and its options.

    Unless it ``needs_decision``, a column is not the decision just for being the last.
    """
    of_file, of_table = file_options.checked(options)
    with file_source(path, of_file) as source:
        if isinstance(source, SavedSource):
            yield opened_table(source, decision, options, needs_decision), source, Options()
            return
        if decision == "auto" and not (needs_decision or roles.states_decision(source, of_table)):
            decision = None
        location, still_open = _permanent_location(str(os.fspath(path))), [source]

        def reopen() -> Any:
            if still_open:
                return nullcontext(still_open[0])
            return None if location is None else file_source(location, of_file)

        try:
            yield table_from(source, decision, of_table, reopen, _layout(options)), source, of_table
        finally:
            still_open.clear()


def _layout(options: Mapping[str, Any]) -> dict[str, Any]:
    """What the user has said of the file's layout, which files of further rows will share."""
    layout = {name: options[name] for name in LAYOUT if options.get(name) is not None}
    return layout | {"names": os.path.abspath(layout["names"])} if "names" in layout else layout


def _permanent_location(path: str) -> str | None:
    """Where an input can be read again from any working folder, or ``None`` for a stream."""
    if is_remote(path):
        return path
    location = os.path.abspath(os.path.expanduser(path))
    is_stored = os.path.isfile(location) or os.path.isdir(location)
    return None if path == "-" or (os.path.exists(location) and not is_stored) else location
