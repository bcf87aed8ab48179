"""What rules say about new rows: their classes, their probabilities, and how they have drifted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.encoding.new_rows import FittedNames, NewRows
from roughgpu.errors import InputError
from roughgpu.rules import deciding, scoring
from roughgpu.rules.contents import RuleContents
from roughgpu.rules.drift import drift_notes
from roughgpu.rules.rule import Schema
from roughgpu_kernels.table import HostArray

if TYPE_CHECKING:
    import pandas as pd


def class_array(classes: Sequence[Any]) -> HostArray:
    """Classes as an array: of numbers or truth values if that keeps them, and else of objects."""
    labels = np.fromiter(classes, object)
    is_plain = {*map(type, labels)} in ({bool}, {int}, {float})
    return plain if is_plain and (plain := np.array(classes)).tolist() == list(labels) else labels


class RulePredictor(RuleContents):
    """The part of ``RuleSet`` that reads new rows and decides them."""

    class_weights: tuple[float, ...] | None

    def predict(self, rows: Any, **options: Any) -> HostArray:
        """Predict the class of each new row.

        In an ordered list, the first rule that matches decides, or else the default. Otherwise the
        rules that match vote, or else the nearest partial matches, or else the largest class wins.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        ndarray of shape (n_rows,)

        Notes
        -----
        New rows get the table's cuts, marks of missing cells, fill values and merged spellings,
        and its decimal marks, orders of dates and century where they show none. A number may have
        the table's unit or none. A number or truth value matches the text that spells it, and a
        fraction its 32-bit form. Any other value is unseen. If the table had no column names, rows
        without them must have its columns, with or without the decision.

        In a file, nothing below the header is taken for units, totals or a repeat of the header.
        A line of empty cells is a row. A blank line is none, except in a file of one column.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.predict([[1, "a"], [0, "a"]]).tolist()
        ['yes', 'no']
        """
        return self._labels(self._decide(self._reader().transform(rows, **options)).winners)

    def predict_proba(self, rows: Any, **options: Any) -> HostArray:
        """Give each class's probability for each new row.

        In an ordered list, it is (count + 2 * prior) / (n + 2), where the deciding rule decides n
        training rows, of which count have the class, and prior is the class's fraction of the
        table. Any ``class_weights`` then multiply these, which are scaled to add up to 1. Where
        rules vote, it is (votes + prior) / (all votes + 1).

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.predict_proba([[1, "a"]]).tolist()
        [[0.25, 0.75]]
        """
        probabilities = self._decide(self._reader().transform(rows, **options), True).probabilities
        assert probabilities is not None
        return probabilities

    def predict_frame(
        self, rows: Any, ids: str | Sequence[str] = (), **options: Any
    ) -> "pd.DataFrame":
        """Give each new row its class, with the probability and the rule behind it.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        ids : str or sequence of str, optional
            The names of columns to carry through unchanged.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        pandas.DataFrame
            The ``ids``, ``prediction``, ``by``, ``probability``, and the deciding ``rule``, counted
            from 1, with its ``conditions``. Where rules vote, that is the strongest matching rule
            of the predicted class. A pandas frame keeps its index.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.induce_rules(table).predict_frame([[1, "b"]], ids="x1")
          x1 prediction     by  probability  rule conditions
        0  b        yes  rules         0.75     2     x0 = 1
        """
        from roughgpu.rules.predictions import Wanted, as_frame  # which imports Arrow

        names = [ids] if isinstance(ids, str) else list(map(str, ids))
        return as_frame(self, rows, Wanted(names, probability=True, rule=True), options)

    def check_rows(self, rows: Any, **options: Any) -> tuple[str, ...]:
        """Say which of the rules' columns have unseen values, or many more missing cells.

        The fraction of missing cells must have doubled, or risen by 0.1, and by more than three
        standard errors. If that of training is unknown, it must be over a half.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        tuple of str
            A sentence for each finding.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([["a"], ["b"]], ["no", "yes"])
        >>> rg.induce_rules(table).check_rows([["a"], ["z"]])
        ("'x0' has values that were not seen in training in 1 of 2 rows (50%): 'z'.",)
        """
        return tuple(drift_notes(self.schema, self._reader().transform(rows, **options)))

    def score(self, rows: Any, y: Any = None, **options: Any) -> float:
        """Give the accuracy on rows whose classes are known, such as some that were held out.

        Classes are read as the table read its own, with its spellings and bins. A row of a class
        that the table never had counts as wrong, and a row without a class is left out.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values, and with the decision column unless ``y`` is given.
        y : array-like of shape (n_rows,), optional
            The class of each row.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        float
            The fraction of the rows that get their class.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.induce_rules(table).score([[0, "a"], [1, "b"]], ["no", "no"])
        0.5
        """
        new, classes = scoring.labelled_rows(self._reader(), rows, y, options)
        if not (n_labelled := np.count_nonzero(classes != scoring.NO_CLASS)):
            raise InputError(f"No row has a class in {self.decision!r}. Give at least one.")
        return float(np.count_nonzero(self._decide(new).winners == classes) / n_labelled)

    def _reader(self) -> Schema:
        """The schema by which new rows need only the columns that the rules use.

        Voting rules of a table without names keep all its attributes, by which a file's first line
        is told from a row.
        """
        domains = {name: self.schema.domains[name] for name in self._used}
        names = FittedNames(self.attributes, self.schema.columns, self.decision)
        needed = tuple(domains) if self.is_ordered or names.had_names else self.attributes
        return replace(self.schema, attributes=needed, domains=domains)

    @property
    def _ways(self) -> tuple[str, ...]:
        return deciding.ORDERED_WAYS if self.is_ordered else deciding.VOTING_WAYS

    def _decide(self, rows: NewRows, with_probabilities: bool = False) -> deciding.Decisions:
        if self.default_rule is None:
            return deciding.by_votes(self.schema, self.rules, rows, with_probabilities)
        rules, default, weights = self._as_tried(), self.default_rule, self.class_weights
        return deciding.by_list(self.schema, rules, default, weights, rows, with_probabilities)

    def _labels(self, winners: HostArray) -> HostArray:
        """The classes at some positions in ``classes``."""
        return class_array(self.classes)[winners]
