"""A comparison as sections, which the terminal, the page, Markdown and LaTeX all show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from roughgpu.batches.comparison import diagrams
from roughgpu.batches.comparison.measures import Measure, classifier_of, measure_of
from roughgpu.batches.comparison.standings import Standings, by_rank, columns_of, totals
from roughgpu.formatting import escape, format_names, pluralize
from roughgpu.results.sections import Section, note_sections, wrapped

MISSING = "–"
FACTORS = {"": 1, "%": 100, "ms": 1000}
"""For each unit, what a figure is multiplied by when it is shown."""


class Printout(NamedTuple):
    """The fields of a ``Comparison``."""

    measures: Mapping[str, Standings]
    level: float
    settings: tuple[str, ...]
    notes: tuple[str, ...]

    def sections(self, max_rows: int) -> Iterator[Section]:
        yield self._overview()
        yield from note_sections(self.notes)
        every_point = diagrams.mean_points(self.measures)
        for name, standings in self.measures.items():
            section = self._figures(measure_of(name), standings, max_rows)
            if points := [point for point in every_point if point.measure == name]:
                draw = partial(diagrams.accuracy_against_size, points)
                section = section._replace(draw=draw, plot_size=diagrams.scatter_size(points))
            yield section
            if standings.pairs and len(standings.tables) > 1:
                yield self._tests(measure_of(name), standings)

    def _overview(self) -> Section:
        every = self.measures.values()
        methods = columns_of(every)
        columns = [
            _means_and_ranks(measure_of(name), self.measures[name]) for name in self.measures
        ]
        rows = [["method", *(measure_of(name).header for name in self.measures)]]
        rows += [[escape(m), *(column.get(m, MISSING) for column in columns)] for m in methods]
        footer = [["tables", *(f"{len(standings.tables):,}" for standings in every)]]
        if any(standings.p_value is not None for standings in every):
            footer.append(["Friedman's p", *(_p_value(standings.p_value) for standings in every)])

        n_methods = len({method for standings in every for method in standings.methods})
        n_tables = len({table for standings in every for table in standings.figures})
        return Section(
            f"Comparison of {pluralize(n_methods, 'method')} on {pluralize(n_tables, 'table')}",
            rows,
            "<" + ">" * len(columns),
            paragraphs=[wrapped(" ".join([*self._legend(), *self.settings]))],
            footer=footer,
            bold_cells={
                (1 + methods.index(method), place)
                for place, standings in enumerate(every, 1)
                for method in _best(standings.mean_ranks, is_higher_better=False)
            },
        )

    def _legend(self) -> Iterator[str]:
        yield "Each figure is a mean over the tables that have every method."
        if not all(standings.tables for standings in self.measures.values()):
            yield "Where there is no such table, choose fewer methods= (--method)."
        if any(standings.pairs for standings in self.measures.values()):
            yield "In brackets is the mean rank, where 1 is the best."
        if any(map(classifier_of, self.measures)):
            yield "Under each classifier is its accuracy."

    def _figures(self, measure: Measure, standings: Standings, max_rows: int) -> Section:
        columns = columns_of([standings])
        rows, bold_cells = [["table", *map(escape, columns)]], set()
        for table, figures in list(standings.figures.items())[:max_rows]:
            ranked = {m: figures[m] for m in standings.methods if m in figures}
            best = _best(ranked, measure.is_higher_better)
            bold_cells |= {(len(rows), 1 + columns.index(method)) for method in best}
            cells = {column: _figure(measure, figure) for column, figure in figures.items()}
            rows.append([escape(table), *(cells.get(column, MISSING) for column in columns)])
        every_method = {method for other in self.measures.values() for method in other.methods}
        return Section(
            f"{measure.title}, in {measure.unit}" if measure.unit else measure.title,
            rows,
            "<" + ">" * len(columns),
            len(standings.figures),
            paragraphs=[wrapped(text) for text in _gaps(standings, every_method)],
            footer=[
                [title, *(cells.get(column, "") for column in columns)]
                for title, cells in _footer(measure, standings)
            ],
            bold_cells=bold_cells,
        )

    def _tests(self, measure: Measure, standings: Standings) -> Section:
        rows = [["method", "against", "wins", "ties", "losses", "p", "Holm's p", "differ"]]
        for pair in standings.pairs:
            counts = (f"{count:,}" for count in (pair.wins, pair.ties, pair.losses))
            p_values = _p_value(pair.p_value), _p_value(pair.holm_p_value)
            verdict = "yes" if pair.is_significant else "no"
            rows.append([escape(pair.method), escape(pair.other), *counts, *p_values, verdict])
        return Section(
            f"{measure.title}: Wilcoxon's tests",
            rows,
            "<<>>>>><",
            paragraphs=[wrapped(" ".join(self._verdict(standings)))],
            caption="A bar joins methods of which no two differ significantly.",
            draw=partial(diagrams.critical_difference, standings),
            plot_size=diagrams.ranks_size(standings),
            bold_cells={(i, 6) for i, pair in enumerate(standings.pairs, 1) if pair.is_significant},
        )

    def _verdict(self, standings: Standings) -> Iterator[str]:
        n_tables, n_pairs = len(standings.tables), len(standings.pairs)
        if all(pair.ties == n_tables for pair in standings.pairs):
            yield "The methods tie on every table."
            return
        if standings.p_value is not None:
            yield (
                f"Friedman's test on {n_tables:,} tables gives a chi-square of "
                f"{standings.statistic:,.2f} with {len(standings.methods) - 1} degrees of freedom, "
                f"and p = {_p_value(standings.p_value)}."
            )
        n_significant = sum(pair.is_significant for pair in standings.pairs)
        if standings.p_value is not None and standings.p_value > self.level:
            yield f"That is above the level of {self.level:g}, so no pair is taken to differ."
        else:
            verb = "differs" if n_significant == 1 else "differ"
            pairs = f"{n_significant:,} of {pluralize(n_pairs, 'pair')}"
            yield f"At the level of {self.level:g}, {pairs} {verb}."
        if n_pairs * 0.5 ** (n_tables - 1) > self.level:
            yield f"With only {n_tables} tables, even wins on all of them would not be significant."


def _means_and_ranks(measure: Measure, standings: Standings) -> dict[str, str]:
    cells = {column: _mean(measure, mean) for column, mean in standings.means.items()}
    ranks = standings.mean_ranks if standings.pairs else {}
    return cells | {method: f"{cells[method]} ({rank:.2f})" for method, rank in ranks.items()}


def _footer(measure: Measure, standings: Standings) -> Iterator[tuple[str, dict[str, str]]]:
    if standings.tables:
        yield "mean", {column: _mean(measure, mean) for column, mean in standings.means.items()}
    if standings.pairs:
        yield "mean rank", {method: f"{rank:.2f}" for method, rank in standings.mean_ranks.items()}
        counts = [totals(standings, field) for field in ("wins", "ties", "losses")]
        records = {m: "/".join(str(count[m]) for count in counts) for m in by_rank(standings)}
        yield "wins/ties/losses", records


def _gaps(standings: Standings, every_method: Iterable[str]) -> Iterator[str]:
    """Sentences on the methods and tables that a measure's ranks lack."""
    if lacking := sorted({*every_method} - {*standings.methods}):
        yield f"There are no such figures for {format_names(lacking)}."
    complete = {*standings.tables}
    if incomplete := [table for table in standings.figures if table not in complete]:
        yield (
            f"The means, ranks and tests leave out {pluralize(len(incomplete), 'table')} with a "
            f"missing figure: {format_names(incomplete)}."
        )


def _best(figures: Mapping[str, float], is_higher_better: bool) -> Sequence[str]:
    """The methods with the best figure, or none if all are equal."""
    best = (max if is_higher_better else min)(figures.values(), default=0)
    methods = [method for method, figure in figures.items() if figure == best]
    return methods if len(methods) < len(figures) else []


def _figure(measure: Measure, figure: float) -> str:
    decimals = measure.decimals or int(figure % 1 != 0)
    return f"{FACTORS[measure.unit] * figure:,.{decimals}f}"


def _mean(measure: Measure, mean: float) -> str:
    return _figure(measure._replace(decimals=max(measure.decimals, 1)), mean)


def _p_value(p_value: float | None) -> str:
    if p_value is None:
        return MISSING
    return f"{p_value:.4f}" if p_value >= 0.001 else f"{p_value:.1e}"
