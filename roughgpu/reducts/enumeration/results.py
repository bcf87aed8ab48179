"""All reducts, a shortest one, and the discernibility function."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from roughgpu.formatting import escape, pluralize
from roughgpu.reducts.enumeration.attribute_sets import AttributeSets
from roughgpu.reducts.kept_attributes import KeptAttributes
from roughgpu.reducts.records import Witness
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult
from roughgpu.results.sections import Section, note_sections
from roughgpu.results.streaming import evaluated
from roughgpu.utils.pickles import public, upgrade_shortest


@public
@dataclass(frozen=True, eq=False, repr=False)
class Reducts(AttributeSets, PlottedResult):
    """The reducts that :func:`all_reducts` found.

    It is a sequence of tuples of names, the shortest first and then in column order. ``to_frame``
    gives the ``attributes`` and the ``length`` of each.

    Attributes
    ----------
    names : tuple of str
        All attributes of the table.
    sets : ndarray of shape (n_sets, n_words)
        The sets, with a bit for each of ``names``.
    decision : str or None
        The name of the decision. Without one, the reducts are minimal keys.
    preserve : str
        The criterion that a reduct keeps, as in :func:`all_reducts`.
    backend : str
        The backend that did the work.
    notes : tuple of str
        Without a decision, what to know before relying on a key.
    max_length : int or None
        The most attributes that a reduct could have.
    complete : bool
        False if ``limit`` cut the list off, or if the search was stopped early.
    stopped_early : bool
        Whether the time limit or Ctrl-C stopped the search, so that more reducts may exist.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> list(rg.all_reducts(table))
    [('x0', 'x1')]
    """

    max_length: int | None
    complete: bool
    stopped_early: bool = False

    def to_dict(self) -> dict[str, Any]:
        return evaluated(self._lazy_dict())

    def _lazy_dict(self) -> dict[str, Any]:
        facts = {"count": len(self), "complete": self.complete, "max_length": self.max_length}
        reducts = map(list, self)
        return {"reducts": reducts, **facts, "occurrences": self.occurrences, **self._about()}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        noun = "key" if self.decision is None else "reduct"
        longest = self.max_length
        title = self._title(
            "" if longest is None else f" with at most {pluralize(longest, 'attribute')}"
        )
        if self.stopped_early:
            title += "; incomplete, as the search was stopped"
        elif not self.complete:
            title += "; cut off by the limit"
        yield Section(title, items=self._listing(", ", max_rows), draw=self._draw)
        if rows := [(escape(name), f"{n:,}") for name, n in self.occurrences.items() if n]:
            n_more = len(rows) - 3 * max_rows
            more = [f"  and {n_more:,} more"] if n_more > 0 else []
            shown = [("attribute", f"in {noun}s"), *rows[: 3 * max_rows]]
            yield Section("", shown, "<>", paragraphs=more)
        yield from note_sections(self.notes)

    def _title(self, limit: str) -> str:
        if self.decision is None:
            return pluralize(len(self), "minimal key") + limit
        count = pluralize(len(self), "reduct")
        return f"{count} for {self.decision!r}{limit}, preserving {self.preserve}"

    def _draw(self, ax: Any) -> None:
        label = f"{'keys' if self.decision is None else 'reducts'} that have it"
        plots.bars(ax, self.occurrences, label, "attribute")


@public
@dataclass(frozen=True, eq=False, repr=False)
class DiscernibilityFunction(AttributeSets):
    """The minimal clauses of the discernibility function.

    A set of attributes preserves the criterion if it has an attribute of each clause. It is a
    sequence of tuples of names, the shortest first and then in column order. ``to_frame`` gives the
    ``attributes`` and the ``length`` of each.

    Attributes
    ----------
    names : tuple of str
        All attributes of the table.
    sets : ndarray of shape (n_sets, n_words)
        The sets, with a bit for each of ``names``.
    decision : str or None
        The name of the decision. Without one, the reducts are minimal keys.
    preserve : str
        The criterion that a reduct keeps, as in :func:`all_reducts`.
    backend : str
        The backend that did the work.
    notes : tuple of str
        Without a decision, what to know before relying on a key.

    References
    ----------
    A. Skowron and C. Rauszer, "The Discernibility Matrices and Functions in Information Systems".

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> list(rg.discernibility_function(table))
    [('x0',), ('x1',)]
    """

    def to_dict(self) -> dict[str, Any]:
        return evaluated(self._lazy_dict())

    def _lazy_dict(self) -> dict[str, Any]:
        return {"clauses": map(list, self), "count": len(self)} | self._about()

    def _sections(self, max_rows: int) -> Iterator[Section]:
        size = pluralize(len(self), "clause")
        title = (
            f"The discernibility function for {self.decision!r} has {size}. A reduct meets each."
        )
        if self.decision is None:
            title = f"The discernibility function of the rows has {size}. A key meets each."
        yield Section(title, items=self._listing(" or ", max_rows))
        yield from note_sections(self.notes)


@public
@dataclass(frozen=True, repr=False)
class ShortestReduct(KeptAttributes):
    """A reduct with the fewest attributes, from :func:`shortest_reduct`.

    It has a length, iterates over its names, supports ``in``, and is taken wherever names are. It
    is true even when it is empty. ``to_frame`` gives each kept ``attribute``, with the ``rows``,
    ``values`` and ``classes`` of its witness, if there is one.

    Attributes
    ----------
    attributes : tuple of str
        The kept attributes, in column order.
    proven : bool
        Whether no reduct is shorter. It is false only if the search was stopped.
    lower_bound : int
        No reduct has fewer attributes than this.
    proof : dict of str to Witness
        Why each attribute is needed.
    decision : str or None
        The name of the decision. Without one, the reducts are minimal keys.
    preserve : str
        The criterion that a reduct keeps, as in :func:`all_reducts`.
    backend : str
        The backend that did the work.
    complete : bool
        False if the time limit or Ctrl-C stopped the search.
    notes : tuple of str
        Without a decision, what to know before relying on a key.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.shortest_reduct(table)
    A shortest reduct for 'y', proven: 1 attribute
      x0
    """

    attributes: tuple[str, ...]
    proven: bool
    lower_bound: int
    proof: dict[str, Witness]
    decision: str | None
    preserve: str
    backend: str
    complete: bool = True
    notes: tuple[str, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_shortest(state))

    def _sections(self, max_rows: int) -> Iterator[Section]:
        size = pluralize(len(self.attributes), "attribute")
        subject = "key" if self.decision is None else f"reduct for {self.decision!r}"
        title = f"A shortest {subject}, proven: {size}"
        if not self.proven:
            title = f"The shortest {subject} found in time, unproven: {size}."
            if self.lower_bound:
                title += f" None has fewer than {self.lower_bound:,}."
        elif not self.complete:
            title += "; incomplete, as the search for the first in column order was stopped"
        yield Section(title, items=[*map(escape, self)])
        yield from note_sections(self.notes)
