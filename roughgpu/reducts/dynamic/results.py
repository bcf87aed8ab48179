"""The dynamic reducts and core of a table. It holds host data only."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from roughgpu.formatting import escape, format_fraction, format_table, pluralize, wrap
from roughgpu.reducts.dynamic.sampling import Sample
from roughgpu.results.base import Result
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

MAX_SHOWN = 20
Stabilities = dict[tuple[str, ...], float]


class Rates(NamedTuple):
    """How the samples cover the rows and overlap. The local rates have one entry a sample."""

    entire_sampling: float
    """The share of the table's rows that are in some sample."""
    entire_equilibrium: float
    """Of those, the share that are in every sample."""
    local_sampling: tuple[float, ...]
    """A sample's rows, over those in some sample."""
    local_equilibrium: tuple[float, ...]
    """The rows in every sample, over a sample's."""

    @classmethod
    def of(cls, samples: list[Sample], n_rows: int) -> "Rates":
        some = every = samples[0].weights
        for sample in samples[1:]:
            some, every = np.maximum(some, sample.weights), np.minimum(every, sample.weights)
        in_some, in_every = int(some.sum(dtype=np.int64)), int(every.sum(dtype=np.int64))
        return cls(
            in_some / n_rows,
            in_every / in_some,
            tuple(sample.size / in_some for sample in samples),
            tuple(in_every / sample.size for sample in samples),
        )


@public
@dataclass(frozen=True, repr=False)
class DynamicReducts(Result):
    stability: Stabilities
    """The generalized dynamic reducts, most stable first, each with its share of the samples."""
    ordinary: Stabilities
    """Those that are also reducts of the whole table."""
    closest: Stabilities
    """If none is stable enough, the most stable that were found."""
    core: tuple[str, ...]
    """The generalized dynamic core."""
    ordinary_core: tuple[str, ...]
    """Its attributes that are also in the core of the whole table."""
    core_stability: dict[str, float]
    """For each attribute in the core of some sample, the share of the samples."""
    threshold: float
    sampling: str
    n_samples: int
    stopped: str | None
    """Under ``stability`` sampling: ``stable``, ``greatest size`` or ``no other sample``."""
    rates: Rates
    max_length: int | None
    decision: str
    preserve: str
    backend: str
    _samples: list[Sample]
    _input_rows: HostArray | None = field(compare=False)

    def samples(self) -> Iterator[HostArray]:
        """The rows of each sample, as positions in the input."""
        for sample in self._samples:
            rows = np.flatnonzero(sample.weights)
            yield rows if self._input_rows is None else self._input_rows[rows]

    def to_dict(self) -> dict[str, Any]:
        def listed(found: Stabilities) -> list[dict[str, Any]]:
            return [
                {"attributes": list(names), "stability": value, "ordinary": names in self.ordinary}
                for names, value in found.items()
            ]

        hidden = ("stability", "ordinary", "_samples", "_input_rows")
        fields = {name: value for name, value in vars(self).items() if name not in hidden}
        closest = [{"attributes": list(names), "stability": s} for names, s in self.closest.items()]
        return {
            "reducts": listed(self.stability),
            **fields,
            "closest": closest,
            "rates": self.rates._asdict(),
        }

    def __repr__(self) -> str:
        sections = [self._reducts(), self._core(), self._rates()]
        return "\n\n".join("\n".join(lines) for lines in sections)

    @property
    def title(self) -> str:
        where = f"at least {self.threshold:g} of {pluralize(self.n_samples, 'sample')}"
        if self.max_length is not None:
            where += f", with at most {pluralize(self.max_length, 'attribute')}"
        if self.stability:
            found = pluralize(len(self.stability), "dynamic reduct")
            return f"{found} for {self.decision!r}: in {where}"
        title = f"No set is a reduct for {self.decision!r} in {where}."
        return f"{title} The most stable found:" if self.closest else title

    def _reducts(self) -> list[str]:
        found = [*(self.stability or self.closest).items()]
        rows = [
            (
                format_fraction(value),
                "yes" if names in self.ordinary else "",
                ", ".join(map(escape, names)),
            )
            for names, value in found[:MAX_SHOWN]
        ]
        heads = ("stability", "of the table" if self.stability else "", "attributes")
        more = f"  and {len(found) - MAX_SHOWN:,} more, which --json or .stability gives"
        table = format_table([heads, *rows], "><<") if rows else []
        return [self.title, *table, *([more] if len(found) > MAX_SHOWN else [])]

    def _core(self) -> list[str]:
        names = (
            f"{escape(name)} ({format_fraction(self.core_stability[name])})" for name in self.core
        )
        lines = wrap(f"Dynamic core: {', '.join(names) or 'empty'}", "", "  ")
        if self.ordinary_core != self.core:
            ordinary = ", ".join(map(escape, self.ordinary_core)) or "none"
            lines += wrap(f"Of those, in the table's core: {ordinary}", "", "  ")
        return lines

    def _rates(self) -> list[str]:
        def spread(rates: tuple[float, ...]) -> str:
            return f"{format_fraction(min(rates))} to {format_fraction(max(rates))}"

        entire_sampling, entire_equilibrium, local_sampling, local_equilibrium = self.rates
        rows = [
            ("rate", "entire", "local"),
            ("sampling", format_fraction(entire_sampling), spread(local_sampling)),
            ("equilibrium", format_fraction(entire_equilibrium), spread(local_equilibrium)),
        ]
        stopped = f", stopped by: {self.stopped}" if self.stopped else ""
        return [
            f"Samples: {self.sampling}{stopped}; backend {self.backend}",
            *format_table(rows, "<<<"),
        ]
