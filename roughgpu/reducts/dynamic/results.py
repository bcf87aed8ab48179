"""The dynamic reducts and core of a table."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from roughgpu.formatting import escape, format_fraction, pluralize
from roughgpu.reducts.dynamic.sampling import Sample
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult
from roughgpu.results.sections import Section, wrapped
from roughgpu.utils.pickles import public, upgrade_dynamic
from roughgpu_kernels.table import HostArray

Stabilities = dict[tuple[str, ...], float]


@public
class Rates(NamedTuple):
    """How the samples of :func:`dynamic_reducts` cover the rows, and how they overlap.

    Attributes
    ----------
    entire_sampling : float
        The fraction of the table's rows that are in some sample.
    entire_equilibrium : float
        The rows in every sample, divided by those in some sample.
    local_sampling : tuple of float
        For each sample, its rows divided by those in some sample.
    local_equilibrium : tuple of float
        For each sample, the rows in every sample divided by its rows.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> rg.dynamic_reducts(table, samples=[[0, 1], [0, 3]]).rates.local_equilibrium
    (0.5, 0.5)
    """

    entire_sampling: float
    entire_equilibrium: float
    local_sampling: tuple[float, ...]
    local_equilibrium: tuple[float, ...]


def sampling_rates(samples: list[Sample], n_rows: int) -> Rates:
    in_any, in_all = reduce(operator.or_, samples).size, reduce(operator.and_, samples).size
    return Rates(
        in_any / n_rows,
        in_all / in_any,
        tuple(sample.size / in_any for sample in samples),
        tuple(in_all / sample.size for sample in samples),
    )


@public
@dataclass(frozen=True, repr=False)
class DynamicReducts(PlottedResult):
    """The reducts that hold in most samples of the rows, from :func:`dynamic_reducts`.

    The stability of a set is the fraction of the samples of which it is a reduct. ``to_frame``
    gives the ``attributes`` and ``stability`` of each dynamic reduct, and whether it is
    ``ordinary``.

    Attributes
    ----------
    stability : dict of tuple to float
        The generalized dynamic reducts with their stability, the most stable first.
    ordinary : dict of tuple to float
        The dynamic reducts that are also reducts of the whole table.
    closest : dict of tuple to float
        If no set is stable enough, the most stable that were found.
    core : tuple of str
        The generalized dynamic core.
    ordinary_core : tuple of str
        The attributes of ``core`` that are also in the core of the whole table.
    core_stability : dict of str to float
        For each attribute in the core of some sample, the fraction of such samples.
    threshold : float
        The stability that a dynamic reduct needs.
    sampling : str
        The scheme by which the samples were drawn.
    n_samples : int
        The number of samples.
    stopped : {"stable", "greatest size", "no other sample"} or None
        Why ``stability`` sampling stopped.
    rates : Rates
        How the samples cover the rows and overlap.
    max_length : int or None
        The most attributes that a reduct could have.
    decision : str
        The name of the decision.
    preserve : str
        The criterion that a reduct keeps, as in :func:`all_reducts`.
    backend : str
        The backend that did the work.
    complete : bool
        False if the time limit or Ctrl-C stopped the search. Each stability is still exact, but
        dynamic reducts may be missing, and the cores are empty.

    References
    ----------
    Yizhou Chen and Jiayang Wang, "Optimization Analysis on Dynamic Reduction Algorithm".

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> rg.dynamic_reducts(table, samples=[[0, 1], [0, 3]]).stability
    {('x0',): 1.0}
    """

    stability: Stabilities
    ordinary: Stabilities
    closest: Stabilities
    core: tuple[str, ...]
    ordinary_core: tuple[str, ...]
    core_stability: dict[str, float]
    threshold: float
    sampling: str
    n_samples: int
    stopped: str | None
    rates: Rates
    max_length: int | None
    decision: str
    preserve: str
    backend: str
    complete: bool
    _samples: list[Sample]
    _input_rows: HostArray | None = field(compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_dynamic(state))

    def samples(self) -> Iterator[HostArray]:
        """The rows of each sample, which can be given again as ``samples``.

        Returns
        -------
        iterator of ndarray
            Positions in the input, from 0.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> next(rg.dynamic_reducts(table, samples=[[0, 1], [0, 3]]).samples()).tolist()
        [0, 1]
        """
        for sample in self._samples:
            rows = np.flatnonzero(sample.weights)
            yield rows if self._input_rows is None else self._input_rows[rows]

    def to_dict(self) -> dict[str, Any]:
        reducts = [
            {"attributes": list(names), "stability": value, "ordinary": names in self.ordinary}
            for names, value in self.stability.items()
        ]
        hidden = ("stability", "ordinary", "_samples", "_input_rows")
        fields = {name: value for name, value in vars(self).items() if name not in hidden}
        closest = [{"attributes": list(names), "stability": s} for names, s in self.closest.items()]
        return {"reducts": reducts, **fields, "closest": closest, "rates": self.rates._asdict()}

    def _frame_data(self) -> dict[str, list[Any]]:
        return {
            "attributes": list(self.stability),
            "stability": list(self.stability.values()),
            "ordinary": [names in self.ordinary for names in self.stability],
        }

    def _sections(self, max_rows: int) -> list[Section]:
        return [self._reducts_section(max_rows), self._core_section(), self._rates_section()]

    def _draw(self, ax: Any) -> None:
        falling = dict(sorted(self.core_stability.items(), key=lambda pair: -pair[1]))
        plots.bars(ax, falling, "fraction of samples with it in their core", "attribute")
        ax.axvline(self.threshold, color=plots.FAINT, linestyle="--")

    def _title(self) -> str:
        where = f"at least {self.threshold:g} of {pluralize(self.n_samples, 'sample')}"
        if self.max_length is not None:
            where += f", with at most {pluralize(self.max_length, 'attribute')}"
        count = pluralize(len(self.stability), "dynamic reduct")
        title = f"{count} for {self.decision!r}: in {where}"
        if not self.complete:
            title += "; incomplete, as the search was stopped" + ("." if self.closest else "")
        elif not self.stability:
            title = f"No set is a reduct for {self.decision!r} in {where}."
        return f"{title} The most stable found:" if self.closest else title

    def _reducts_section(self, max_rows: int) -> Section:
        reducts = [*(self.stability or self.closest).items()]
        rows = [("stability", "of the table" if self.stability else "", "attributes")]
        for names, stability in reducts[:max_rows]:
            is_ordinary = "yes" if names in self.ordinary else ""
            rows.append((format_fraction(stability), is_ordinary, ", ".join(map(escape, names))))
        n_more = len(reducts) - max_rows
        more = [f"  and {n_more:,} more, which --json or .stability gives"] if n_more > 0 else []
        return Section(self._title(), rows, "><<", paragraphs=more)

    def _core_section(self) -> Section:
        if not self.complete:
            return Section(paragraphs=["Dynamic core: not known"])
        names = (f"{escape(a)} ({format_fraction(self.core_stability[a])})" for a in self.core)
        texts = [f"Dynamic core: {', '.join(names) or 'empty'}"]
        if self.ordinary_core != self.core:
            ordinary = ", ".join(map(escape, self.ordinary_core)) or "none"
            texts.append(f"Of those, in the table's core: {ordinary}")
        return Section(paragraphs=[wrapped(text, "  ") for text in texts], draw=self._draw)

    def _rates_section(self) -> Section:
        def spread(rates: tuple[float, ...]) -> str:
            return f"{format_fraction(min(rates))} to {format_fraction(max(rates))}"

        entire_sampling, entire_equilibrium, local_sampling, local_equilibrium = self.rates
        rows = [
            ("rate", "entire", "local"),
            ("sampling", format_fraction(entire_sampling), spread(local_sampling)),
            ("equilibrium", format_fraction(entire_equilibrium), spread(local_equilibrium)),
        ]
        stopped = f", stopped by: {self.stopped}" if self.stopped else ""
        return Section(f"Samples: {self.sampling}{stopped}; backend {self.backend}", rows, "<<<")
