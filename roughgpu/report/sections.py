"""What a page says of a table and of each kind of result, as plain text in sections."""

from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

from roughgpu.approximations.api import Regions, region_sizes
from roughgpu.association.collection import Collection
from roughgpu.clustering.results import Clustering, ClusteringAttribute
from roughgpu.errors import InputError
from roughgpu.evaluation.results import Evaluation
from roughgpu.formatting import escape, format_fraction, pluralize
from roughgpu.reducts import printout
from roughgpu.reducts.dynamic.results import DynamicReducts
from roughgpu.reducts.enumeration.results import Reducts
from roughgpu.reducts.results import Reduct
from roughgpu.rules.results import RuleSet
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.description import column_cells, table_facts

SCORES = {
    "resemblance": "Attributes are visited from the least telling to the most, by their score κ. "
    "Each is deleted if the others still tell the same rows apart, within any tolerance.",
    "rrcb": "The attribute whose loss gives the best score is deleted, while the score improves.",
    "discernibility": "The attribute that tells most of the remaining pairs apart is added.",
}
ADDING = "The attribute that improves the score most is added, until it is that of all attributes."


class Section(NamedTuple):
    heading: str
    paragraphs: Sequence[str] = ()
    cells: Sequence[Sequence[str]] = ()
    """A header, and then rows."""
    alignments: str = ""
    n_rows: int | None = None
    """How many rows there are, if ``cells`` may have only the first."""
    plotted: Any = None
    """A result to draw."""


@singledispatch
def sections(result: Any, most: int) -> Iterator[Section]:
    """A table need not have more than ``most`` rows."""
    raise InputError(f"A report cannot show a {type(result).__name__}.")


@sections.register
def _table(table: DecisionTable, most: int) -> Iterator[Section]:
    facts = table_facts(table)
    header, *rows = column_cells(facts)
    bins = [", ".join(map(str, column.get("cuts", ()))) for column in facts["columns"]]
    cells = [(*header, "cut at"), *((*row, own) for row, own in zip(rows, bins, strict=True))]
    size = f"{pluralize(table.n_rows, 'row')} and {pluralize(len(table.attributes), 'attribute')}."
    yield Section("How the columns were read", [size, *table.notes], cells, "<<<>><<")


def regions_section(table: DecisionTable, attributes: Sequence[str]) -> Section:
    cells = [("class", "rows", "positive", "boundary", "negative", "accuracy")]
    for label, (rows, lower, upper) in zip(
        table.classes, region_sizes(table, attributes), strict=True
    ):
        a, b, c, d = (f"{n:,}" for n in (rows, lower, upper - lower, table.total_weight - upper))
        cells.append((escape(label), a, b, c, d, format_fraction(lower / upper)))
    meaning = (
        f"By {pluralize(len(attributes), 'attribute')}, the rows of the positive region certainly "
        "have the class, those of the boundary may, and those of the negative region do not. The "
        "accuracy is the first over the first two."
    )
    return Section("Regions of each class", [meaning], cells, "<>>>>>")


@sections.register
def _reduct(reduct: Reduct, most: int) -> Iterator[Section]:
    title, *_, about = printout.headline(reduct)
    kept = f"Kept: {', '.join(map(escape, reduct.attributes)) or 'nothing'}."
    yield Section(title, [kept, f"{about}.", *reduct.notes], printout.measures(reduct), "<>>")
    if reduct.proof:
        why = (
            "For each attribute, two rows of different classes that no other kept one tells apart."
        )
        yield Section("Why each is kept", [why], printout.proof(reduct), "<<<<")
    if reduct.steps:
        header, *rows = printout.steps(reduct.steps)
        cells = [("step", *header), *((str(n), *row) for n, row in enumerate(rows, 1))]
        yield Section(
            "The search", [SCORES.get(reduct.method, ADDING)], cells, "><<>>>", None, reduct
        )


