"""The ``rank`` command."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import MinCount, MinSupport, Seed, Show, Word, option
from roughgpu.formatting import escape, format_fraction, json_value, pluralize
from roughgpu.ranking.api import OPTIONS
from roughgpu.ranking.cmim import DEFAULT_CHOICES
from roughgpu.results.base import Result
from roughgpu.results.sections import Section


@dataclass(frozen=True)
class RankerArguments:
    min_support: MinSupport = None
    min_count: MinCount = None
    min_confidence: Annotated[float | None, option("FRACTION", "For association's rules.")] = None
    neighbours: Annotated[int | None, option("N", "For relieff, by class; 10 by default.")] = None
    sample: Annotated[int | None, option("N", "For relieff: draw only this many rows.")] = None


@dataclass(frozen=True, repr=False)
class RankingResult(Result):
    """The frame that ``rg.rank_attributes`` returns, as a result to print and report."""

    ranks: list[dict[str, Any]]
    decision: str | None
    method: str
    sample: int | None
    backend: str

    def to_dict(self) -> dict[str, Any]:
        ranks = [{name: json_value(cell) for name, cell in rank.items()} for rank in self.ranks]
        return {"attributes": [rank["attribute"] for rank in ranks], **vars(self), "ranks": ranks}

    def _frame_data(self) -> Any:
        return self.ranks

    def _sections(self, max_rows: int) -> Iterator[Section]:
        title = f"{pluralize(len(self.ranks), 'attribute')} for {self.decision!r}, by {self.method}"
        if self.sample:
            title += f", from a sample of at most {pluralize(self.sample, 'row')}"
        measures = ["leverage", "confidence", "rule"] if self.method == "association" else ["score"]
        rows = [["rank", "attribute", *measures]]
        for place, rank in enumerate(self.ranks[:max_rows], 1):
            rows.append([str(place), escape(rank["attribute"]), *_measures(rank)])
        yield Section(title, rows, "><>><"[: len(rows[0])], len(self.ranks))


def _measures(rank: dict[str, Any]) -> list[str]:
    if "antecedent" not in rank:
        return ["not ranked" if rank["score"] is None else f"{rank['score']:.4f}"]
    if rank["score"] is None:
        return ["", "", "none reaches the floors"]
    rule = f"IF {escape(rank['antecedent'])} THEN {escape(rank['consequent'])}"
    return [f"{rank['score']:.4f}", format_fraction(rank["confidence"]), rule]


def rank(
    analysis: Analysis,
    *,
    method: Annotated[Word, option("NAME", f"One of {', '.join(OPTIONS)}.")] = "association",
    options: RankerArguments,
    n_attributes: Annotated[
        int | None, option("N", f"For cmim, how many to rank; {DEFAULT_CHOICES:,} by default.")
    ] = None,
    seed: Seed = 0,
    show: Show = 100,
) -> None:
    """Rank the attributes by what each says of the class."""
    with analysis.running() as present:
        table = analysis.read()
        frame = rg.rank_attributes(
            table, method, **vars(options), n_attributes=n_attributes, rng=seed, details=True
        )
        ranks = frame.astype(object).where(frame.notna(), None).reset_index().to_dict("records")
        result = RankingResult(ranks, table.decision, method, options.sample, **frame.attrs)
        present(table, result, show=show)
