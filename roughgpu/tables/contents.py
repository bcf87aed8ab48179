"""What a decision table says of itself: its columns, its values and its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from roughgpu.columns.domain import Domain, condition
from roughgpu.distributed.table import ShardedTable
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.errors import InputError, unknown_name_error
from roughgpu.results.base import Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.tables.description import columns_section, table_facts

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class TableContents(FittedTable, Result):
    """The part of ``DecisionTable`` that describes a table."""

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of the condition attributes in column order, constant ones included.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0, 1]], ["yes"]).attributes
        ('x0', 'x1')
        """
        return self.encoder.attributes

    @property
    def decision(self) -> str | None:
        """The name of the decision.

        Returns
        -------
        str or None
            ``None`` if the table has no decision.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0, 1]], ["yes"]).decision
        'y'
        """
        return self.encoder.decision

    @property
    def domains(self) -> Mapping[str, Domain]:
        """What the codes of each attribute, and of the decision, stand for.

        Returns
        -------
        mapping of str to Domain

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([["b"], ["a"]]).domains["x0"].values
        ('a', 'b')
        """
        return self.encoder.domains

    @property
    def n_rows(self) -> int:
        """The number of rows, whatever their weights.

        Returns
        -------
        int

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0], [1]], weights=[3, 2]).n_rows
        2
        """
        return self.encoded.n_rows

    @property
    def classes(self) -> tuple[Any, ...]:
        """The decision classes: the values of the decision, sorted.

        Returns
        -------
        tuple
            It is empty if the table has no decision.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0], [1]], ["yes", "no"]).classes
        ('no', 'yes')
        """
        return () if self.decision is None else self.domains[self.decision].values

    @property
    def cuts(self) -> dict[str, tuple[Any, ...]]:
        """Where the bins of each discretized attribute meet.

        Returns
        -------
        dict of str to tuple
            Given as ``cuts=``, it cuts another table alike.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[n] for n in range(40)], bins=2).cuts
        {'x0': (19.5,)}
        """
        cut = ((a, domain.cuts) for a, domain in self.domains.items() if domain.cuts is not None)
        return {a: cuts for a, cuts in cut if a != self.decision}

    def conditions(self, name: str) -> tuple[str, ...]:
        """Say in words what each code of a column means.

        Parameters
        ----------
        name : str
            An attribute or the decision.

        Returns
        -------
        tuple of str
            One condition for each code.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[20], [None]], cuts={"x0": [30, 45]}).conditions("x0")
        ('x0 < 30', 'x0 in [30, 45)', 'x0 >= 45', 'x0 is missing')
        """
        if name not in self.domains:
            raise unknown_name_error("column", name, self.domains)
        return tuple(condition(name, value) for value in self.domains[name].values)

    def to_frame(self) -> "pd.DataFrame":
        """Give the table's values as a pandas frame.

        Returns
        -------
        pandas.DataFrame
            The attributes, any weights, and last the decision. Bins are ordered categories of
            ``Interval``, and missing cells are missing. The weights have the name of their column,
            or else ``weight``, and rows of weight 0 are left out. The index has each row's
            position in the input.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[20], [50], [None]], ["no", "yes", "no"]
        >>> rg.DecisionTable.from_arrays(X, y, cuts={"x0": [30]}, weights=[1, 1, 4]).to_frame()
              x0  weight    y
        0   < 30       1   no
        1  >= 30       1  yes
        2    NaN       4   no
        """
        return self._frame_data()

    def to_dict(self) -> dict[str, Any]:
        """The table's shape and how each column was read, as ``roughgpu info --json`` gives them.

        Returns
        -------
        dict
            Plain data for JSON, without the rows. For shards, missing cells are not counted.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> table.to_dict()["classes"]
        ['no', 'yes']
        """
        return table_facts(self)

    def _frame_data(self) -> "pd.DataFrame":
        from roughgpu.tables.decoding import to_frame

        return to_frame(self._in_one_piece("to_frame"))

    def _sections(self, max_rows: int) -> list[Section]:
        return [columns_section(self.to_dict(), max_rows), *note_sections(self.notes)]

    def _in_one_piece(self, method: str) -> Self:
        if isinstance(self.encoded, ShardedTable):
            raise InputError(
                f"{method} needs the table in one piece, and this one is in shards. Work on the "
                "Dask frame itself, or use from_frame or read_table."
            )
        return self