@sections.register
def _rules(rules: RuleSet, most: int) -> Iterator[Section]:
    cells = [("if", "then", "length", "rows", "support", "confidence", "lift")]
    for rule in rules[:most]:
        counts = str(len(rule.codes)), f"{rule.correct:,}"
        measures = (
            format_fraction(rule.support),
            format_fraction(rule.confidence),
            f"{rule.lift:.3f}",
        )
        cells.append((rule.premise, escape(rule.label), *counts, *measures))
    used = f"They use: {', '.join(map(escape, rules.schema.domains)) or 'no attribute'}."
    yield Section(rules.title, [used], cells, "<<>>>>>", len(rules), rules)


@sections.register
def _clustering(found: Clustering, most: int) -> Iterator[Section]:
    yield Section(found.title, found.remarks(), *found.cells(most), len(found.clusters), found)


@sections.register
def _clustering_attribute(found: ClusteringAttribute, most: int) -> Iterator[Section]:
    yield Section(found.title, (), found.cells(most), "<<", len(found.scores), found)


@sections.register
def _evaluation(found: Evaluation, most: int) -> Iterator[Section]:
    yield Section(found.title, found.notes, plotted=found)
    for heading, rows, alignments in found.tables():
        yield Section(heading, (), rows, alignments)
    for label, own in list(found.selections.items())[1:]:
        frequency, kept = own.frequency, set(own.attributes)
        cells = [("attribute", "folds that keep it", "kept of the whole table")] + [
            (escape(name), str(frequency.get(name, 0)), "yes" if name in kept else "no")
            for name in dict.fromkeys([*frequency, *own.attributes])
        ]
        yield Section(f"What {escape(label)} keeps", (), cells, "<><")


@sections.register(Collection)
def _patterns(found: Collection[Any], most: int) -> Iterator[Section]:
    cells = found[:most].cells()
    yield Section(found.title, (), cells, ">" * (len(cells[0]) - 1) + "<", len(found), found)


@sections.register
def _regions(found: Regions, most: int) -> Iterator[Section]:
    yield Section(found.title, [found.remark()], found.cells(), "<>>", None, found)


@sections.register
def _reducts(found: Reducts, most: int) -> Iterator[Section]:
    rows = [(str(len(names)), ", ".join(map(escape, names))) for names in found[:most]]
    yield Section(found.title, (), [("length", "attributes"), *rows], "><", len(found), found)


@sections.register
def _dynamic(found: DynamicReducts, most: int) -> Iterator[Section]:
    listed = list((found.stability or found.closest).items())
    cells = [("stability", "of the table", "attributes")] + [
        (
            format_fraction(value),
            "yes" if names in found.ordinary else "",
            ", ".join(map(escape, names)),
        )
        for names, value in listed[:most]
    ]
    core = f"Dynamic core: {', '.join(map(escape, found.core)) or 'empty'}."
    yield Section(found.title, [core], cells, "><<", len(listed), found)


def batch_sections(lines: Sequence[Mapping[str, Any]]) -> Iterator[Section]:
    """The rows of a batch's summary by their status, the failed ones first."""
    for status in "failed", "pending":
        names = "table", "method", "options", "input", "error"
        rows = [
            [escape(line[name]) for name in names] for line in lines if line["status"] == status
        ]
        if rows:
            yield Section(f"{len(rows):,} {status}", (), [names, *rows], "<<<<<")
    header = "table", "method", "rows", "attributes", "kept", "dependency", "seconds"
    for status, about in ("done", []), ("outdated", ["Their input has changed since."]):
        rows = [
            [
                *(escape(line[name]) for name in ("table", "method")),
                *(f"{line[name]:,}" for name in ("rows", "attributes_before", "attributes_kept")),
                format_fraction(line["dependency"]),
                f"{line['read_seconds'] + line['reduce_seconds']:.2f}",
                *(escape(line[name]) for name in ("attributes", "options", "result")),
            ]
            for line in lines
            if line["status"] == status
        ]
        if rows or status == "done":
            cells = [(*header, "reduct", "options", "file"), *rows]
            yield Section(f"{len(rows):,} {status}", about, cells, "<<>>>>><<<")
